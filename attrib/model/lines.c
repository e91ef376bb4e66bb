#include "attrib/model/lines.h"

#include <string.h>

#include "attrib/util/order.h"

struct call_cost {
	const char *call;
	int64_t gpu_ns;
	int64_t host_ns;
	const struct entry *counted; /* the latest, so that recursion counts once */
};

struct line_draft {
	struct line_cost cost;
	GArray *calls; /* of struct call_cost */
};

struct file_draft {
	struct file_cost cost;
	GHashTable *by_line;
	const struct entry *counted;
};

static void line_destroy(void *pointer)
{
	struct line_draft *line = pointer;

	g_ptr_array_unref(line->cost.calls);
	g_ptr_array_unref(line->cost.entries);
	g_array_unref(line->calls);
	g_free(line);
}

static void file_destroy(void *pointer)
{
	struct file_draft *file = pointer;

	g_ptr_array_unref(file->cost.lines);
	g_hash_table_unref(file->by_line);
	g_free(file);
}

static struct file_draft *file_for(const struct model *model, struct line_costs *costs, uint32_t id,
				   const char *path)
{
	struct file_draft *file = g_hash_table_lookup(costs->by_path, path);

	if (file)
		return file;
	file = g_new0(struct file_draft, 1);
	file->cost.file = id;
	file->cost.path = path;
	file->cost.label = site_file_label(model_resolver(model), id);
	file->cost.lines = g_ptr_array_new_with_free_func(line_destroy);
	file->by_line = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(costs->by_path, (void *)path, file);
	g_ptr_array_add(costs->files, file);
	return file;
}

static struct line_draft *line_for(struct file_draft *file, uint32_t number)
{
	struct line_draft *line = g_hash_table_lookup(file->by_line, GUINT_TO_POINTER(number));

	if (line)
		return line;
	line = g_new0(struct line_draft, 1);
	line->cost.line = number;
	line->cost.calls = g_ptr_array_new();
	line->cost.entries = g_ptr_array_new();
	line->calls = g_array_new(false, true, sizeof(struct call_cost));
	g_hash_table_insert(file->by_line, GUINT_TO_POINTER(number), line);
	g_ptr_array_add(file->cost.lines, line);
	return line;
}

static void charge_call(struct line_draft *line, const char *name, const struct entry *entry,
			const struct metrics *metrics)
{
	guint at = 0;

	while (at < line->calls->len &&
	       g_array_index(line->calls, struct call_cost, at).call != name)
		at++;
	if (at == line->calls->len)
		g_array_set_size(line->calls, at + 1);

	struct call_cost *call = &g_array_index(line->calls, struct call_cost, at);
	if (call->counted == entry)
		return;
	call->call = name;
	call->counted = entry;
	amount_add(&call->gpu_ns, metrics->gpu_ns);
	amount_add(&call->host_ns, metrics->host_ns);
}

static void charge(struct file_draft *file, const struct site *site, const struct entry *entry,
		   bool is_own)
{
	struct line_draft *line = line_for(file, site->line);
	GPtrArray *entries = line->cost.entries;
	struct metrics metrics = entry_metrics(entry);

	if (is_own) {
		metrics_add(&line->cost.self, &metrics);
		metrics_add(&file->cost.self, &metrics);
		line->cost.is_approximate |= site->doubt != DOUBT_NONE;
	}
	if (entries->len == 0 || entries->pdata[entries->len - 1] != entry) {
		g_ptr_array_add(entries, (void *)entry);
		metrics_add(&line->cost.total, &metrics);
	}
	if (file->counted != entry) {
		file->counted = entry;
		metrics_add(&file->cost.total, &metrics);
	}
	charge_call(line, site->call, entry, &metrics);
}

