#include "attrib/analysis/memory/state.h"

#include "attrib/profile/memory_changes.h"

#define MARGIN_PARTS 25

static bool is_of_space(const struct profile *profile, uint32_t origin, uint32_t space)
{
	return profile_memory_origin(profile, origin)->space == space;
}

static int64_t time_of(const struct profile *profile, uint32_t space, enum memory_moment moment)
{
	if (moment == MOMENT_PEAK)
		return profile_memory_space(profile, space)->peak_ns;
	for (uint32_t id = 1;
	     moment == MOMENT_FAILURE && id <= profile_count(profile, TABLE_MEMORY_FAILURES); id++)
		if (is_of_space(profile, profile_memory_failure(profile, id)->origin, space))
			return profile_memory_failure(profile, id)->time_ns;
	return profile_memory_space(profile, space)->end_ns;
}

struct memory_state *memory_state_of(const struct profile *profile, uint32_t space,
				     enum memory_moment moment)
{
	struct memory_state *state = g_new(struct memory_state, 1);

	*state = (struct memory_state){
		space, time_of(profile, space, moment),
		g_new0(struct held, (size_t)profile_count(profile, TABLE_MEMORY_ORIGINS) + 1)};
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_MEMORY_HOLDINGS); id++) {
		const struct profile_memory_holding *row = profile_memory_holding(profile, id);

		if (row->moment == moment && is_of_space(profile, row->origin, space))
			state->by_origin[row->origin] =
				(struct held){row->bytes, row->blocks, row->lifetime_ns};
	}
	return state;
}

void memory_state_destroy(struct memory_state *state)
{
	if (!state)
		return;
	g_free(state->by_origin);
	g_free(state);
}

struct rewind {
	struct memory_state *state;
	int64_t end_ns;
};

/* A block that is made after the instant is taken off as if it lasted to the end. If it is freed
 * after all, it is put back in the same way. */
static bool undo_changes(void *context, const struct memory_change *changes, size_t count)
{
	const struct rewind *rewind = context;

	for (const struct memory_change *change = changes; change < changes + count; change++) {
		struct held *held = &rewind->state->by_origin[change->origin];
		int64_t made_ns = change->time_ns - change->lifetime_ns;

		held->bytes -= change->bytes;
		held->blocks += change->bytes > 0 ? -1 : 1;
		if (change->bytes > 0)
			held->lifetime_ns -= (double)(rewind->end_ns - made_ns);
		else if (made_ns > rewind->state->time_ns)
			held->lifetime_ns += (double)(rewind->end_ns - made_ns);
		else
			held->lifetime_ns += (double)change->lifetime_ns;
	}
	return true;
}

struct memory_state *memory_state_at(const struct profile *profile, uint32_t space, int64_t time_ns,
				     struct error *err)
{
	if (time_ns <
	    MIN(profile_events_from_ns(profile), profile_memory_space(profile, space)->end_ns)) {
		error_set(err,
			  "the history of memory is kept only for the end of this run, and that "
			  "moment is earlier. Its peak and its end are known");
		return NULL;
	}

	AUTO(memory_state) *state = memory_state_of(profile, space, MOMENT_END);
	struct rewind rewind = {state, state->time_ns};

	state->time_ns = time_ns;
	return profile_scan_memory(profile, space, time_ns, undo_changes, &rewind, err)
		       ? g_steal_pointer(&state)
		       : NULL;
}

struct replay {
	struct memory_state *state;
	const GArray *times;
	guint next;
	state_visitor visit;
	void *context;
};

static void visit_before(struct replay *replay, int64_t time_ns)
{
	for (; replay->next < replay->times->len &&
	       g_array_index(replay->times, int64_t, replay->next) < time_ns;
	     replay->next++) {
		replay->state->time_ns = g_array_index(replay->times, int64_t, replay->next);
		replay->visit(replay->context, replay->state);
	}
}

static bool redo_changes(void *context, const struct memory_change *changes, size_t count)
{
	struct replay *replay = context;

	for (const struct memory_change *change = changes; change < changes + count; change++) {
		struct held *held = &replay->state->by_origin[change->origin];

		visit_before(replay, change->time_ns);
		held->bytes += change->bytes;
		held->blocks += change->bytes > 0 ? 1 : -1;
	}
	return replay->next < replay->times->len;
}

