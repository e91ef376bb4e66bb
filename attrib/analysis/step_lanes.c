#include "attrib/analysis/step_lanes.h"

#include <stdlib.h>

#include "attrib/util/order.h"

#define MAX_MARKS 20000

struct choice {
	guint stretch;
	guint step;
};

/* Whether the stretch has the step's own calls, and all that were made while it lasted. */
static bool covers(const struct loop *loop, const struct stretch *stretch, guint index)
{
	const struct step *step = loop_step(loop, index);
	int64_t last_ns = stretch_event(stretch, stretch->events->len - 1)->call_ns;

	return step->first_call_ns >= stretch_event(stretch, stretch->first)->call_ns &&
	       step->first_call_ns <= last_ns &&
	       (step->end_ns <= last_ns || last_ns + 1 >= loop->steady.to_ns);
}

static guint first_step_of(const struct loop *loop, const struct stretch *stretch)
{
	guint index = loop->first_steady;

	while (index + 1 < loop->steps->len &&
	       loop_step(loop, index + 1)->first_call_ns <=
		       stretch_event(stretch, stretch->first)->call_ns)
		index++;
	return index;
}

/* A long loop is replayed in a few stretches only, which may miss its most typical step. */
static struct choice choose_step(const struct period *period)
{
	const struct loop *loop = period->loop;
	struct choice best = {0, first_step_of(loop, period->stretches->pdata[0])};
	guint typical = loop_typical_step(loop);
	int64_t least_ns = INT64_MAX;

	for (guint s = 0; s < period->stretches->len; s++) {
		for (guint i = loop->first_steady; i < loop->steps->len; i++) {
			int64_t distance_ns =
				i == typical
					? -1
					: llabs(step_mean_ns(loop_step(loop, i)) - loop->median_ns);

			if (distance_ns < least_ns &&
			    covers(loop, period->stretches->pdata[s], i)) {
				least_ns = distance_ns;
				best = (struct choice){s, i};
			}
		}
	}
	return best;
}

struct collection {
	GArray *marks;
	struct time_window step;
};

static void add_mark(struct collection *collection, int64_t from_ns, int64_t to_ns,
		     struct lane_mark mark)
{
	from_ns = MAX(from_ns, collection->step.from_ns);
	mark.start_ns = from_ns - collection->step.from_ns;
	mark.duration_ns = MIN(to_ns, collection->step.to_ns) - from_ns;
	if (mark.duration_ns > 0)
		g_array_append_val(collection->marks, mark);
}

static void collect_marks(struct collection *collection, const struct profile *profile,
			  const struct stretch *stretch, const uint8_t *parts)
{
	/* By thread: when its last call returned. */
	g_autofree int64_t *free_ns = g_new0(int64_t, profile_count(profile, TABLE_THREADS) + 1);
	int64_t path_ns = 0; /* how far the critical path has come */

	for (guint i = 0; i < stretch->events->len; i++) {
		const struct ordered_event *event = stretch_event(stretch, i);
		const struct profile_key *key = &profile_summary(profile, event->summary)->key;
		int64_t return_ns = event->call_ns + event->host_ns;
		bool waits = key_is_wait(key) || event->drain_ns > 0;
		uint8_t part = parts ? parts[i] : 0;

		if (part & CRITICAL_GAP && key->thread)
			add_mark(collection, MAX(free_ns[key->thread], path_ns), event->call_ns,
				 (struct lane_mark){.kind = MARK_CODE, event->summary, true});
		if (key->thread)
			add_mark(collection, event->call_ns, return_ns,
				 (struct lane_mark){.kind = waits ? MARK_WAIT : MARK_CALL,
						    event->summary,
						    part & CRITICAL_CALL});
		if (event->start_ns)
			add_mark(collection, event->start_ns, event->start_ns + event->gpu_ns,
				 (struct lane_mark){.kind = MARK_OPERATION,
						    event->summary,
						    part & CRITICAL_OPERATION});
		free_ns[key->thread] = MAX(free_ns[key->thread], return_ns);
		if (part & CRITICAL_CALL)
			path_ns = MAX(path_ns, return_ns);
		if (part & CRITICAL_OPERATION)
			path_ns = MAX(path_ns, event->start_ns + event->gpu_ns);
	}
}

