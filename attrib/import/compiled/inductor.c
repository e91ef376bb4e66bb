#include "attrib/import/compiled/inductor.h"

#include "attrib/import/compiled/inductor_cache.h"
#include "attrib/import/compiled/inductor_match.h"
#include "attrib/import/compiled/moved_lines.h"
#include "attrib/profile/rows.h"

struct inductor {
	int64_t run_start_ns;
	struct inductor_cache *cache;
	GHashTable *modules;       /* by path: a table of origins by line */
	GHashTable *running_files; /* those on stacks that pass through a module; interned */
};

struct inductor *inductor_create(int64_t run_start_ns)
{
	struct inductor inductor = {
		run_start_ns,
		inductor_cache_create(),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				      (GDestroyNotify)g_hash_table_unref),
		g_hash_table_new(NULL, NULL),
	};

	return g_memdup2(&inductor, sizeof inductor);
}

void inductor_destroy(struct inductor *inductor)
{
	if (!inductor)
		return;
	inductor_cache_destroy(inductor->cache);
	g_hash_table_unref(inductor->modules);
	g_hash_table_unref(inductor->running_files);
	g_free(inductor);
}

void inductor_look_again(struct inductor *inductor)
{
	inductor_cache_look_again(inductor->cache);
}

static void origin_destroy(void *origin)
{
	origin_deinit(origin);
	g_free(origin);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct fx_node *const *a = left, *const *b = right;

	return ((*a)->index > (*b)->index) - ((*a)->index < (*b)->index);
}

static struct origin *origin_of(const struct inductor_call *call, GPtrArray *nodes)
{
	struct origin origin = {.compiler = COMPILER_INDUCTOR, .name = call->name};
	g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(struct origin_stack));
	bool has_inputs = false;

	g_ptr_array_sort(nodes, compare_nodes);
	for (guint i = 0; i < nodes->len; i++)
		has_inputs |= ((struct fx_node *)nodes->pdata[i])->inputs->len > 0;
	for (guint i = 0; i < nodes->len; i++) {
		const struct fx_node *node = nodes->pdata[i];

		/* Equal constants are merged, and keep the line of the first. */
		if (!node->place || (has_inputs && !node->inputs->len))
			continue;
		if (node->place->is_stale)
			origin.flags |= FRAME_ORIGIN_STALE;
		if (node->place->frame.line)
			g_array_append_vals(stacks, &(struct origin_stack){&node->place->frame, 1},
					    1);
	}
	origin_merge(&origin, stacks);
	return g_memdup2(&origin, sizeof origin);
}

static GHashTable *read_module(struct inductor *inductor, const char *path)
{
	GHashTable *origins = g_hash_table_new_full(NULL, NULL, NULL, origin_destroy);
	int64_t saved_ns = 0;
	AUTO(fx_graph) *graph = inductor_cache_graph(inductor->cache, path, &saved_ns);
	g_autofree char *text = graph ? inductor_cache_read_text(path) : NULL;

	if (!text)
		return origins;
	if (saved_ns < inductor->run_start_ns)
		moved_lines_follow(graph, inductor->running_files);

	AUTO(inductor_code) *code = inductor_code_create(text);
	g_autoptr(GPtrArray) nodes = inductor_match(code, graph);
	for (guint i = 0; i < code->calls->len; i++) {
		const struct inductor_call *call =
			&g_array_index(code->calls, struct inductor_call, i);

		g_hash_table_insert(origins, GUINT_TO_POINTER(call->line),
				    origin_of(call, nodes->pdata[i]));
	}
	for (guint i = 0; i < code->allocations->len; i++) {
		struct inductor_allocation allocation =
			g_array_index(code->allocations, struct inductor_allocation, i);

		g_hash_table_insert(origins, GUINT_TO_POINTER(allocation.line),
				    origin_of(&g_array_index(code->calls, struct inductor_call,
							     allocation.call),
					      nodes->pdata[allocation.call]));
	}
	return origins;
}

static const char *file_of(const struct raw_frame *frame)
{
	return frame->python ? frame->python->file : NULL;
}

const struct origin *inductor_origin(struct inductor *inductor, const struct raw_stack *stack,
				     const struct raw_frame **generated)
{
	static const struct origin unknown = {COMPILER_INDUCTOR, "unknown", NULL,
					      FRAME_ORIGIN_UNKNOWN};
	const struct raw_frame *frame = stack->frames, *end = frame + stack->depth;

	while (frame < end && !(file_of(frame) && inductor_cache_is_module(file_of(frame))))
		frame++;
	if (frame == end)
		return NULL;
	*generated = frame;
	for (const struct raw_frame *outer = frame; outer < end; outer++)
		if (file_of(outer) && !inductor_cache_is_module(file_of(outer)))
			g_hash_table_add(inductor->running_files,
					 (char *)origin_intern(file_of(outer)));

	GHashTable *origins = g_hash_table_lookup(inductor->modules, file_of(frame));
	if (!origins) {
		origins = read_module(inductor, file_of(frame));
		g_hash_table_insert(inductor->modules, g_strdup(file_of(frame)), origins);
	}
	const struct origin *origin =
		g_hash_table_lookup(origins, GSIZE_TO_POINTER(frame->address));
	return origin ? origin : &unknown;
}
