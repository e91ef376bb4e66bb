#include "symbolizer/symbolizer.h"

#include "symbolizer/module.h"
#include "symbolizer/split_functions.h"
#include "symbolizer/tail_calls.h"

struct symbolizer {
	struct pool *pool;
	struct debug_search *search;
	GPtrArray *modules;
	GHashTable *modules_by_identity; /* "BUILD_ID PATH" -> module */
	GHashTable *neighbours;
	GArray *stack; /* the last result */
};

struct neighbours {
	struct symbolizer_address callee;
	struct symbolizer_address caller;
	struct stack_gap gap;
};

static guint hash_neighbours(const void *key)
{
	const struct neighbours *pair = key;
	return pair->callee.address * 2654435761U + pair->caller.address;
}

static gboolean equal_neighbours(const void *left, const void *right)
{
	const struct neighbours *a = left, *b = right;
	return a->callee.module == b->callee.module && a->callee.address == b->callee.address &&
	       a->caller.module == b->caller.module && a->caller.address == b->caller.address;
}

static void free_neighbours(void *data)
{
	struct neighbours *pair = data;
	g_clear_pointer(&pair->gap.frames, g_array_unref);
	g_free(pair);
}

struct symbolizer *symbolizer_create(const struct symbolizer_options *options)
{
	struct symbolizer *symbolizer = g_new(struct symbolizer, 1);
	symbolizer->pool = pool_create();
	symbolizer->search = debug_search_create(options ? options->debug_directories : NULL,
						 options && options->debuginfod);
	symbolizer->modules = g_ptr_array_new_with_free_func((GDestroyNotify)module_destroy);
	symbolizer->modules_by_identity =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	symbolizer->neighbours =
		g_hash_table_new_full(hash_neighbours, equal_neighbours, free_neighbours, NULL);
	symbolizer->stack = g_array_new(FALSE, FALSE, sizeof(struct symbolizer_frame));
	return symbolizer;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	g_array_unref(symbolizer->stack);
	g_hash_table_destroy(symbolizer->neighbours);
	g_hash_table_destroy(symbolizer->modules_by_identity);
	g_ptr_array_unref(symbolizer->modules);
	debug_search_destroy(symbolizer->search);
	pool_destroy(symbolizer->pool);
	g_free(symbolizer);
}

struct symbolizer_module *symbolizer_open(struct symbolizer *symbolizer, const char *path,
					  const char *build_id)
{
	g_autofree char *id = g_ascii_strdown(build_id ? build_id : "", -1);
	g_autofree char *identity = g_strconcat(id, " ", path, NULL);
	struct symbolizer_module *module =
		g_hash_table_lookup(symbolizer->modules_by_identity, identity);
	if (!module) {
		module = module_create(path, *id ? id : NULL, symbolizer->pool, symbolizer->search,
				       symbolizer->modules);
		g_hash_table_insert(symbolizer->modules_by_identity, g_steal_pointer(&identity),
				    module);
	}
	return module;
}

static struct stack_gap gap_between(struct symbolizer *symbolizer, struct symbolizer_address callee,
				    struct symbolizer_address caller)
{
	struct neighbours key = {.callee = callee, .caller = caller};
	struct neighbours *pair = g_hash_table_lookup(symbolizer->neighbours, &key);
	if (!pair) {
		key.gap = rebuild_gap(callee, caller);
		pair = g_memdup2(&key, sizeof key);
		g_hash_table_add(symbolizer->neighbours, pair);
	}
	return pair->gap;
}

static void append_address(GArray *stack, struct symbolizer_address address, struct stack_gap gap)
{
	if (!address.module) {
		struct symbolizer_frame frame = {.address = address.address};
		g_array_append_val(stack, frame);
		return;
	}
	if (gap.frames)
		g_array_append_vals(stack, gap.frames->data, gap.frames->len);
	size_t count;
	const struct symbolizer_frame *chain =
		symbolizer_lookup(address.module, address.address, &count);
	g_array_append_vals(stack, chain, count);
	g_array_index(stack, struct symbolizer_frame, stack->len - count).flags |= gap.caller_flags;
}

const struct symbolizer_frame *symbolizer_stack(struct symbolizer *symbolizer,
						const struct symbolizer_address *addresses,
						size_t depth, size_t *frame_count)
{
	g_array_set_size(symbolizer->stack, 0);
	for (size_t i = 0; i < depth; i++) {
		struct stack_gap gap = {0};
		if (i > 0 && addresses[i].module)
			gap = gap_between(symbolizer, addresses[i - 1], addresses[i]);
		append_address(symbolizer->stack, addresses[i], gap);
	}
	*frame_count = join_split_functions((struct symbolizer_frame *)symbolizer->stack->data,
					    symbolizer->stack->len);
	return (const struct symbolizer_frame *)symbolizer->stack->data;
}
