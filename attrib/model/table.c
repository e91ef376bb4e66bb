#include "attrib/model/table.h"

#include <string.h>

#include "attrib/util/order.h"

/* A row's values end with NULL, which lets them be a hash table's key. */
static guint values_hash(const void *pointer)
{
	guint hash = 0;

	for (const struct key_value *const *value = pointer; *value; value++)
		hash = hash * 1000003U + (*value)->id;
	return hash;
}

static gboolean values_equal(const void *a, const void *b)
{
	const struct key_value *const *left = a;
	const struct key_value *const *right = b;

	while (*left && *left == *right) {
		left++;
		right++;
	}
	return *left == *right;
}

static bool keys_describe_ranges(const struct key_list *keys)
{
	for (size_t i = 0; i < keys->count; i++) {
		if (!key_table[keys->keys[i]].applies_to_ranges)
			return false;
	}
	return key_list_find(keys, BY_RANGE) >= 0;
}

static void row_add(struct row *row, const struct entry *entry, const struct metrics *metrics)
{
	const struct profile_summary *summary = entry->summary;

	if (row->entries->len == 0 || summary->first_ns < row->first_ns)
		row->first_ns = summary->first_ns;
	g_ptr_array_add(row->entries, (void *)entry);
	if (entry_is_range(entry)) {
		amount_add(&row->range_count, summary->count);
		amount_add(&row->range_ns, summary->host_ns);
		return;
	}
	metrics_add(&row->metrics, metrics);
	stats_add_summary(summary->key.kind == EVENT_KERNEL ? &row->kernel_stats
							    : &row->transfer_stats,
			  summary);
	amount_add(&row->events, summary_operations(summary));
	row->flags |= summary->key.flags;
}

static enum site_doubt main_doubt(const struct row *row)
{
	int64_t weights[DOUBT_COUNT] = {0};
	enum site_doubt heaviest = DOUBT_NONE;

	for (guint i = 0; i < row->entries->len; i++) {
		const struct entry *entry = row->entries->pdata[i];
		enum site_doubt doubt = entry->site->doubt;

		if (doubt == DOUBT_NONE || entry_is_range(entry))
			continue;
		amount_add(&weights[doubt], entry_metrics(entry).gpu_ns + 1);
		if (weights[doubt] > weights[heaviest])
			heaviest = doubt;
	}
	return heaviest;
}

static void add_up_inner_ranges(struct table *table)
{
	g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < table->count; i++) {
		if (table->rows[i]->values[0]->text)
			g_hash_table_insert(by_path, (void *)table->rows[i]->values[0]->text,
					    table->rows[i]);
	}
	for (size_t i = 0; i < table->count; i++) {
		g_autofree char *path = g_strdup(table->rows[i]->values[0]->text);

		for (char *slash; path && (slash = strrchr(path, '/'));) {
			*slash = '\0';

			struct row *outer = g_hash_table_lookup(by_path, path);
			if (outer)
				amount_add(&outer->inner_gpu_ns, table->rows[i]->metrics.gpu_ns);
		}
	}
}

struct table *table_of_entries(const struct model *model, const GPtrArray *entries,
			       const struct key_list *keys)
{
	struct table *table = g_new0(struct table, 1);
	g_autoptr(GHashTable) by_values = g_hash_table_new(values_hash, values_equal);
	GPtrArray *rows = g_ptr_array_new();

	table->keys = *keys;
	table->has_ranges = keys_describe_ranges(keys);
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];
		const struct key_value *values[BY_COUNT + 1] = {0};

		if (entry_is_range(entry) && !table->has_ranges)
			continue;
		for (size_t k = 0; k < keys->count; k++)
			values[k] = entry_value(model, entry, keys->keys[k]);

		struct row *row = g_hash_table_lookup(by_values, values);
		if (!row) {
			row = g_new0(struct row, 1);
			row->values = g_memdup2(values, (keys->count + 1) * sizeof(values[0]));
			row->entries = g_ptr_array_new();
			g_hash_table_insert(by_values, row->values, row);
			g_ptr_array_add(rows, row);
		}

		struct metrics metrics = entry_metrics(entry);
		row_add(row, entry, &metrics);
		metrics_add(&table->total, &metrics);
	}
	table->count = rows->len;
	table->rows = (struct row **)g_ptr_array_free(rows, false);
	for (size_t i = 0; i < table->count; i++) {
		table->rows[i]->doubt = main_doubt(table->rows[i]);
		amount_add(&table->range_ns, table->rows[i]->range_ns);
	}
	if (table->has_ranges && keys->count == 1)
		add_up_inner_ranges(table);
	table_sort(table, SORT_GPU);
	return table;
}

struct table *table_create(const struct model *model, const struct key_list *keys)
{
	return table_of_entries(model, model_entries(model), keys);
}

struct table *row_break_down(const struct model *model, const struct row *row,
			     const struct key_list *keys)
{
	return table_of_entries(model, row->entries, keys);
}

