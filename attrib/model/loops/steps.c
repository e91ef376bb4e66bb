#include "attrib/model/loops/steps.h"

#include <xxhash.h>

#include "attrib/model/metrics.h"
#include "attrib/profile/call_order.h"
#include "attrib/profile/captures.h"
#include "attrib/util/interrupt.h"
#include "attrib/util/order.h"
#include "attrib/util/progress.h"

/* Raise this if the same marks come to give other steps, lest stored ones be taken for them. */
#define METHOD 2
#define EVENTS_BETWEEN_CHECKS (1 << 21)
#define MAX_ELEMENTS 65536
#define NEVER_JOINED 1024 /* so that warm-up is told step by step */
#define MAX_WARMUP_PAUSE 2
#define MIN_TREND_STEPS 16
#define TREND_PERCENT 105 /* of one quarter's steps to the next's */

struct measuring {
	const struct captures *captures;
	const struct step_marks *marks;
	struct step_list *list;
	bool *is_seen;   /* by position */
	uint32_t opener; /* the regular position that came first */
	uint32_t stride; /* steps to an element */
	bool is_anchored;
	bool is_separated;
	int64_t range_end_ns;
	uint64_t events;
	bool is_interrupted;

	GArray *unrecorded; /* of struct time_window: those that no finished step has outlasted */
	int64_t last_call_ns;
	int64_t work_end_ns; /* the host's, not counting ranges */

	struct step step; /* under way; its `end_ns` is the GPU's */
	int64_t start_ns;
	int64_t host_end_ns;
	/* As they were at the latest regular event, which is where the last step ends. */
	int64_t regular_end_ns;
	int64_t regular_events;
};

static void join_steps(struct step *into, const struct step *next)
{
	into->end_ns = next->end_ns;
	into->duration_ns += next->duration_ns;
	into->longest_ns = MAX(into->longest_ns, next->longest_ns);
	into->events += next->events;
	into->count += next->count;
}

static void halve(GArray *elements)
{
	struct step *steps = (void *)elements->data;
	guint kept = NEVER_JOINED;

	for (guint i = NEVER_JOINED; i + 1 < elements->len; i += 2) {
		steps[kept] = steps[i];
		join_steps(&steps[kept++], &steps[i + 1]);
	}
	g_array_set_size(elements, kept);
}

/* What happened before a capture range or a start is unknown, and is no part of a step. It may
 * come in the middle of one, and of its range. */
static void note_unrecorded(struct measuring *measuring, const struct ordered_event *event,
			    bool is_range)
{
	if (measuring->step.first_call_ns &&
	    captures_began(measuring->captures, measuring->marks->process, measuring->last_call_ns,
			   event->call_ns)) {
		int64_t host_ns = measuring->host_end_ns <= event->call_ns ? measuring->host_end_ns
									   : measuring->work_end_ns;
		struct time_window gap = {MAX(host_ns, measuring->step.end_ns), event->call_ns};

		g_array_append_val(measuring->unrecorded, gap);
	}
	measuring->last_call_ns = event->call_ns;
	measuring->work_end_ns =
		MAX(measuring->work_end_ns, event->call_ns + (is_range ? 0 : event->host_ns));
}

static int64_t take_unrecorded_ns(GArray *gaps, int64_t from_ns, int64_t to_ns)
{
	int64_t sum_ns = 0;
	guint outlasted = 0;

	for (guint i = 0; i < gaps->len; i++) {
		struct time_window gap = g_array_index(gaps, struct time_window, i);

		sum_ns += MAX(MIN(gap.to_ns, to_ns) - MAX(gap.from_ns, from_ns), 0);
		outlasted += gap.to_ns <= to_ns;
	}
	if (outlasted)
		g_array_remove_range(gaps, 0, outlasted);
	return sum_ns;
}

static void finish_step(struct measuring *measuring, int64_t host_end_ns)
{
	GArray *steps = measuring->list->steps;
	struct step *step = &measuring->step;

	step->end_ns = MAX(MAX(step->end_ns, host_end_ns), measuring->start_ns);
	step->duration_ns = step->longest_ns =
		step->end_ns - measuring->start_ns -
		take_unrecorded_ns(measuring->unrecorded, measuring->start_ns, step->end_ns);
	measuring->start_ns = step->end_ns;
	if (steps->len &&
	    g_array_index(steps, struct step, steps->len - 1).count < measuring->stride) {
		join_steps(&g_array_index(steps, struct step, steps->len - 1), step);
		return;
	}
	if (steps->len == MAX_ELEMENTS) {
		halve(steps);
		measuring->stride *= 2;
	}
	g_array_append_val(steps, *step);
}

