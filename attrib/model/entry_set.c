#include "attrib/model/entry_set.h"

#include "attrib/model/remainder.h"
#include "attrib/profile/accumulator.h"
#include "attrib/util/number_format.h"
#include "attrib/util/progress.h"

#define MAX_PHASED_ENTRIES 1000000
#define FETCH_AHEAD 16

struct owned_entry {
	struct entry entry;
	struct accumulator accumulator; /* zeros if the entry has the profile's own summary */
};

static void entry_destroy(void *pointer)
{
	struct owned_entry *owned = pointer;

	g_clear_pointer(&owned->entry.gaps, g_array_unref);
	if (owned->accumulator.summary)
		g_free((void *)owned->accumulator.summary->histogram);
	g_free(owned->accumulator.summary);
	accumulator_deinit(&owned->accumulator);
	g_free(owned);
}

static guint entry_hash(const void *pointer)
{
	const struct entry *entry = pointer;

	return entry->summary_id * 2654435761U + entry->phase * STAGE_COUNT + entry->stage;
}

static gboolean entry_equal(const void *a, const void *b)
{
	const struct entry *left = a;
	const struct entry *right = b;

	return left->summary_id == right->summary_id && left->phase == right->phase &&
	       left->stage == right->stage;
}

static struct owned_entry *add_entry(struct entry_set *set, uint32_t summary)
{
	struct owned_entry *owned = g_new0(struct owned_entry, 1);

	owned->entry.index = set->entries->len;
	owned->entry.summary_id = summary;
	owned->entry.summary = profile_summary(set->profile, summary);
	g_ptr_array_add(set->entries, owned);
	set->latest[summary] = &owned->entry;
	return owned;
}

static void append_gap(struct entry *entry, const struct profile_gap *gap)
{
	if (!entry->gaps)
		entry->gaps = g_array_new(false, false, sizeof(*gap));
	g_array_append_vals(entry->gaps, gap, 1);
}

static void take_summaries(struct entry_set *set)
{
	const struct profile *profile = set->profile;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SUMMARIES); id++) {
		if (profile_summary(profile, id)->count > 0)
			add_entry(set, id);
	}
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_GAPS); id++) {
		const struct profile_gap *gap = profile_gap(profile, id);

		if (set->latest[gap->after])
			append_gap(set->latest[gap->after], gap);
	}
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_DEVICES); id++) {
		set->device_busy_ns[id] = profile_device(profile, id)->busy_ns;
		amount_add(&set->busy_ns, set->device_busy_ns[id]);
	}
}

static enum stage stage_of(const struct entry_cuts *cuts, const struct profile_event *event)
{
	return cuts->stages ? stages_find(cuts->stages, event->summary, event_call_time(event))
			    : STAGE_NONE;
}

static bool is_cut_off(const struct entry_cuts *cuts, const struct profile_event *event)
{
	return (cuts->spans && !range_spans_keep(cuts->spans, event)) ||
	       ((cuts->is_steady || cuts->is_unsteady) &&
		(stage_of(cuts, event) == STAGE_STEADY) != cuts->is_steady);
}

static bool divides_summaries(const struct entry_cuts *cuts)
{
	return cuts->phases || (cuts->stages && !cuts->is_steady && !cuts->is_unsteady);
}

static struct entry *find_part(struct entry_set *set, const struct profile_event *event)
{
	struct entry *entry = set->latest[event->summary];

	if (!entry || !divides_summaries(&set->cuts))
		return entry;

	struct entry wanted = {
		.summary_id = event->summary,
		.phase = set->cuts.phases ? phases_find(set->cuts.phases, event)->number : 0,
		.stage = stage_of(&set->cuts, event),
	};
	if (entry_equal(entry, &wanted))
		return entry;
	entry = g_hash_table_lookup(set->by_phase, &wanted);
	if (entry)
		set->latest[event->summary] = entry;
	return entry;
}

struct entry *entry_set_find(struct entry_set *set, const struct profile_event *event)
{
	return is_cut_off(&set->cuts, event) ? NULL : find_part(set, event);
}

static struct owned_entry *entry_for_event(struct entry_set *set, const struct profile_event *event)
{
	struct owned_entry *owned = (struct owned_entry *)find_part(set, event);

	if (owned)
		return owned;
	owned = add_entry(set, event->summary);
	owned->accumulator.summary = g_new0(struct profile_summary, 1);
	owned->accumulator.summary->key = owned->entry.summary->key;
	owned->entry.summary = owned->accumulator.summary;
	owned->entry.stage = stage_of(&set->cuts, event);
	if (set->cuts.phases) {
		const struct phase *phase = phases_find(set->cuts.phases, event);

		owned->entry.phase = phase->number;
		owned->entry.phase_bytes = phase->bytes;
	}
	if (divides_summaries(&set->cuts))
		g_hash_table_add(set->by_phase, &owned->entry);
	return owned;
}