bool memory_replay(const struct profile *profile, uint32_t space, const GArray *times,
		   state_visitor visit, void *context, struct error *err)
{
	if (times->len == 0)
		return true;

	int64_t first_ns = g_array_index(times, int64_t, 0);
	AUTO(memory_state) *state = memory_state_at(profile, space, first_ns, err);
	struct replay replay = {state, times, 0, visit, context};
	if (!state)
		return false;
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_MEMORY_ORIGINS); id++)
		state->by_origin[id].lifetime_ns = 0;
	if (!profile_scan_memory(profile, space, first_ns, redo_changes, &replay, err))
		return false;
	visit_before(&replay, INT64_MAX);
	return true;
}

static bool is_the_programs(const struct profile *profile, const struct memory_change *change)
{
	return profile_memory_origin(profile, change->origin)->holder == HOLDER_PROGRAM;
}

struct span_search {
	const struct profile *profile;
	struct time_window span;
};

static bool widen_span(void *context, const struct memory_change *changes, size_t count)
{
	struct span_search *search = context;

	for (const struct memory_change *change = changes; change < changes + count; change++)
		if (is_the_programs(search->profile, change))
			search->span = (struct time_window){search->span.from_ns ?: change->time_ns,
							    change->time_ns};
	return true;
}

bool memory_trim_window(const struct profile *profile, uint32_t space, struct time_window *window,
			struct error *err)
{
	struct span_search search = {profile, {0}};

	window->from_ns = MAX(window->from_ns, profile_events_from_ns(profile));
	if (!profile_scan_memory(profile, space, 0, widen_span, &search, err))
		return false;

	int64_t margin_ns = (search.span.to_ns - search.span.from_ns) / MARGIN_PARTS + 1;
	if (search.span.to_ns > window->from_ns && search.span.from_ns < window->to_ns)
		*window =
			(struct time_window){MAX(window->from_ns, search.span.from_ns - margin_ns),
					     MIN(window->to_ns, search.span.to_ns + margin_ns)};
	return true;
}

struct high_search {
	const struct profile *profile;
	int64_t from_ns, part_ns, to_ns;
	GArray *highs;
	int64_t bytes; /* since the window began */
	int64_t part;
	int64_t high_bytes; /* in that part */
};

static bool find_highs(void *context, const struct memory_change *changes, size_t count)
{
	struct high_search *search = context;

	for (const struct memory_change *change = changes; change < changes + count; change++) {
		if (!is_the_programs(search->profile, change))
			continue;
		if (change->time_ns >= search->to_ns)
			return false;

		int64_t part = (change->time_ns - search->from_ns) / search->part_ns;
		int64_t *high_ns = &g_array_index(search->highs, int64_t, part);
		if (part != search->part)
			search->high_bytes = search->bytes;
		search->part = part;
		search->bytes += change->bytes;
		if (search->bytes > search->high_bytes) {
			search->high_bytes = search->bytes;
			*high_ns = change->time_ns;
		}
	}
	return true;
}

GArray *memory_find_highs(const struct profile *profile, uint32_t space, struct time_window window,
			  size_t parts, struct error *err)
{
	const struct profile_memory_space *row = profile_memory_space(profile, space);
	g_autoptr(GArray) highs = g_array_new(false, false, sizeof(int64_t));
	struct high_search search = {profile, .highs = highs};

	window.from_ns = MAX(window.from_ns, profile_events_from_ns(profile));
	search.from_ns = MIN(MAX(window.from_ns, profile_process(profile, row->process)->start_ns),
			     row->end_ns);
	search.to_ns = MAX(MIN(window.to_ns, row->end_ns + 1), search.from_ns + 1);
	search.part_ns = (search.to_ns - search.from_ns - 1) / (int64_t)parts + 1;
	for (int64_t done_ns = 0; done_ns < search.to_ns - search.from_ns;
	     done_ns += search.part_ns)
		g_array_append_vals(highs, &(int64_t){search.from_ns + done_ns}, 1);
	return profile_scan_memory(profile, space, search.from_ns, find_highs, &search, err)
		       ? g_steal_pointer(&highs)
		       : NULL;
}

struct memory_state *memory_state_at_peak(const struct profile *profile, uint32_t space,
					  struct time_window window, struct error *err)
{
	if (window_is_whole_run(window))
		return memory_state_of(profile, space, MOMENT_PEAK);

	g_autoptr(GArray) highs = memory_find_highs(profile, space, window, 1, err);
	return highs ? memory_state_at(profile, space, g_array_index(highs, int64_t, 0), err)
		     : NULL;
}