static void begin_step(struct measuring *measuring, int64_t call_ns)
{
	/* Another thread may be in a call for much longer. */
	if (measuring->step.first_call_ns)
		finish_step(measuring, MIN(measuring->host_end_ns, call_ns));
	else
		measuring->start_ns = call_ns;
	measuring->step = (struct step){.first_call_ns = call_ns, .count = 1};
	measuring->host_end_ns = call_ns;
	measuring->is_anchored = false;
}

/* The anchor may be anywhere in a step, so it is the opener after it that begins the next. */
static void follow_markers(struct measuring *measuring, const struct ordered_event *event,
			   unsigned role, uint32_t position)
{
	bool is_anchor = role & ROLE_ANCHOR && measuring->is_separated;
	bool is_opener = position == measuring->opener && (is_anchor || !(role & ROLE_ANCHOR));

	if (!measuring->opener || (measuring->is_anchored && (is_opener || is_anchor)))
		begin_step(measuring, event->call_ns);
	measuring->opener = measuring->opener ?: position;
	if (is_anchor) {
		measuring->is_anchored = true;
		measuring->is_separated = !measuring->marks->has_separator;
	}
	measuring->is_separated |= role & ROLE_SEPARATOR;
	if (!measuring->is_seen[position])
		measuring->step.has_new_work = measuring->is_seen[position] = true;
}

static unsigned follow_ranges(struct measuring *measuring, const struct ordered_event *event,
			      unsigned role)
{
	if (role & ROLE_RANGE && event->call_ns >= measuring->range_end_ns) {
		begin_step(measuring, event->call_ns);
		measuring->range_end_ns = event->call_ns + event->host_ns;
		measuring->is_anchored = true;
		return ROLE_REGULAR;
	}
	return role & ROLE_ANY_WORK && event->call_ns < measuring->range_end_ns ? ROLE_REGULAR : 0;
}

static bool may_go_on(struct measuring *measuring, int64_t call_ns)
{
	struct time_window window = measuring->marks->window;

	progress_show("Finding the steps", MAX(call_ns - window.from_ns, 0),
		      window.to_ns - window.from_ns);
	measuring->is_interrupted = interrupt_requested();
	return !measuring->is_interrupted;
}

static bool follow_event(void *context, const struct ordered_event *event)
{
	struct measuring *measuring = context;
	unsigned role = measuring->marks->roles[event->summary];
	uint32_t position = measuring->marks->position_of[event->summary];
	struct step *step = &measuring->step;

	if (role || position)
		note_unrecorded(measuring, event, role & ROLE_RANGE);
	if (role & (ROLE_RANGE | ROLE_ANY_WORK))
		role = follow_ranges(measuring, event, role);
	else if (role & ROLE_REGULAR && position)
		follow_markers(measuring, event, role, position);
	if (role & ~ROLE_IN_STREAM && !measuring->list->lead_in_ns)
		measuring->list->lead_in_ns = event->call_ns;
	step->events++;
	if (role || position)
		measuring->host_end_ns =
			MAX(measuring->host_end_ns, event->call_ns + event->host_ns);
	if (role & (ROLE_REGULAR | ROLE_IN_STREAM))
		step->end_ns = MAX(step->end_ns, event->start_ns + event->gpu_ns);
	if (role & ROLE_REGULAR) {
		measuring->regular_end_ns = MAX(measuring->regular_end_ns,
						MAX(step->end_ns, event->call_ns + event->host_ns));
		measuring->regular_events = step->events;
		if (measuring->is_anchored)
			measuring->list->last_call_ns = event->call_ns;
	}
	return ++measuring->events % EVENTS_BETWEEN_CHECKS || may_go_on(measuring, event->call_ns);
}

