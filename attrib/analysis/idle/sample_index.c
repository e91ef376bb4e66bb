#include "attrib/analysis/idle/sample_index.h"

#include "attrib/util/order.h"

struct sample_index {
	GPtrArray *samples; /* of const struct profile_host_sample * */
};

static int compare_samples(const void *a, const void *b)
{
	const struct profile_host_sample *left = *(void *const *)a, *right = *(void *const *)b;

	if (left->thread != right->thread)
		return left->thread < right->thread ? -1 : 1;
	return RISING(left->start_ns, right->start_ns);
}

struct sample_index *sample_index_create(const struct profile *profile)
{
	struct sample_index *index = g_new(struct sample_index, 1);

	index->samples = g_ptr_array_new();
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_HOST_SAMPLES); id++)
		g_ptr_array_add(index->samples, (void *)profile_host_sample(profile, id));
	g_ptr_array_sort(index->samples, compare_samples);
	return index;
}

void sample_index_destroy(struct sample_index *index)
{
	if (index)
		g_ptr_array_unref(index->samples);
	g_free(index);
}

/* The first of the thread's samples that ends after `from_ns`. */
static guint find_first(const GPtrArray *samples, uint32_t thread, int64_t from_ns)
{
	guint low = 0, high = samples->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;
		const struct profile_host_sample *sample = samples->pdata[middle];

		if (sample->thread < thread ||
		    (sample->thread == thread && sample->start_ns + sample->duration_ns <= from_ns))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void sample_index_weigh(const struct sample_index *index, uint32_t thread,
			struct time_window window, GHashTable *weights)
{
	for (guint i = find_first(index->samples, thread, window.from_ns); i < index->samples->len;
	     i++) {
		const struct profile_host_sample *sample = index->samples->pdata[i];
		void *stack = GUINT_TO_POINTER(sample->stack);
		int64_t shared_ns = MIN(sample->start_ns + sample->duration_ns, window.to_ns) -
				    MAX(sample->start_ns, window.from_ns);

		if (sample->thread != thread || sample->start_ns >= window.to_ns)
			break;
		if (shared_ns > 0)
			g_hash_table_insert(weights, stack,
					    GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(
								     weights, stack)) +
							     (size_t)shared_ns));
	}
}
