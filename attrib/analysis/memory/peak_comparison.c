#include "attrib/analysis/memory/peak_comparison.h"

#include "attrib/analysis/memory/highest.h"
#include "attrib/analysis/site_matching.h"
#include "attrib/util/order.h"

/* Memory's rows, dressed as the table that match_sites takes. They have no entries. */
struct stand_ins {
	struct table table;
	struct row *rows;
	const struct key_value **values;
	const struct memory_row **originals;
	GPtrArray *no_entries;
	const struct memory_row *small; /* which has no site, and so no stand-in */
};

static struct stand_ins *stand_ins_create(const struct peak_side *side)
{
	const GPtrArray *rows = side->table->rows;
	struct stand_ins *all = g_new(struct stand_ins, 1);

	*all = (struct stand_ins){
		.table.rows = g_new(struct row *, rows->len),
		.rows = g_new(struct row, rows->len),
		.values = g_new(const struct key_value *, rows->len),
		.originals = g_new(const struct memory_row *, rows->len),
		.no_entries = g_ptr_array_new(),
	};
	for (guint i = 0; i < rows->len; i++) {
		const struct memory_row *row = rows->pdata[i];
		size_t at = all->table.count;

		if (row->is_small) {
			all->small = row;
			continue;
		}
		all->originals[at] = row;
		all->values[at] = site_value(side->book->model, row->site);
		all->rows[at] =
			(struct row){.values = &all->values[at], .entries = all->no_entries};
		all->table.rows[all->table.count++] = &all->rows[at];
	}
	return all;
}

static void stand_ins_destroy(struct stand_ins *all)
{
	g_free(all->table.rows);
	g_free(all->rows);
	g_free(all->values);
	g_free(all->originals);
	g_ptr_array_unref(all->no_entries);
	g_free(all);
}
DEFINE_AUTO(stand_ins)

static void add_change(GArray *changes, const struct memory_row *before,
		       const struct memory_row *after)
{
	struct held_change change = {before, after,
				     (after ? after->bytes : 0) - (before ? before->bytes : 0)};

	if (before || after)
		g_array_append_val(changes, change);
}

static int compare_changes(const void *left, const void *right)
{
	int64_t a = ABS(((const struct held_change *)left)->change_bytes);
	int64_t b = ABS(((const struct held_change *)right)->change_bytes);

	return FALLING(a, b);
}

static void pair_sites(struct peak_comparison *comparison)
{
	AUTO(stand_ins) *before = stand_ins_create(&comparison->before);
	AUTO(stand_ins) *after = stand_ins_create(&comparison->after);
	g_autofree const struct row **partners =
		match_sites((struct matching_side){comparison->before.book->model, &before->table},
			    (struct matching_side){comparison->after.book->model, &after->table});

	for (size_t i = 0; i < after->table.count; i++)
		add_change(comparison->changes,
			   partners[i]
				   ? g_steal_pointer(&before->originals[partners[i] - before->rows])
				   : NULL,
			   after->originals[i]);
	for (size_t i = 0; i < before->table.count; i++)
		add_change(comparison->changes, before->originals[i], NULL);
	add_change(comparison->changes, before->small, after->small);
	g_array_sort(comparison->changes, compare_changes);
}

static bool find_peak(struct peak_side *side, const struct model *model, struct error *err)
{
	struct memory_book *book = side->book = memory_book_create(model);
	uint32_t space = memory_book_space(book, MEMORY_UNKNOWN);
	enum memory_kind memory =
		profile_memory_space(book->profile, space)->memory == MEMORY_MANAGED
			? MEMORY_MANAGED
			: MEMORY_DEVICE;

	if (!memory_is_recorded(book->profile) || memory_count_unrecorded(book->profile))
		return true;
	if (!memory_find_highest(book, memory, &space, err))
		return false;

	AUTO(memory_state) *state =
		memory_state_at_peak(book->profile, space, memory_window(model), err);
	if (!state)
		return false;
	side->table = memory_table_create(book, state, MEMORY_BY_SITE);
	side->peak_bytes = side->table->account.parts[PART_PROGRAM];
	return true;
}

struct peak_comparison *peak_comparison_create(const struct model *before,
					       const struct model *after, struct error *err)
{
	AUTO(peak_comparison) *comparison = g_new0(struct peak_comparison, 1);

	comparison->changes = g_array_new(false, false, sizeof(struct held_change));
	if (!find_peak(&comparison->before, before, err) ||
	    !find_peak(&comparison->after, after, err))
		return NULL;
	if (peak_comparison_is_known(comparison))
		pair_sites(comparison);
	return g_steal_pointer(&comparison);
}

void peak_comparison_destroy(struct peak_comparison *comparison)
{
	if (!comparison)
		return;
	memory_table_destroy(comparison->before.table);
	memory_table_destroy(comparison->after.table);
	memory_book_destroy(comparison->before.book);
	memory_book_destroy(comparison->after.book);
	g_array_unref(comparison->changes);
	g_free(comparison);
}
