#include "attrib/analysis/comparison.h"

#include <stdlib.h>

#include "attrib/analysis/site_matching.h"
#include "attrib/util/order.h"

const struct metrics *change_metrics(const struct row *row)
{
	static const struct metrics nothing;

	return row ? &row->metrics : &nothing;
}

static int64_t gpu_change_ns(const struct comparison *comparison, const struct metrics *before,
			     const struct metrics *after)
{
	return after->gpu_ns / comparison->after_steps - before->gpu_ns / comparison->before_steps;
}

static void add_change(struct comparison *comparison, const struct row *before,
		       const struct row *after)
{
	struct site_change change = {
		.before = before,
		.after = after,
		.gpu_change_ns =
			gpu_change_ns(comparison, change_metrics(before), change_metrics(after)),
	};

	g_array_append_val(comparison->changes, change);
}

static int largest_first(const void *a, const void *b)
{
	int64_t left = llabs(((const struct site_change *)a)->gpu_change_ns);
	int64_t right = llabs(((const struct site_change *)b)->gpu_change_ns);

	return FALLING(left, right);
}

static void list_changes(struct comparison *comparison)
{
	const struct table *before = comparison->before_sites, *after = comparison->after_sites;
	g_autofree const struct row **partners =
		match_sites((struct matching_side){comparison->before, before},
			    (struct matching_side){comparison->after, after});
	g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < after->count; i++) {
		add_change(comparison, partners[i], after->rows[i]);
		g_hash_table_add(paired, (void *)partners[i]);
	}
	for (size_t i = 0; i < before->count; i++)
		if (!g_hash_table_contains(paired, before->rows[i]))
			add_change(comparison, before->rows[i], NULL);
	g_array_sort(comparison->changes, largest_first);
}

static struct comparison *compare(const struct model *before, int64_t before_steps,
				  const struct model *after, int64_t after_steps)
{
	struct comparison *comparison = g_new0(struct comparison, 1);

	comparison->before = before;
	comparison->after = after;
	comparison->before_steps = before_steps;
	comparison->after_steps = after_steps;
	comparison->before_sites = table_create(before, KEY_LIST(BY_SITE));
	comparison->after_sites = table_create(after, KEY_LIST(BY_SITE));
	comparison->changes = g_array_new(false, false, sizeof(struct site_change));
	comparison->gpu_change_ns = gpu_change_ns(comparison, &comparison->before_sites->total,
						  &comparison->after_sites->total);
	list_changes(comparison);
	return comparison;
}

struct comparison *comparison_of_totals(const struct model *before, const struct model *after)
{
	return compare(before, 1, after, 1);
}

struct comparison *comparison_of_steps(const struct model *before, const struct model *after)
{
	return compare(before, model_steady_loop(before)->steady_count, after,
		       model_steady_loop(after)->steady_count);
}

void comparison_destroy(struct comparison *comparison)
{
	if (!comparison)
		return;
	g_array_unref(comparison->changes);
	table_destroy(comparison->before_sites);
	table_destroy(comparison->after_sites);
	g_free(comparison);
}