static int compare_starts(const void *a, const void *b)
{
	int64_t left = ((const struct lane_mark *)a)->start_ns;
	int64_t right = ((const struct lane_mark *)b)->start_ns;

	return RISING(left, right);
}

static uint64_t lane_rank(const struct lane *lane)
{
	return (uint64_t)lane->stream << 32 | lane->thread;
}

static int compare_lanes(const void *a, const void *b)
{
	uint64_t left = lane_rank(*(struct lane *const *)a);
	uint64_t right = lane_rank(*(struct lane *const *)b);

	return RISING(left, right);
}

static void lane_destroy(void *pointer)
{
	struct lane *lane = pointer;

	g_array_unref(lane->marks);
	g_free(lane);
}

static GPtrArray *sort_into_lanes(const struct profile *profile, const GArray *marks)
{
	GPtrArray *lanes = g_ptr_array_new_with_free_func(lane_destroy);
	g_autoptr(GHashTable) by_rank = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < marks->len; i++) {
		const struct lane_mark *mark = &g_array_index(marks, struct lane_mark, i);
		const struct profile_key *key = &profile_summary(profile, mark->summary)->key;
		struct lane wanted = mark->kind == MARK_OPERATION
					     ? (struct lane){.stream = key->stream}
					     : (struct lane){.thread = key->thread};
		void *rank = GSIZE_TO_POINTER(lane_rank(&wanted));
		struct lane *lane = g_hash_table_lookup(by_rank, rank);

		if (!lane) {
			lane = g_memdup2(&wanted, sizeof(wanted));
			lane->marks = g_array_new(false, false, sizeof(struct lane_mark));
			g_hash_table_insert(by_rank, rank, lane);
			g_ptr_array_add(lanes, lane);
		}
		g_array_append_vals(lane->marks, mark, 1);
	}
	g_ptr_array_sort(lanes, compare_lanes);
	return lanes;
}

static void find_marks(struct step_lanes *lanes, const struct outlook *outlook, GArray *marks)
{
	struct choice choice = choose_step(outlook->period);
	const struct step *step = loop_step(outlook->loop, choice.step);
	const struct stretch *stretch = outlook->period->stretches->pdata[choice.stretch];
	struct collection collection = {marks, {step->end_ns - step->duration_ns, step->end_ns}};

	lanes->number = loop_step_number(outlook->loop, choice.step);
	lanes->count = step->count;
	lanes->duration_ns = lanes->shown_ns = step->duration_ns;
	lanes->has_critical_path = replay_is_faithful(outlook->replay);
	collect_marks(&collection, model_profile(outlook->model), stretch,
		      lanes->has_critical_path
			      ? replay_critical_parts(outlook->replay, choice.stretch)
			      : NULL);
	g_array_sort(marks, compare_starts);
	if (marks->len > MAX_MARKS) {
		lanes->shown_ns = g_array_index(marks, struct lane_mark, MAX_MARKS).start_ns;
		g_array_set_size(marks, MAX_MARKS);
	}
}

struct step_lanes *step_lanes_create(const struct outlook *outlook)
{
	struct step_lanes *lanes = g_new0(struct step_lanes, 1);
	g_autoptr(GArray) marks = g_array_new(false, false, sizeof(struct lane_mark));

	if (outlook->period->stretches->len)
		find_marks(lanes, outlook, marks);
	lanes->lanes = sort_into_lanes(model_profile(outlook->model), marks);
	return lanes;
}

void step_lanes_destroy(struct step_lanes *lanes)
{
	if (lanes)
		g_ptr_array_unref(lanes->lanes);
	g_free(lanes);
}