static void charge_device_lines(const struct model *model, struct line_costs *costs)
{
	AUTO(device_costs) *device = device_costs_create(model, model_entries(model));

	for (guint i = 0; i < device->lines->len; i++) {
		const struct device_line *line = device->lines->pdata[i];

		if (!line->is_user)
			continue;

		struct file_draft *file = file_for(model, costs, line->file, line->path);
		line_for(file, line->line)->cost.device = line->amount;
		amount_add(&file->cost.samples, line->amount.samples);
		amount_add(&file->cost.device_ns, line->amount.device_ns);
	}
}

static int compare_calls(const void *a, const void *b)
{
	const struct call_cost *left = a;
	const struct call_cost *right = b;

	return FALLING(left->gpu_ns, right->gpu_ns) ?: FALLING(left->host_ns, right->host_ns);
}

static int compare_lines(const void *a, const void *b)
{
	return RISING((*(struct line_cost *const *)a)->line, (*(struct line_cost *const *)b)->line);
}

static int compare_files(const void *a, const void *b)
{
	const struct file_cost *left = *(struct file_cost *const *)a;
	const struct file_cost *right = *(struct file_cost *const *)b;
	int order = FALLING(left->self.gpu_ns, right->self.gpu_ns);

	order = order ?: FALLING(left->total.gpu_ns, right->total.gpu_ns);
	order = order ?: FALLING(left->device_ns, right->device_ns);
	return order ?: strcmp(left->path, right->path);
}

static void put_in_order(struct file_cost *file)
{
	g_ptr_array_sort(file->lines, compare_lines);
	for (guint i = 0; i < file->lines->len; i++) {
		struct line_draft *line = file->lines->pdata[i];

		g_array_sort(line->calls, compare_calls);
		for (guint c = 0; c < line->calls->len; c++)
			g_ptr_array_add(
				line->cost.calls,
				(void *)g_array_index(line->calls, struct call_cost, c).call);
	}
}

struct line_costs *line_costs_create(const struct model *model)
{
	struct line_costs *costs = g_new(struct line_costs, 1);
	const GPtrArray *entries = model_entries(model);

	costs->by_path = g_hash_table_new(NULL, NULL);
	costs->files = g_ptr_array_new_with_free_func(file_destroy);
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		for (size_t level = 0; !entry_is_range(entry) && level < entry->chain->length;
		     level++) {
			const struct site *site = entry->chain->sites[level];

			if (site->path && site->line)
				charge(file_for(model, costs, site->file, site->path), site, entry,
				       level == 0);
		}
	}
	charge_device_lines(model, costs);
	g_ptr_array_sort(costs->files, compare_files);
	for (guint i = 0; i < costs->files->len; i++)
		put_in_order(costs->files->pdata[i]);
	return costs;
}

void line_costs_destroy(struct line_costs *costs)
{
	if (!costs)
		return;
	g_ptr_array_unref(costs->files);
	g_hash_table_unref(costs->by_path);
	g_free(costs);
}

void line_costs_add_bytes(struct line_costs *costs, const struct model *model,
			  const struct site *site, int64_t bytes)
{
	if (!site->path || !site->line)
		return;

	struct file_draft *file = file_for(model, costs, site->file, site->path);
	struct line_cost *line = &line_for(file, site->line)->cost;
	amount_add(&file->cost.peak_bytes, bytes);
	amount_add(&line->peak_bytes, bytes);
	if (line->calls->len == 0) {
		g_ptr_array_add(line->calls, (void *)site->call);
		g_ptr_array_sort(file->cost.lines, compare_lines);
	}
}

const struct file_cost *line_costs_find_file(const struct line_costs *costs, const char *path)
{
	for (guint i = 0; i < costs->files->len; i++) {
		const struct file_cost *file = costs->files->pdata[i];

		if (g_strcmp0(file->path, path) == 0)
			return file;
	}
	return NULL;
}

const struct line_cost *file_cost_find_line(const struct file_cost *file, uint32_t line)
{
	return g_hash_table_lookup(((const struct file_draft *)file)->by_line,
				   GUINT_TO_POINTER(line));
}
