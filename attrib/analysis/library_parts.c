#include "attrib/analysis/library_parts.h"

#include "attrib/model/library_tree.h"
#include "attrib/util/order.h"

#define BIG_CALL_PERCENT 15
#define FEW_OPERATIONS 6
/* A function is divided into those that it calls while it has this much of the row. */
#define BIG_PART_PERCENT 40
#define NEARLY_ALL_PERCENT 95

static bool runs_many_operations(const struct model *model, const struct row *row)
{
	AUTO(table) *operations = row_break_down(model, row, KEY_LIST(BY_OPERATION));

	return operations->count > FEW_OPERATIONS &&
	       operations->rows[FEW_OPERATIONS]->metrics.gpu_ns > 0;
}

struct part_list {
	GArray *parts;
	GHashTable *positions[2]; /* by `is_own`, then by function: an index plus one */
	int64_t big_ns;
};

/* A function that is reached by several paths is one part. */
static void add_part(struct part_list *list, const char *function, bool is_own,
		     const struct metrics *metrics)
{
	guint position = GPOINTER_TO_UINT(g_hash_table_lookup(list->positions[is_own], function));

	if (!position) {
		struct library_part part = {function, is_own, {0}};

		position = g_array_append_val(list->parts, part)->len;
		g_hash_table_insert(list->positions[is_own], (void *)function,
				    GUINT_TO_POINTER(position));
	}
	metrics_add(&g_array_index(list->parts, struct library_part, position - 1).metrics,
		    metrics);
}

static void divide(struct part_list *list, const struct call_node *node)
{
	const struct call_node *fork = library_tree_fork(node);

	if (!fork || node->total.gpu_ns < list->big_ns) {
		add_part(list, node->function, false, &node->total);
		return;
	}
	if (fork->entries->len)
		add_part(list, fork->function, true, &fork->self);
	for (guint i = 0; i < fork->children->len; i++)
		divide(list, fork->children->pdata[i]);
}

static int compare_parts(const void *a, const void *b)
{
	int64_t left = ((const struct library_part *)a)->metrics.gpu_ns;
	int64_t right = ((const struct library_part *)b)->metrics.gpu_ns;

	return FALLING(left, right);
}

/* Not if one part is nearly the whole, or if most of the work is in no function of its own. */
static bool is_telling(const GArray *parts, int64_t gpu_ns)
{
	int64_t named_ns = 0;

	for (guint i = 0; i < parts->len; i++) {
		const struct library_part *part = &g_array_index(parts, struct library_part, i);

		if (is_percent_of(part->metrics.gpu_ns, NEARLY_ALL_PERCENT, gpu_ns))
			return false;
		named_ns += part->is_own ? 0 : part->metrics.gpu_ns;
	}
	return named_ns > gpu_ns / 2;
}

/* Its kernels say more than its functions. */
static bool is_optimizers(const struct row *row)
{
	for (guint i = 0; i < row->entries->len; i++)
		if (((const struct entry *)row->entries->pdata[i])->chain->place.pass !=
		    PASS_OPTIMIZER)
			return false;
	return true;
}

GArray *library_parts_find(const struct model *model, const struct row *row)
{
	if (!is_percent_of(row->metrics.gpu_ns, BIG_CALL_PERCENT,
			   model_totals(model)->metrics.gpu_ns) ||
	    is_optimizers(row) || !runs_many_operations(model, row))
		return NULL;

	AUTO(call_tree) *tree = library_tree_create(model, row->entries);
	g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct library_part));
	g_autoptr(GHashTable) whole = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);

	divide(&(struct part_list){parts,
				   {whole, own},
				   row->metrics.gpu_ns / 100 * BIG_PART_PERCENT},
	       tree->root);
	g_array_sort(parts, compare_parts);
	return is_telling(parts, row->metrics.gpu_ns) ? g_steal_pointer(&parts) : NULL;
}
