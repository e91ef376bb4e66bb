#include "attrib/views/explain/explanation.h"

#include <jansson.h>

static json_t *text_or_null(const char *text)
{
	if (!text)
		return json_null();
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	return json_string(valid);
}

static json_t *texts(char *const *items, size_t count)
{
	json_t *array = json_array();
	for (size_t i = 0; i < count; i++)
		json_array_append_new(array, text_or_null(items[i]));
	return array;
}

static json_t *inference(const struct explanation *explanation)
{
	if (!explanation->is_known)
		return json_null();
	const struct kernel_lore *lore = &explanation->lore;
	g_auto(GStrv) calls = g_strsplit(lore->calls ? lore->calls : "", "\n", -1);
	return json_pack("{ss so}", "does", lore->does, "calls",
			 texts(calls, g_strv_length(calls)));
}

static json_t *site_object(const struct row *row)
{
	const struct site *site = row->values[0]->site;
	return json_pack("{so so so so sb sI sI}", "file", text_or_null(site->path), "line",
			 site->line ? json_integer(site->line) : json_null(), "function",
			 text_or_null(site->function), "call", text_or_null(site->call),
			 "approximate", row->doubt != DOUBT_NONE, "launches",
			 (json_int_t)row->metrics.launches, "kernel_ns",
			 (json_int_t)row->metrics.kernel_ns);
}

static json_t *kernel_object(const struct model *model, const struct row *row)
{
	AUTO(table) *table = row_break_down(model, row, KEY_LIST(BY_SITE));
	json_t *sites = json_array();
	for (size_t i = 0; i < table->count; i++)
		json_array_append_new(sites, site_object(table->rows[i]));
	uint32_t kernel = row->values[0]->example->summary->key.kernel;
	return json_pack("{so so so}", "name", text_or_null(row->values[0]->label), "symbol",
			 text_or_null(profile_kernel(model_profile(model), kernel)->symbol),
			 "sites", sites);
}

static json_t *kernels(const struct explanation *explanation)
{
	if (!explanation->kernels)
		return json_null();
	json_t *array = json_array();
	for (size_t i = 0; i < explanation->kernels->count; i++)
		json_array_append_new(
			array, kernel_object(explanation->model, explanation->kernels->rows[i]));
	return array;
}

void explanation_print_json(FILE *out, const struct explanation *explanation)
{
	const struct kernel_traits *traits = &explanation->traits;
	json_auto_t *root = json_pack("{si}", "schema", 1);
	json_object_set_new(root, "name", text_or_null(explanation->short_name));
	json_object_set_new(root, "demangled", text_or_null(explanation->demangled));
	json_object_set_new(root, "library", text_or_null(explanation->lore.library));
	json_object_set_new(root, "functors",
			    texts((char **)traits->functors->pdata, traits->functors->len));
	json_object_set_new(root, "operations",
			    texts((char **)traits->operations->pdata, traits->operations->len));
	json_object_set_new(root, "element", text_or_null(traits->element));
	json_object_set_new(root, "inferred", inference(explanation));
	json_object_set_new(root, "kernels", kernels(explanation));
	json_dumpf(root, out, JSON_INDENT(2) | JSON_ENSURE_ASCII);
	fputc('\n', out);
}
