/* A profile, seen through user-code rules and a filter: what every view draws.
 *
 * The model is a list of entries, each the totals of like events with their site. Tables (table.h),
 * the call tree (call_tree.h) and line costs (lines.h) only regroup entries, so they are quick and
 * agree to the nanosecond. Events are read only to apply a time window or phases, for the busy time
 * of a filtered model, by medians.h and by model_scan.
 *
 * Strings are outside input: any bytes, until a view escapes them. For one thread at a time. */
#pragma once

#include "attrib/model/entry.h"
#include "attrib/model/filter.h"
#include "attrib/model/key_values.h"
#include "attrib/model/loops/loops.h"
#include "attrib/model/totals.h"

struct model;

/* The profile, the rules and the filter's strings must outlast the model. NULL `filter`: none. */
struct model *model_create(const struct profile *profile, const struct site_rules *rules,
			   const struct model_filter *filter, struct error *err);
/* As if --steady had been given too; the run has a main loop. `whole` must outlast the result, and
 * keep its rules meanwhile. In a very long loop, extreme durations are inexact: see remainder.h. */
struct model *model_of_steady_steps(const struct model *whole, struct error *err);
void model_destroy(struct model *model);
DEFINE_AUTO(model)

/* Finds every site again, after a rule was added. Phases stay as they are. Sites, key values,
 * tables, trees and line costs from before are no longer valid; destroy them first. */
bool model_set_rules(struct model *model, const struct site_rules *rules, struct error *err);

const struct profile *model_profile(const struct model *model);
const struct site_rules *model_rules(const struct model *model);
const struct model_filter *model_filter(const struct model *model);
struct site_resolver *model_resolver(const struct model *model);
const struct model_totals *model_totals(const struct model *model);
/* Reads the events when first asked. They are those of the time window, whatever else is filtered.
 */
const struct loops *model_loops(const struct model *model, struct error *err);
/* The loop whose steady steps are all that the model holds; or NULL. */
const struct loop *model_steady_loop(const struct model *model);
/* The model that this was made from by model_of_steady_steps; otherwise itself. */
const struct model *model_whole(const struct model *model);
/* See leaders.h. */
uint32_t model_leading_process(const struct model *model);
uint32_t model_loop_device(const struct model *model, const struct loop *loop);
/* The time whose single events are read. */
struct time_window model_window(const struct model *model);
/* Whether the totals cover more than that, as after `run --keep`. There are then no medians, and
 * the busy time of a filter is an upper bound. */
bool model_lacks_events(const struct model *model);
/* Whether only parts of the run were recorded, and whether a pause was what chose them. */
bool model_has_capture_range(const struct model *model);
bool model_was_paused(const struct model *model);
/* Whether a run was still going on when the profile was made. */
bool model_is_running(const struct model *model);
/* The same, for one that was not recording then. */
bool model_is_stopped(const struct model *model);
/* Whether --range names a start/end range, which holds the work of every thread. */
bool model_keeps_all_threads(const struct model *model);
/* range_path, cut and folded as the filter asks. */
char *model_range_path(const struct model *model, uint32_t range);
/* Of the entry's nn.Module, folded as the filter asks; or NULL. It lasts as long as the model. */
const char *model_module_path(const struct model *model, const struct entry *entry);
/* How long after `origin_ns` the recording of a running process first broke off; -1 if none did. */
int64_t model_first_stop_ns(const struct model *model);
/* The run that a merged profile is named after; a zeroed one if there is none. */
const struct profile_run *model_first_run(const struct model *model);

/* Of const struct entry *: those that pass the filter, the user's NVTX ranges among them. */
const GPtrArray *model_entries(const struct model *model);
uint32_t model_entry_limit(const struct model *model);
/* For keys.c. */
struct key_values *model_key_values(const struct model *model);

/* Returns false to end the scan early, which is no error. */
typedef bool (*entry_event_visitor)(void *context, const struct profile_event *event,
				    const struct entry *entry);

/* Visits each event that passes the filter, in time order and constant memory. */
bool model_scan(const struct model *model, entry_event_visitor visit, void *context,
		struct error *err);

/* `entry` is NULL for an event that the filter drops. Returns false to end the scan early. */
typedef bool (*entry_call_visitor)(void *context, const struct ordered_event *event,
				   const struct entry *entry);

/* Visits every event of the time window in the order of calls, with the gap that it ends. */
bool model_scan_by_call(const struct model *model, entry_call_visitor visit, void *context,
			struct error *err);
