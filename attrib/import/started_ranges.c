#include "attrib/import/started_ranges.h"

#include <glib.h>
#include <stdlib.h>

#include "attrib/util/order.h"

/* A range looks only so far for an outer one, which also bounds how deep they nest. */
#define MAX_NESTING 32

/* From this instant on, `latest` is the open range that was started last. */
struct change {
	int64_t time_ns;
	const struct started_range *latest;
};

struct started_ranges {
	GArray *all;     /* of struct started_range; by start, once arranged */
	GArray *changes; /* of struct change, in order */
};

struct started_ranges *started_ranges_create(void)
{
	struct started_ranges *ranges = g_new(struct started_ranges, 1);

	*ranges = (struct started_ranges){g_array_new(false, false, sizeof(struct started_range)),
					  g_array_new(false, false, sizeof(struct change))};
	return ranges;
}

void started_ranges_destroy(struct started_ranges *ranges)
{
	if (!ranges)
		return;
	g_array_unref(ranges->all);
	g_array_unref(ranges->changes);
	g_free(ranges);
}

void started_ranges_add(struct started_ranges *ranges, const struct started_range *range)
{
	g_array_append_vals(ranges->all, range, 1);
}

static int compare_starts(const void *a, const void *b)
{
	const struct started_range *left = a;
	const struct started_range *right = b;

	if (left->start_ns != right->start_ns)
		return left->start_ns > right->start_ns ? 1 : -1;
	return RISING(left->instance, right->instance);
}

static struct started_range *top(const GPtrArray *stack)
{
	return stack->len ? stack->pdata[stack->len - 1] : NULL;
}

static void note_change(struct started_ranges *ranges, int64_t time_ns, const GPtrArray *open)
{
	g_array_append_vals(ranges->changes, &(struct change){time_ns, top(open)}, 1);
}

/* `open` is in the order of starting. A range that has ended stays in it until it comes to the top,
 * which shows that it crossed the one above. */
static void end_until(struct started_ranges *ranges, GPtrArray *open, int64_t time_ns)
{
	while (open->len && top(open)->end_ns <= time_ns) {
		struct started_range *ended = g_ptr_array_steal_index(open, open->len - 1);

		while (open->len && top(open)->end_ns < ended->end_ns) {
			struct started_range *below = g_ptr_array_steal_index(open, open->len - 1);

			below->is_crossed = ended->is_crossed = true;
		}
		note_change(ranges, ended->end_ns, open);
	}
}

/* On entry, `range->outer` is the latest range at its start, and earlier ranges are settled. */
static void settle_outer(struct started_range *range)
{
	const struct started_range *outer = range->outer;
	int depth = 0;

	for (const struct started_range *at = outer; at; at = at->outer, depth++) {
		if (at->is_crossed || at->end_ns == INT64_MAX || at->thread != range->thread ||
		    at->family == range->family)
			outer = at->outer;
	}
	range->outer = depth < MAX_NESTING ? outer : NULL;
}

void started_ranges_arrange(struct started_ranges *ranges)
{
	g_autoptr(GPtrArray) open = g_ptr_array_new();

	g_array_sort(ranges->all, compare_starts);
	for (guint i = 0; i < ranges->all->len; i++) {
		struct started_range *range = &g_array_index(ranges->all, struct started_range, i);

		end_until(ranges, open, range->start_ns);
		range->outer = top(open);
		g_ptr_array_add(open, range);
		note_change(ranges, range->start_ns, open);
	}
	end_until(ranges, open, INT64_MAX);
	for (guint i = 0; i < ranges->all->len; i++)
		settle_outer(&g_array_index(ranges->all, struct started_range, i));
}

const struct started_range *started_ranges_latest(const struct started_ranges *ranges,
						  int64_t time_ns)
{
	const struct change *changes = (const struct change *)ranges->changes->data;
	guint low = 0;

	for (guint high = ranges->changes->len; low < high;) {
		guint middle = low + (high - low) / 2;

		if (changes[middle].time_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? changes[low - 1].latest : NULL;
}

const struct started_range *started_ranges_find(const struct started_ranges *ranges,
						int64_t start_ns, uint64_t instance)
{
	struct started_range wanted = {.start_ns = start_ns, .instance = instance};

	if (ranges->all->len == 0)
		return NULL;
	return bsearch(&wanted, ranges->all->data, ranges->all->len, sizeof wanted, compare_starts);
}