uint64_t step_marks_digest(const struct profile *profile, const struct step_marks *marks)
{
	size_t limit = (size_t)profile_count(profile, TABLE_SUMMARIES) + 1;
	int64_t rest[] = {METHOD, marks->process, marks->window.from_ns, marks->window.to_ns,
			  marks->has_separator};
	uint64_t digest = XXH3_64bits(rest, sizeof(rest));

	digest = XXH3_64bits_withSeed(marks->roles, limit * sizeof(*marks->roles), digest);
	return XXH3_64bits_withSeed(marks->position_of, limit * sizeof(*marks->position_of),
				    digest);
}

bool steps_measure(const struct profile *profile, const struct step_marks *marks,
		   struct step_list *list, struct error *err)
{
	g_autofree bool *is_seen = g_new0(bool, marks->position_limit);
	AUTO(captures) *captures = captures_create(profile);
	g_autoptr(GArray) unrecorded = g_array_new(false, false, sizeof(struct time_window));
	struct measuring measuring = {captures,
				      marks,
				      list,
				      is_seen,
				      .stride = 1,
				      .is_separated = true,
				      .unrecorded = unrecorded};
	struct call_order_scan scan = {marks->window, marks->process, .visit = follow_event,
				       .context = &measuring};

	*list = (struct step_list){.steps = g_array_new(false, false, sizeof(struct step))};

	bool is_read = profile_scan_by_call(profile, &scan, err);
	if (measuring.events >= EVENTS_BETWEEN_CHECKS)
		progress_clear();
	if (!is_read)
		return false;
	if (measuring.is_interrupted)
		return error_set(err, "interrupted");
	if (measuring.is_anchored) {
		measuring.step.events = measuring.regular_events;
		measuring.step.end_ns = 0;
		finish_step(&measuring, measuring.regular_end_ns);
	} else if (measuring.step.first_call_ns) {
		/* The loop was left before the middle of a round, which is no step. */
		list->last_call_ns = measuring.step.first_call_ns - 1;
	}
	return true;
}

static int64_t quantile_ns(const GArray *steps, guint first, guint end, double part)
{
	g_autoptr(GArray) times = g_array_new(false, false, sizeof(int64_t));

	for (guint i = first; i < end; i++) {
		int64_t mean_ns = step_mean_ns(&g_array_index(steps, struct step, i));

		g_array_append_val(times, mean_ns);
	}
	g_array_sort(times, compare_int64);
	return times->len ? g_array_index(times, int64_t, (guint)(part * (times->len - 1) + 0.5))
			  : 0;
}

int64_t steps_quantile_ns(const GArray *steps, guint first, double part)
{
	return quantile_ns(steps, first, steps->len, part);
}

static int64_t quarter_median_ns(const GArray *steps, guint quarter)
{
	return quantile_ns(steps, steps->len * quarter / 4, steps->len * (quarter + 1) / 4, 0.5);
}

/* As in an elimination, whose early steps are slow because they have the most to do. */
static bool keep_shrinking(const GArray *steps)
{
	for (guint quarter = 0; quarter < 3; quarter++) {
		if (!is_percent_of(quarter_median_ns(steps, quarter), TREND_PERCENT,
				   quarter_median_ns(steps, quarter + 1)))
			return false;
	}
	return steps->len >= MIN_TREND_STEPS;
}

guint steps_find_warmup(const GArray *steps)
{
	int64_t usual_ns = keep_shrinking(steps) ? quantile_ns(steps, 0, steps->len / 4, 0.75)
						 : steps_quantile_ns(steps, steps->len / 2, 0.8);
	int64_t slow_ns = usual_ns / 100 * 115;
	int64_t quick_ns = steps_quantile_ns(steps, steps->len / 2, 0.2) / 100 * 85;
	guint warmup = 0;

	for (guint i = 0; i < MIN(steps->len / 2, NEVER_JOINED); i++) {
		const struct step *step = &g_array_index(steps, struct step, i);

		/* The first step lacks what the host did before its first call. */
		if (i == 0 && step->duration_ns < quick_ns)
			warmup = 1;
		/* A run of slow steps ends at a normal one, unless something starts up later. */
		if (step->duration_ns > slow_ns &&
		    (i == warmup || (i <= MAX_WARMUP_PAUSE && step->duration_ns > 2 * slow_ns) ||
		     (step->has_new_work && i < steps->len / 4)))
			warmup = i + 1;
	}
	return warmup;
}