struct recount {
	struct entry_set *set;
	struct time_window window;
	struct device_sweep *kept;    /* for busy time */
	struct device_sweep *running; /* for idle time: also what runs on into the window */
};

static bool has_too_many_entries(const struct entry_set *set)
{
	return g_hash_table_size(set->by_phase) > MAX_PHASED_ENTRIES;
}

static struct sweep_step follow_device(struct recount *recount, const struct profile_event *event)
{
	struct entry_set *set = recount->set;
	struct sweep_step step = device_sweep_advance(recount->running, event);
	uint32_t stream = profile_summary(set->profile, event->summary)->key.stream;
	int64_t end_ns = event->start_ns + event->gpu_ns;
	int64_t within_ns = MIN(end_ns, set->cuts.steps.to_ns) -
			    MAX(end_ns - step.busy_ns, set->cuts.steps.from_ns);

	amount_add(&set->device_busy_ns[profile_stream(set->profile, stream)->device],
		   MAX(within_ns, 0));
	return step;
}

static void count_event(struct recount *recount, const struct profile_event *event)
{
	struct entry_set *set = recount->set;
	struct sweep_step step = follow_device(recount, event);

	accumulator_add(&entry_for_event(set, event)->accumulator, event, &step);
	amount_add(&set->busy_ns, device_sweep_advance(recount->kept, event).busy_ns);
}

/* The totals of a large job fit in no cache. Each of these is found through the one before it, so
 * they are fetched in turn as their event comes nearer. `next` has FETCH_AHEAD events. */
static void fetch_totals(const struct entry_set *set, const struct profile_event *next)
{
	const struct owned_entry *far = (const void *)set->latest[next[FETCH_AHEAD - 1].summary];
	const struct owned_entry *near = (const void *)set->latest[next[FETCH_AHEAD / 2].summary];
	const struct owned_entry *close = (const void *)set->latest[next[FETCH_AHEAD / 4].summary];

	__builtin_prefetch(&profile_summary(set->profile, next[FETCH_AHEAD - 1].summary)->key.kind);
	if (far)
		__builtin_prefetch(&far->accumulator);
	if (near) {
		__builtin_prefetch(&near->accumulator.summary->count);
		__builtin_prefetch(&near->accumulator.summary->min_ns);
		__builtin_prefetch(&near->accumulator.summary->histogram);
		__builtin_prefetch(near->accumulator.predecessors);
	}
	if (close) {
		__builtin_prefetch(close->accumulator.summary->histogram);
		__builtin_prefetch((const char *)close->accumulator.summary->histogram + 64);
	}
}

static bool count_events(void *context, const struct profile_event *events, size_t count)
{
	struct recount *recount = context;

	for (const struct profile_event *event = events; event < events + count; event++) {
		if (events + count - event >= FETCH_AHEAD)
			fetch_totals(recount->set, event);
		if (event_time(event) >= recount->window.from_ns &&
		    !is_cut_off(&recount->set->cuts, event))
			count_event(recount, event);
		else if (event_reaches(event, recount->window.from_ns))
			follow_device(recount, event);
	}
	progress_show("Reading events", 0, 0);
	return !has_too_many_entries(recount->set);
}

struct time_window entry_set_scan_window(const struct profile *profile, struct time_window window)
{
	int64_t longest_ns = 0;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SUMMARIES); id++)
		longest_ns = MAX(longest_ns, profile_summary(profile, id)->max_ns);
	return (struct time_window){MAX(window.from_ns - longest_ns, 0), window.to_ns};
}

static void collect_gaps(struct owned_entry *owned)
{
	struct profile_gap gaps[MAX_GAPS_OF_SUMMARY];
	size_t count = accumulator_gaps(&owned->accumulator, owned->entry.summary_id, gaps);

	for (size_t i = 0; i < count; i++)
		append_gap(&owned->entry, &gaps[i]);
	accumulator_deinit(&owned->accumulator);
}

static bool recount_events(struct entry_set *set, struct time_window window, struct error *err)
{
	AUTO(device_sweep) *kept = device_sweep_create(set->profile);
	AUTO(device_sweep) *running = device_sweep_create(set->profile);
	struct recount recount = {set, window, kept, running};
	struct time_window wider = entry_set_scan_window(set->profile, window);
	bool scanned = profile_scan(set->profile, wider, count_events, &recount, err);

	progress_clear();
	if (scanned && has_too_many_entries(set))
		return error_set(err,
				 "--split-at makes more than %s groups of events; choose a line "
				 "further out, or a shorter time with --from and --to",
				 format_count(MAX_PHASED_ENTRIES).text);
	return scanned;
}

