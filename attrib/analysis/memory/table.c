#include "attrib/analysis/memory/table.h"

#include "attrib/util/order.h"

const char *const memory_key_names[] = {"site",   "caller", "function", "file",
					"module", "kind",   NULL};

struct row_draft {
	struct memory_row row;
	double lifetimes_ns;
};

static struct memory_row row_of_site(const struct model *model, const struct site *site)
{
	return (struct memory_row){site_value(model, site), site->label, .site = site};
}

static struct memory_row row_of_text(const char *text, const char *if_none)
{
	text = g_intern_string(text ?: if_none);
	return (struct memory_row){.identity = text, .label = text};
}

static struct memory_row empty_row(const struct model *model, const struct owner *owner,
				   enum memory_key key)
{
	const struct site *site = owner->chain->sites[0];

	if (owner->is_small)
		return (struct memory_row){g_intern_static_string(SMALL_TENSORS_LABEL),
					   SMALL_TENSORS_LABEL, .is_small = true};
	switch (key) {
	case MEMORY_BY_CALLER:
		return row_of_site(model, owner->chain->sites[owner->chain->length > 1]);
	case MEMORY_BY_FUNCTION:
		return row_of_text(site->function, "(unknown)");
	case MEMORY_BY_FILE:
		return row_of_text(site->path ? site_file_label(model_resolver(model), site->file)
					      : NULL,
				   "(no source file)");
	case MEMORY_BY_MODULE:
		return row_of_text(owner->module, "(no module)");
	case MEMORY_BY_KIND:
		return row_of_text(block_kind_names[owner->kind], NULL);
	default:
		return row_of_site(model, site);
	}
}

const void *memory_row_identity(const struct memory_book *book, const struct owner *owner,
				enum memory_key key)
{
	return empty_row(book->model, owner, key).identity;
}

static void add_to_row(struct row_draft *draft, const struct owner *owner, const struct held *held)
{
	struct memory_row *row = &draft->row;

	amount_add(&row->bytes, held->bytes);
	amount_add(&row->blocks, held->blocks);
	amount_add(&row->kind_bytes[owner->kind], held->bytes);
	row->pool = row->pool ?: owner->pool;
	row->is_approximate |= doubt_is_approximate(owner->chain->sites[0]->doubt);
	draft->lifetimes_ns += held->lifetime_ns;
	row->lifetime_ns = (int64_t)CLAMP(draft->lifetimes_ns / (double)MAX(row->blocks, 1), 0,
					  (double)PROFILE_MAX_AMOUNT);
}

static int compare_rows(const void *left, const void *right)
{
	const struct memory_row *a = *(struct memory_row *const *)left;
	const struct memory_row *b = *(struct memory_row *const *)right;

	return FALLING(a->bytes, b->bytes);
}

void memory_rows_sort(GPtrArray *rows)
{
	g_ptr_array_sort(rows, compare_rows);
}

static void add_rows(struct memory_table *table, const struct memory_book *book,
		     const struct memory_state *state)
{
	g_autoptr(GHashTable) by_identity = g_hash_table_new(NULL, NULL);
	struct row_draft sum = {0};

	for (uint32_t id = 1; id <= profile_count(book->profile, TABLE_MEMORY_ORIGINS); id++) {
		const struct held *held = &state->by_origin[id];

		if (held->bytes <= 0 ||
		    profile_memory_origin(book->profile, id)->holder != HOLDER_PROGRAM)
			continue;

		const struct owner *owner = memory_book_owner(book, id);
		amount_add(&table->kind_bytes[owner->kind], held->bytes);
		if (!owner->is_kept)
			continue;

		struct memory_row empty = empty_row(book->model, owner, table->key);
		struct row_draft *draft = g_hash_table_lookup(by_identity, empty.identity);
		if (!draft) {
			draft = g_memdup2(&(struct row_draft){.row = empty}, sizeof *draft);
			g_hash_table_insert(by_identity, (void *)empty.identity, draft);
			g_ptr_array_add(table->rows, draft);
		}
		add_to_row(draft, owner, held);
		add_to_row(&sum, owner, held);
	}
	table->sum = sum.row;
	memory_rows_sort(table->rows);
}

static struct use_account account_of_state(const struct profile *profile,
					   const struct memory_state *state)
{
	struct holder_sums sums = {0};

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_MEMORY_ORIGINS); id++)
		holder_sums_add(&sums, profile_memory_origin(profile, id),
				state->by_origin[id].bytes);
	return account_of(&sums);
}

struct memory_table *memory_table_create(const struct memory_book *book,
					 const struct memory_state *state, enum memory_key key)
{
	struct memory_table *table = g_new(struct memory_table, 1);

	*table = (struct memory_table){state->space, state->time_ns, key,
				       .rows = g_ptr_array_new_with_free_func(g_free)};
	add_rows(table, book, state);
	table->account = account_of_state(book->profile, state);
	table->was_paused = model_was_paused(book->model);
	return table;
}

struct memory_table *memory_table_of(const struct memory_book *book, uint32_t space,
				     enum memory_moment moment, enum memory_key key)
{
	AUTO(memory_state) *state = memory_state_of(book->profile, space, moment);

	return memory_table_create(book, state, key);
}

void memory_table_destroy(struct memory_table *table)
{
	if (!table)
		return;
	g_ptr_array_unref(table->rows);
	g_free(table);
}

bool memory_table_has_model(const struct memory_table *table)
{
	for (int kind = 0; kind <= KIND_ACTIVATIONS; kind++)
		if (table->kind_bytes[kind])
			return true;
	return false;
}

enum block_kind memory_row_kind(const struct memory_row *row)
{
	enum block_kind most = KIND_OTHER;

	for (int kind = 0; kind < KIND_COUNT; kind++)
		if (row->kind_bytes[kind] > row->kind_bytes[most])
			most = kind;
	return most;
}
