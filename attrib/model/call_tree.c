#include "attrib/model/call_tree.h"

#include "attrib/util/order.h"

struct edge {
	const struct call_node *parent;
	const void *value; /* a key_value, or a function's name */
};

static guint edge_hash(const void *pointer)
{
	const struct edge *edge = pointer;

	return edge->parent->id * 1000003U + g_direct_hash(edge->value);
}

static gboolean edge_equal(const void *a, const void *b)
{
	const struct edge *left = a;
	const struct edge *right = b;

	return left->parent == right->parent && left->value == right->value;
}

static struct call_node *node_create(struct call_tree *tree, struct call_node *parent)
{
	struct call_node *node = g_new(struct call_node, 1);

	*node = (struct call_node){
		.parent = parent,
		.children = g_ptr_array_new(),
		.entries = g_ptr_array_new(),
		.id = tree->nodes->len,
		.depth = parent ? parent->depth + 1 : 0,
	};
	g_ptr_array_add(tree->nodes, node);
	if (parent)
		g_ptr_array_add(parent->children, node);
	return node;
}

static void node_destroy(void *pointer)
{
	struct call_node *node = pointer;

	g_ptr_array_unref(node->children);
	g_ptr_array_unref(node->entries);
	g_free(node);
}

static struct call_node *child_for(struct call_tree *tree, GHashTable *edges,
				   struct call_node *parent, const void *value)
{
	struct edge edge = {parent, value};
	struct call_node *child = g_hash_table_lookup(edges, &edge);

	if (!child) {
		child = node_create(tree, parent);
		g_hash_table_insert(edges, g_memdup2(&edge, sizeof(edge)), child);
	}
	return child;
}

static int compare_totals(const void *a, const void *b)
{
	const struct metrics *left = &(*(struct call_node *const *)a)->total;
	const struct metrics *right = &(*(struct call_node *const *)b)->total;

	if (left->gpu_ns != right->gpu_ns)
		return left->gpu_ns < right->gpu_ns ? 1 : -1;
	return FALLING(left->host_ns, right->host_ns);
}

/* Children have higher ids, so one backward sweep finishes each before its parent. */
static void add_up(struct call_tree *tree)
{
	for (guint id = tree->nodes->len; id-- > 0;) {
		struct call_node *node = tree->nodes->pdata[id];

		metrics_add(&node->total, &node->self);
		g_ptr_array_sort(node->children, compare_totals);
		if (node->parent)
			metrics_add(&node->parent->total, &node->total);
	}
}

static struct call_tree *tree_create(void)
{
	struct call_tree *tree = g_new(struct call_tree, 1);

	tree->nodes = g_ptr_array_new_with_free_func(node_destroy);
	tree->root = node_create(tree, NULL);
	return tree;
}

static void add_entry(struct call_node *node, const struct entry *entry)
{
	g_ptr_array_add(node->entries, (void *)entry);
	metrics_add_entry(&node->self, entry);
}

static struct call_tree *build_tree(const struct model *model, const GPtrArray *entries,
				    enum tree_direction direction, size_t max_levels)
{
	struct call_tree *tree = tree_create();
	g_autoptr(GHashTable) edges = g_hash_table_new_full(edge_hash, edge_equal, g_free, NULL);

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];
		const struct site_chain *chain = entry->chain;
		struct call_node *node = tree->root;

		if (entry_is_range(entry))
			continue;
		for (size_t level = 0; level < MIN(chain->length, max_levels); level++) {
			size_t at = direction == TREE_BOTTOM_UP ? level : chain->length - 1 - level;
			const struct key_value *value = site_value(model, chain->sites[at]);

			node = child_for(tree, edges, node, value);
			node->site = value->site;
		}
		add_entry(node, entry);
	}
	add_up(tree);
	return tree;
}

struct call_tree *call_tree_create(const struct model *model, const GPtrArray *entries,
				   enum tree_direction direction)
{
	return build_tree(model, entries, direction, SIZE_MAX);
}

struct call_tree *call_tree_create_near_sites(const struct model *model, const GPtrArray *entries,
					      size_t levels)
{
	return build_tree(model, entries, TREE_BOTTOM_UP, levels);
}

struct call_tree *call_tree_create_of_functions(const GPtrArray *entries, path_finder find_path,
						void *context)
{
	struct call_tree *tree = tree_create();
	g_autoptr(GHashTable) edges = g_hash_table_new_full(edge_hash, edge_equal, g_free, NULL);
	g_autoptr(GPtrArray) path = g_ptr_array_new();

	for (guint i = 0; i < entries->len; i++) {
		struct call_node *node = tree->root;

		g_ptr_array_set_size(path, 0);
		find_path(context, entries->pdata[i], path);
		for (guint level = 0; level < path->len; level++) {
			node = child_for(tree, edges, node, path->pdata[level]);
			node->function = path->pdata[level];
		}
		add_entry(node, entries->pdata[i]);
	}
	add_up(tree);
	return tree;
}

void call_tree_destroy(struct call_tree *tree)
{
	if (!tree)
		return;
	g_ptr_array_unref(tree->nodes);
	g_free(tree);
}

GPtrArray *call_node_entries(const struct call_node *node)
{
	GPtrArray *entries = g_ptr_array_new();
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	g_ptr_array_add(pending, (void *)node);
	for (guint i = 0; i < pending->len; i++) {
		const struct call_node *next = pending->pdata[i];

		g_ptr_array_extend(entries, next->entries, NULL, NULL);
		g_ptr_array_extend(pending, next->children, NULL, NULL);
	}
	return entries;
}