static void credit_holders(struct entry_set *set, const struct entry *held)
{
	for (guint i = 0; held->gaps && i < held->gaps->len; i++) {
		const struct profile_gap *gap = &g_array_index(held->gaps, struct profile_gap, i);

		if (!set->latest[gap->before] ||
		    !key_holds_stream(&profile_summary(set->profile, gap->before)->key))
			continue;

		struct entry wanted = {
			.summary_id = gap->before, .phase = held->phase, .stage = held->stage};
		struct entry *holder = g_hash_table_lookup(set->by_phase, &wanted);
		amount_add(&(holder ? holder : set->latest[gap->before])->held_ns, gap->idle_ns);
	}
}

static struct entry_set *entry_set_create_empty(const struct profile *profile,
						const struct entry_cuts *cuts)
{
	struct entry_set *set = g_new(struct entry_set, 1);

	*set = (struct entry_set){
		.profile = profile,
		.cuts = *cuts,
		.entries = g_ptr_array_new_with_free_func(entry_destroy),
		.device_busy_ns = g_new0(int64_t, profile_count(profile, TABLE_DEVICES) + 1),
		.latest = g_new0(struct entry *, profile_count(profile, TABLE_SUMMARIES) + 1),
		.by_phase = g_hash_table_new(entry_hash, entry_equal),
	};
	return set;
}

static void collect_all_gaps(struct entry_set *set)
{
	for (guint i = 0; i < set->entries->len; i++)
		collect_gaps(set->entries->pdata[i]);
}

static void add_remainder(struct entry_set *set, const struct entry *whole,
			  const struct entry *outside)
{
	static const struct profile_summary nothing;
	const struct profile_summary *part = outside ? outside->summary : &nothing;

	if (part->count >= whole->summary->count)
		return;

	struct profile_summary rest = summary_remainder(whole->summary, part, set->cuts.all_steady);
	struct owned_entry *owned = add_entry(set, whole->summary_id);
	owned->entry.summary = owned->accumulator.summary = g_memdup2(&rest, sizeof(rest));
	owned->entry.stage = STAGE_STEADY;
	owned->entry.gaps = whole->gaps ? g_array_copy(whole->gaps) : NULL;
	if (whole->gaps && outside)
		gaps_subtract(owned->entry.gaps, outside->gaps);
}

static bool subtract_unsteady(struct entry_set *set, struct error *err)
{
	struct entry_cuts around = {.stages = set->cuts.stages, .is_unsteady = true};
	AUTO(entry_set) *whole = entry_set_create_empty(set->profile, &(struct entry_cuts){0});
	AUTO(entry_set) *outside = entry_set_create_empty(set->profile, &around);

	outside->cuts.steps = (struct time_window){0, set->cuts.steps.from_ns};
	if (!recount_events(outside, (struct time_window){0, set->cuts.all_steady.from_ns}, err))
		return false;
	outside->cuts.steps = (struct time_window){set->cuts.steps.to_ns, INT64_MAX};
	if (!recount_events(outside, (struct time_window){set->cuts.all_steady.to_ns, INT64_MAX},
			    err))
		return false;
	collect_all_gaps(outside);
	take_summaries(whole);
	for (guint i = 0; i < whole->entries->len; i++) {
		const struct entry *entry = whole->entries->pdata[i];

		add_remainder(set, entry, outside->latest[entry->summary_id]);
	}
	set->busy_ns = MAX(whole->busy_ns - outside->busy_ns, 0);
	for (uint32_t id = 1; id <= profile_count(set->profile, TABLE_DEVICES); id++)
		set->device_busy_ns[id] =
			MAX(whole->device_busy_ns[id] - outside->device_busy_ns[id], 0);
	return true;
}

static bool count_entries(struct entry_set *set, struct error *err)
{
	const struct entry_cuts *cuts = &set->cuts;
	bool is_whole = !cuts->phases && !cuts->spans &&
			cuts->window.from_ns == WHOLE_RUN.from_ns &&
			cuts->window.to_ns == WHOLE_RUN.to_ns;

	if (is_whole && !cuts->stages) {
		take_summaries(set);
		return true;
	}
	if (is_whole && cuts->all_steady.to_ns)
		return subtract_unsteady(set, err);
	if (!recount_events(set, cuts->window, err))
		return false;
	collect_all_gaps(set);
	return true;
}

struct entry_set *entry_set_create(const struct profile *profile, const struct entry_cuts *cuts,
				   struct error *err)
{
	AUTO(entry_set) *set = entry_set_create_empty(profile, cuts);

	if (!count_entries(set, err))
		return NULL;
	for (guint i = 0; i < set->entries->len; i++)
		credit_holders(set, set->entries->pdata[i]);
	return g_steal_pointer(&set);
}

void entry_set_destroy(struct entry_set *set)
{
	if (!set)
		return;
	g_hash_table_unref(set->by_phase);
	g_ptr_array_unref(set->entries);
	g_free(set->latest);
	g_free(set->device_busy_ns);
	g_free(set);
}
