#include "attrib/analysis/verdict.h"

#include "attrib/util/order.h"

const char *const bound_names[BOUND_COUNT] = {"gpu", "transfers", "launches", "waits", "host"};

enum bound bound_of_cause(enum cause cause)
{
	if (cause == CAUSE_WAIT || cause == CAUSE_COPY)
		return BOUND_WAITS;
	return cause == CAUSE_LAUNCH ? BOUND_LAUNCHES : BOUND_HOST;
}

static int compare_starts(const void *a, const void *b)
{
	int64_t left = (*(const struct ordered_event *const *)a)->start_ns;
	int64_t right = (*(const struct ordered_event *const *)b)->start_ns;

	return RISING(left, right);
}

struct coverage {
	int64_t reached_ns;
	double covered_ns;
};

static void cover(struct coverage *coverage, const struct ordered_event *operation)
{
	int64_t end_ns = MAX(operation->start_ns + operation->gpu_ns, coverage->reached_ns);

	coverage->covered_ns += (double)(end_ns - MAX(operation->start_ns, coverage->reached_ns));
	coverage->reached_ns = end_ns;
}

/* Of the time in which anything runs, the share in which only copies do. */
static double find_transfer_share(const struct period *period)
{
	const struct profile *profile = model_profile(period->model);
	g_autoptr(GPtrArray) operations = g_ptr_array_new();
	struct coverage all = {0}, computing = {0};

	for (guint i = 0; i < period->stretches->len; i++) {
		const struct stretch *stretch = period->stretches->pdata[i];

		for (guint k = stretch->first; k < stretch->events->len; k++) {
			if (stretch_event(stretch, k)->start_ns &&
			    period_judges(period, stretch_event(stretch, k)))
				g_ptr_array_add(operations, (void *)stretch_event(stretch, k));
		}
	}
	g_ptr_array_sort(operations, compare_starts);
	for (guint i = 0; i < operations->len; i++) {
		const struct ordered_event *operation = operations->pdata[i];

		cover(&all, operation);
		if (profile_summary(profile, operation->summary)->key.kind != EVENT_COPY)
			cover(&computing, operation);
	}
	return all.covered_ns > 0 ? 1 - computing.covered_ns / all.covered_ns : 0;
}

struct verdict verdict_find(const struct model *steady, const struct period *period,
			    struct causes *causes)
{
	const struct loop *loop = period->loop;
	int64_t busy_ns = MIN(model_totals(steady)->device_busy_ns, loop->steady_ns);
	struct verdict verdict = {loop_step_ns(loop), .busy_ns = busy_ns / loop->steady_count};
	int64_t *parts = verdict.parts_ns;

	causes_scale(causes, loop->steady_ns - busy_ns);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		parts[bound_of_cause(cause)] += causes->by_cause[cause] / loop->steady_count;
	parts[BOUND_TRANSFERS] = (int64_t)((double)verdict.busy_ns * find_transfer_share(period));
	parts[BOUND_GPU] = verdict.busy_ns - parts[BOUND_TRANSFERS];

	/* Rounding leaves a few nanoseconds over. */
	enum bound idlest = BOUND_HOST;
	for (enum bound bound = BOUND_LAUNCHES; bound < BOUND_HOST; bound++)
		idlest = parts[bound] > parts[idlest] ? bound : idlest;
	parts[idlest] += verdict.step_ns - verdict.busy_ns - parts[BOUND_LAUNCHES] -
			 parts[BOUND_WAITS] - parts[BOUND_HOST];
	for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
		verdict.bound = parts[bound] > parts[verdict.bound] ? bound : verdict.bound;
	return verdict;
}