void table_destroy(struct table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < table->count; i++) {
		g_ptr_array_unref(table->rows[i]->entries);
		g_free(table->rows[i]->values);
		g_free(table->rows[i]);
	}
	g_free(table->rows);
	g_free(table);
}

int64_t row_weight(const struct row *row, enum sort_order order)
{
	if (order == SORT_FIRST)
		return -row->first_ns;
	return metric_value(sort_order_metric(order == SORT_NAME ? SORT_GPU : order),
			    &row->metrics);
}

static int compare_weights(const struct row *a, const struct row *b, enum sort_order order)
{
	int64_t left = row_weight(a, order);
	int64_t right = row_weight(b, order);

	return FALLING(left, right);
}

/* A table of kernels has a row for everything else only so that it adds up. */
static bool is_remainder(const struct row *row)
{
	const struct key_value *first = row->values[0];

	return first && first->is_none && key_table[first->key].is_for_kernels_only;
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct row *left = *(struct row *const *)a;
	const struct row *right = *(struct row *const *)b;
	enum sort_order by = *(enum sort_order *)context;
	int order = is_remainder(left) - is_remainder(right);

	if (by != SORT_NAME) {
		order = order ?: compare_weights(left, right, by);
		order = order ?: compare_weights(left, right, SORT_GPU);
		order = order ?: compare_weights(left, right, SORT_HOST);
	}
	for (size_t i = 0; !order && left->values[i]; i++)
		order = key_value_compare(left->values[i], right->values[i]);
	return order;
}

void table_sort(struct table *table, enum sort_order order)
{
	if (table->count > 1)
		qsort_r(table->rows, table->count, sizeof(table->rows[0]), compare_rows, &order);
}

const char *row_doubt_cure(const struct row *row)
{
	for (guint i = 0; i < row->entries->len; i++) {
		const struct site *site = ((const struct entry *)row->entries->pdata[i])->site;

		if (site->doubt == row->doubt)
			return site_doubt_cure(site->doubt, site->language);
	}
	return NULL;
}

const struct key_value *row_value(const struct table *table, const struct row *row,
				  enum group_key key)
{
	int position = key_list_find(&table->keys, key);

	return position < 0 ? NULL : row->values[position];
}

struct duration_histogram *row_histogram(const struct row *row)
{
	struct duration_histogram *histogram = NULL;
	bool wants_kernels = row->kernel_stats.count > 0;

	for (guint i = 0; i < row->entries->len; i++) {
		const struct profile_summary *summary =
			((const struct entry *)row->entries->pdata[i])->summary;

		if (summary->histogram && (summary->key.kind == EVENT_KERNEL) == wants_kernels)
			histogram_merge(&histogram, summary->histogram);
	}
	return histogram;
}

const struct site *row_site_before_gap(const struct model *model, const struct row *row,
				       int64_t *idle_ns)
{
	g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	const struct site *before = NULL;

	*idle_ns = 0;
	for (guint i = 0; i < row->entries->len; i++) {
		const GArray *gaps = ((const struct entry *)row->entries->pdata[i])->gaps;

		for (guint g = 0; gaps && g < gaps->len; g++) {
			const struct profile_gap *gap = &g_array_index(gaps, struct profile_gap, g);

			if (!gap->before)
				continue;

			const struct profile_key *key =
				&profile_summary(model_profile(model), gap->before)->key;
			const struct key_value *value = site_value(
				model, site_resolve(model_resolver(model), key)->sites[0]);
			int64_t *sum = g_hash_table_lookup(sums, value);

			if (!sum) {
				sum = g_new0(int64_t, 1);
				g_hash_table_insert(sums, (void *)value, sum);
			}
			amount_add(sum, gap->idle_ns);
			if (*sum > *idle_ns) {
				*idle_ns = *sum;
				before = value->site;
			}
		}
	}
	return before;
}

struct table *spread_members(const struct model *model)
{
	AUTO(table) *ranks = table_create(model, KEY_LIST(BY_RANK));
	bool all_are_ranked = ranks->count > 1;

	for (size_t i = 0; i < ranks->count; i++)
		all_are_ranked &= !ranks->rows[i]->values[0]->is_none;
	return all_are_ranked ? g_steal_pointer(&ranks) : table_create(model, KEY_LIST(BY_PROCESS));
}

bool row_spread(const struct model *model, const struct table *members, const struct row *row,
		struct spread *spread)
{
	if (members->count < 2 || row->metrics.gpu_ns == 0)
		return false;

	AUTO(table) *parts = row_break_down(model, row, &members->keys);
	const struct row *least = parts->rows[parts->count - 1];
	*spread = (struct spread){
		.members = members->count,
		.min_ns = parts->count < members->count ? 0 : least->metrics.gpu_ns,
		.mean_ns = row->metrics.gpu_ns / (int64_t)members->count,
		.max_ns = parts->rows[0]->metrics.gpu_ns,
		.slowest = parts->rows[0]->values[0],
	};
	return true;
}
