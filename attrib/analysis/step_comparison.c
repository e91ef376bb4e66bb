#include "attrib/analysis/step_comparison.h"

#include <math.h>
#include <stdlib.h>

#include "attrib/analysis/pageable.h"

/* Successive steps are alike, so a standard error would shrink without reason as a run gets longer.
 * A change is trusted only as far as these parts of the runs agree on it. */
#define PARTS 5
/* The standard deviations that a change must exceed, by the number of parts. A few steps say little
 * about their own spread, so these give by Student's t the confidence that 2 gives for five. */
static const double least_deviations[PARTS + 1] = {[2] = 41, [3] = 5.4, [4] = 2.8, [5] = 2};
/* No run shows how the next will differ as a whole, with another core or a warmer GPU. On an H100,
 * runs of one binary differed by 0.2% where kernels set the pace, and by 6% where the host did. */
#define GPU_DRIFT 0.01
#define HOST_DRIFT 0.06

static bool find_side(struct step_side *side, const struct model *model, struct error *err)
{
	const struct loops *loops = model_loops(model, err);

	if (!loops)
		return false;
	side->loop = loops->main;
	if (!side->loop)
		return true;
	if (!model_steady_loop(model))
		side->own_steady = model_of_steady_steps(model, err);
	side->steady = model_steady_loop(model) ? model : side->own_steady;
	if (!side->steady)
		return false;
	side->step_ns = loop_step_ns(side->loop);
	side->idle_ns = MAX(side->step_ns - model_totals(side->steady)->device_busy_ns /
						    side->loop->steady_count,
			    0);
	return true;
}

/* Whether the sites that both have hold half of the GPU time of either. */
static bool share_work(const struct comparison *sites)
{
	int64_t before_ns = 0, after_ns = 0;

	for (guint i = 0; i < sites->changes->len; i++) {
		const struct site_change *change = comparison_change(sites, i);

		if (change->before && change->after) {
			before_ns += change->before->metrics.gpu_ns;
			after_ns += change->after->metrics.gpu_ns;
		}
	}
	return is_percent_of(before_ns, 50, sites->before_sites->total.gpu_ns) ||
	       is_percent_of(after_ns, 50, sites->after_sites->total.gpu_ns);
}

static bool has_one_loop(const struct step_side *side)
{
	struct error unused; /* the loops were found already */

	return model_loops(side->steady, &unused)->all->len == 1;
}

/* An edit can move a loop or replace its work. Training and generating can share their work, or
 * their function, and still be two loops. So no one likeness decides. */
static bool is_same_loop(const struct step_comparison *steps)
{
	const struct loop *before = steps->before.loop, *after = steps->after.loop;
	int likenesses = (before->function && g_strcmp0(before->function, after->function) == 0) +
			 share_work(steps->sites) + (before->count == after->count) +
			 (has_one_loop(&steps->before) && has_one_loop(&steps->after));

	return model_filter(steps->before.steady)->steps ||
	       g_str_equal(before->label, after->label) || likenesses >= 2;
}

struct averages {
	double mean_ns;
	double median_ns;
};

static guint steady_length(const struct loop *loop)
{
	return loop->steps->len - loop->first_steady;
}

static struct averages average_part(const struct loop *loop, guint index, guint count)
{
	guint first = loop->first_steady + steady_length(loop) * index / count;
	guint end = loop->first_steady + steady_length(loop) * (index + 1) / count;
	g_autoptr(GArray) part = g_array_new(false, false, sizeof(struct step));
	double sum_ns = 0, steps = 0;

	g_array_append_vals(part, loop_step(loop, first), end - first);
	for (guint i = first; i < end; i++) {
		sum_ns += (double)loop_step(loop, i)->duration_ns;
		steps += loop_step(loop, i)->count;
	}
	return (struct averages){sum_ns / steps, (double)steps_quantile_ns(part, 0, 0.5)};
}

static guint count_parts(const struct loop *before, const struct loop *after)
{
	return MIN(MIN(steady_length(before), steady_length(after)), PARTS);
}

/* Of the change from each part of one run to the same part of the other. What both runs do, such as
 * a growing sequence or a validation halfway, is no noise. */
static struct averages find_deviations(const struct loop *before, const struct loop *after)
{
	guint count = count_parts(before, after);
	struct averages changes[PARTS], centre = {0}, squares = {0};

	if (count < 2)
		return squares;
	for (guint i = 0; i < count; i++) {
		struct averages old = average_part(before, i, count);
		struct averages new = average_part(after, i, count);

		changes[i] =
			(struct averages){new.mean_ns - old.mean_ns, new.median_ns - old.median_ns};
		centre.mean_ns += changes[i].mean_ns / count;
		centre.median_ns += changes[i].median_ns / count;
	}
	for (guint i = 0; i < count; i++) {
		squares.mean_ns += pow(changes[i].mean_ns - centre.mean_ns, 2);
		squares.median_ns += pow(changes[i].median_ns - centre.median_ns, 2);
	}
	return (struct averages){sqrt(squares.mean_ns / (count - 1)),
				 sqrt(squares.median_ns / (count - 1))};
}

static double find_drift_ns(const struct step_side *side)
{
	struct pageable_copies copies = {0};

	pageable_copies_add(&copies, model_entries(side->steady));

	int64_t host_ns =
		MIN(side->idle_ns + copies.gpu_ns / side->loop->steady_count, side->step_ns);
	return HOST_DRIFT * (double)host_ns + GPU_DRIFT * (double)(side->step_ns - host_ns);
}

static void find_trend(struct step_comparison *steps)
{
	const struct loop *before = steps->before.loop, *after = steps->after.loop;
	struct averages deviations = find_deviations(before, after);
	guint parts = count_parts(before, after);
	double drift_ns = find_drift_ns(&steps->before);
	double noise_ns = drift_ns + least_deviations[parts] * deviations.mean_ns;
	double median_noise_ns = drift_ns + least_deviations[parts] * deviations.median_ns;
	int64_t median_change_ns = after->median_ns - before->median_ns;

	steps->change_ns = steps->after.step_ns - steps->before.step_ns;
	/* A few long steps, such as checkpoints, must not hide that all the others changed. */
	if ((median_change_ns > 0) == (steps->change_ns > 0) &&
	    (double)llabs(median_change_ns) > median_noise_ns)
		noise_ns = fmin(noise_ns, median_noise_ns);
	steps->noise_ns = llround(noise_ns);
	if (llabs(steps->change_ns) > steps->noise_ns)
		steps->trend = steps->change_ns > 0 ? TREND_SLOWER : TREND_FASTER;
	else
		steps->has_too_few = parts < PARTS && (double)llabs(steps->change_ns) > drift_ns;
}

struct step_comparison *step_comparison_create(const struct model *before,
					       const struct model *after, struct error *err)
{
	AUTO(step_comparison) *steps = g_new0(struct step_comparison, 1);

	if (!find_side(&steps->before, before, err) || !find_side(&steps->after, after, err))
		return NULL;
	if (!steps->before.loop || !steps->after.loop)
		return g_steal_pointer(&steps);
	steps->sites = comparison_of_steps(steps->before.steady, steps->after.steady);
	if (is_same_loop(steps))
		find_trend(steps);
	else
		g_clear_pointer(&steps->sites, comparison_destroy);
	return g_steal_pointer(&steps);
}

void step_comparison_destroy(struct step_comparison *steps)
{
	if (!steps)
		return;
	comparison_destroy(steps->sites);
	model_destroy(steps->before.own_steady);
	model_destroy(steps->after.own_steady);
	g_free(steps);
}
