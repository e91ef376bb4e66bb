/* Reading a profile. Opening loads the small tables and checks every reference and bound in them,
 * so that callers can trust ids, enums and sums. Events and source text are read on demand. */
#pragma once

#include <glib.h>

#include "attrib/profile/event.h"
#include "attrib/profile/histogram.h"
#include "attrib/profile/tables.h"
#include "attrib/util/error.h"

/* Whether `path` is a profile of any version, whole or not. */
bool profile_is_at(const char *path);

struct profile *profile_open(const char *path, struct error *err);

/* Sets `*text` to a file's bytes as they were at the run, or to NULL if they were not kept. */
bool profile_read_source(const struct profile *profile, uint32_t file, GBytes **text,
			 struct error *err);

/* The `hash` of a file with this text. Release with g_free. */
char *profile_source_hash(const void *text, size_t size);

/* Events with from_ns <= event_time < to_ns. */
struct time_window {
	int64_t from_ns;
	int64_t to_ns;
};
#define WHOLE_RUN ((struct time_window){0, INT64_MAX})

static inline bool window_is_whole_run(struct time_window window)
{
	return window.from_ns == 0 && window.to_ns == INT64_MAX;
}

/* Those that are only in the totals count too. */
int64_t profile_event_count(const struct profile *profile);

/* From this instant on, the profile has every event; before it, some are only in the totals. 0 if
 * it has them all. */
int64_t profile_events_from_ns(const struct profile *profile);

/* An instant with at least `count` events from it on, and few more; 0 if there are no more. */
int64_t profile_instant_leaving(const struct profile *profile, int64_t count);

/* Returns false to end the scan early, which is no error. */
typedef bool (*event_visitor)(void *context, const struct profile_event *events, size_t count);

/* Visits events in time order, a block at a time, in constant memory. */
bool profile_scan(const struct profile *profile, struct time_window window, event_visitor visit,
		  void *context, struct error *err);
