#include "attrib/analysis/replay/capacity.h"

#include "attrib/util/order.h"

/* About as many as the largest GPUs hold at once. */
#define FILLING_THREADS 200000

struct load {
	guint node;
	int64_t start_ns;
	double share; /* of its duration, in which no earlier one of these ran */
};

static bool fills_device(const struct profile *profile, const struct profile_key *key)
{
	const struct profile_shape *shape = profile_shape(profile, key->shape);
	double threads = 1;

	for (size_t i = 0; i < 3; i++)
		threads *= (double)shape->grid[i] * shape->block[i];
	return threads >= FILLING_THREADS;
}

static int compare_starts(const void *a, const void *b)
{
	int64_t left = ((const struct load *)a)->start_ns,
		right = ((const struct load *)b)->start_ns;

	return RISING(left, right);
}

GArray *capacity_loads(const struct profile *profile, const struct stretch *stretch)
{
	GArray *loads = g_array_new(false, false, sizeof(struct load));
	uint32_t device = 0;
	int64_t reached_ns = 0;

	for (guint i = 0; i < stretch->events->len; i++) {
		const struct ordered_event *event = stretch_event(stretch, i);
		const struct profile_key *key = &profile_summary(profile, event->summary)->key;
		struct load load = {i, .start_ns = event->start_ns};

		if (i < stretch->first)
			reached_ns = MAX(reached_ns, MAX(event->start_ns + event->gpu_ns,
							 event->call_ns + event->host_ns));
		if (i < stretch->first || !event->gpu_ns || !fills_device(profile, key))
			continue;
		device = device ?: profile_stream(profile, key->stream)->device;
		if (profile_stream(profile, key->stream)->device == device)
			g_array_append_val(loads, load);
	}
	g_array_sort(loads, compare_starts);
	for (guint i = 0; i < loads->len; i++) {
		struct load *load = &g_array_index(loads, struct load, i);
		int64_t gpu_ns = stretch_event(stretch, load->node)->gpu_ns;
		int64_t end_ns = MAX(load->start_ns + gpu_ns, reached_ns);

		load->share = (double)(end_ns - MAX(load->start_ns, reached_ns)) / (double)gpu_ns;
		reached_ns = end_ns;
	}
	return loads;
}

int64_t capacity_least_ns(const GArray *loads, const struct node_times *times)
{
	double least_ns = 0;

	for (guint i = 0; i < loads->len; i++) {
		const struct load *load = &g_array_index(loads, struct load, i);

		least_ns += load->share *
			    (double)(times[load->node].end_ns - times[load->node].start_ns);
	}
	return (int64_t)least_ns;
}
