#include "attrib/analysis/idle/gap_samples.h"

#include <string.h>

#include "attrib/util/order.h"

#define MIN_DRIVER_GAP_NS 20000000

struct whereabouts {
	bool is_in_driver;
	bool is_loading;
};

static struct whereabouts find_whereabouts(const struct profile *profile, uint32_t stack)
{
	static const char *const compilers[] = {"libnvrtc", "libnvJitLink", "ptxjitcompiler",
						"libnvidia-nvvm", "libtriton"};
	struct whereabouts found = {0};

	for (uint32_t node = profile_stack(profile, stack)->node; node;
	     node = profile_node(profile, node)->caller) {
		const struct profile_frame *frame =
			profile_frame(profile, profile_node(profile, node)->frame);
		const char *module = profile_module(profile, frame->module)->path ?: "";
		const char *function = profile_function(profile, frame->function)->name ?: "";

		found.is_in_driver |= strstr(module, "/libcuda.so") != NULL;
		found.is_loading |= g_str_has_prefix(function, "cuModuleLoad") ||
				    g_str_has_prefix(function, "cuLibraryLoad");
		for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
			found.is_loading |= strstr(module, compilers[i]) != NULL;
	}
	return found;
}

static int compare_stacks(const void *a, const void *b)
{
	uint32_t left = ((const struct gap_sample *)a)->stack,
		 right = ((const struct gap_sample *)b)->stack;

	return RISING(left, right);
}

/* A sample stands for about a millisecond, so that of a traced call reaches into the gap beside it.
 * One in the driver is believed only in a gap much longer than that. */
GArray *gap_samples(const struct profile *profile, const struct code_gap *gap, int64_t *sampled_ns)
{
	GArray *samples = g_array_new(false, false, sizeof(struct gap_sample));
	GHashTableIter iterator;
	void *stack, *weight;

	g_hash_table_iter_init(&iterator, gap->sampled);
	while (g_hash_table_iter_next(&iterator, &stack, &weight)) {
		struct whereabouts found = find_whereabouts(profile, GPOINTER_TO_UINT(stack));
		struct gap_sample sample = {GPOINTER_TO_UINT(stack),
					    (int64_t)GPOINTER_TO_SIZE(weight), found.is_loading};

		if (found.is_in_driver && !found.is_loading &&
		    gap->idle_ns / gap->count < MIN_DRIVER_GAP_NS)
			continue;
		g_array_append_val(samples, sample);
		*sampled_ns += sample.sampled_ns;
	}
	g_array_sort(samples, compare_stacks);
	return *sampled_ns < gap->idle_ns / 4 ? g_array_set_size(samples, 0) : samples;
}
