#include "attrib/model/key_values.h"

#include <string.h>

#include "attrib/util/order.h"

struct key_values {
	uint32_t entry_limit;
	GHashTable *by_identity[BY_LIMIT];           /* owns the values */
	const struct key_value **by_entry[BY_LIMIT]; /* made on first use */
	GPtrArray *by_source[BY_LIMIT];
	GStringChunk *strings;
	GString *identity;
	GString *label;
};

struct key_values *key_values_create(uint32_t entry_limit)
{
	struct key_values *values = g_new0(struct key_values, 1);

	values->entry_limit = entry_limit;
	for (size_t key = 0; key < BY_LIMIT; key++) {
		values->by_identity[key] =
			g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
		values->by_source[key] = g_ptr_array_new();
	}
	values->strings = g_string_chunk_new(4096);
	values->identity = g_string_new(NULL);
	values->label = g_string_new(NULL);
	return values;
}

void key_values_destroy(struct key_values *values)
{
	if (!values)
		return;
	for (size_t key = 0; key < BY_LIMIT; key++) {
		g_hash_table_unref(values->by_identity[key]);
		g_free(values->by_entry[key]);
		g_ptr_array_unref(values->by_source[key]);
	}
	g_string_chunk_free(values->strings);
	g_string_free(values->identity, true);
	g_string_free(values->label, true);
	g_free(values);
}

struct key_draft key_values_begin(struct key_values *values, enum group_key key,
				  const struct entry *example)
{
	return (struct key_draft){
		.value = {.key = key, .example = example},
		.identity = g_string_truncate(values->identity, 0),
		.label = g_string_truncate(values->label, 0),
	};
}

const struct key_value *key_values_finish(struct key_values *values, struct key_draft *draft)
{
	GHashTable *known = values->by_identity[draft->value.key];
	GString *identity = draft->identity;

	if (draft->value.is_none)
		g_string_truncate(identity, 0);
	else if (identity->len == 0)
		g_string_printf(identity, "=%s", draft->label->str);

	struct key_value *value = g_hash_table_lookup(known, identity->str);
	if (value) {
		if (!value->example)
			value->example = draft->value.example;
		return value;
	}
	value = g_memdup2(&draft->value, sizeof(*value));
	value->id = g_hash_table_size(known);
	value->label = g_string_chunk_insert(values->strings, draft->label->str);
	if (draft->label_is_text && !value->is_none)
		value->text = value->label;
	g_hash_table_insert(known, g_string_chunk_insert(values->strings, identity->str), value);
	return value;
}

const struct key_value **key_values_entry_slot(struct key_values *values, enum group_key key,
					       const struct entry *entry)
{
	if (!values->by_entry[key])
		values->by_entry[key] = g_new0(const struct key_value *, values->entry_limit);
	return &values->by_entry[key][entry->index];
}

const struct key_value **key_values_source_slot(struct key_values *values, enum group_key key,
						uint32_t id)
{
	GPtrArray *slots = values->by_source[key];

	if (id >= slots->len)
		g_ptr_array_set_size(slots, (int)id + 1);
	return (const struct key_value **)&slots->pdata[id];
}

static int compare_numbers(int64_t a, int64_t b)
{
	return RISING(a, b);
}

static int compare_sites(const struct site *a, const struct site *b)
{
	int order = compare_numbers(!a->path, !b->path);

	order = order ?: g_strcmp0(a->path ? a->path : a->label, b->path ? b->path : b->label);
	order = order ?: compare_numbers(a->line, b->line);
	order = order ?: compare_numbers(a->last_line, b->last_line);
	order = order ?: g_strcmp0(a->call, b->call);
	return order ?: compare_numbers(a->ordinal, b->ordinal);
}

int key_value_compare(const struct key_value *a, const struct key_value *b)
{
	int order = compare_numbers(a->is_none, b->is_none);

	if (a == b)
		return 0;
	if (!order && a->site && b->site)
		order = compare_sites(a->site, b->site);
	order = order ?: compare_numbers(a->number, b->number);
	if (!order && a->key == BY_PHASE)
		order = compare_numbers(a->example->phase_bytes, b->example->phase_bytes);
	order = order ?: strverscmp(a->label, b->label);
	return order ?: compare_numbers(a->id, b->id);
}
