/* The flame graph: the top-down call tree, below a row for the outermost functions.
 *
 * Each box is [parent, name, total_ns, self_ns]. A parent comes before its children, and box 0 is
 * the whole. The name is a place, or the text of a box that is no line. */
#include "attrib/views/html/page_flame.h"
#include "attrib/model/call_tree.h"
#include "attrib/util/order.h"

/* Beyond this the cheapest boxes are left out; their time stays in their parents'. */
#define MAX_BOXES 30000

static uint32_t append_box(json_t *boxes, uint32_t parent, json_t *name, int64_t total_ns,
			   int64_t self_ns)
{
	json_array_append_new(boxes, json_pack("[Iooo]", (json_int_t)parent, name,
					       page_amount(total_ns), page_amount(self_ns)));
	return json_array_size(boxes) - 1;
}

/* A parent costs at least what its child does and has a lower id, so it sorts first. */
static int compare_nodes(const void *a, const void *b)
{
	const struct call_node *left = *(struct call_node *const *)a;
	const struct call_node *right = *(struct call_node *const *)b;

	if (left->total.gpu_ns != right->total.gpu_ns)
		return left->total.gpu_ns < right->total.gpu_ns ? 1 : -1;
	return RISING(left->id, right->id);
}

static GPtrArray *nodes_by_cost(const struct call_tree *tree)
{
	GPtrArray *nodes = g_ptr_array_new();

	for (guint id = 1; id < tree->nodes->len; id++) {
		struct call_node *node = tree->nodes->pdata[id];

		if (node->total.gpu_ns > 0)
			g_ptr_array_add(nodes, node);
	}
	g_ptr_array_sort(nodes, compare_nodes);
	return nodes;
}

static const char *outer_name(const struct call_node *node)
{
	return node->site->function ?: node->site->label;
}

struct outer_function {
	int64_t gpu_ns;
	uint32_t box; /* 0 until it is added */
};

static GHashTable *outer_functions(const struct call_node *root)
{
	GHashTable *functions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

	for (guint i = 0; i < root->children->len; i++) {
		const struct call_node *node = root->children->pdata[i];
		struct outer_function *function = g_hash_table_lookup(functions, outer_name(node));

		if (!function) {
			function = g_new0(struct outer_function, 1);
			g_hash_table_insert(functions, (void *)outer_name(node), function);
		}
		function->gpu_ns += node->total.gpu_ns;
	}
	return functions;
}

static uint32_t outer_box(json_t *boxes, GHashTable *functions, const char *name)
{
	struct outer_function *function = g_hash_table_lookup(functions, name);

	if (!function->box)
		function->box = append_box(boxes, 0, page_text(name), function->gpu_ns, 0);
	return function->box;
}

void page_add_flame(struct page_data *page)
{
	AUTO(call_tree) *tree =
		call_tree_create(page->model, model_entries(page->model), TREE_TOP_DOWN);
	g_autoptr(GPtrArray) nodes = nodes_by_cost(tree);
	g_autoptr(GHashTable) functions = outer_functions(tree->root);
	g_autofree uint32_t *box_of = g_new0(uint32_t, tree->nodes->len);
	json_t *flame = page_put_object(page->document, "flame");
	json_t *boxes = page_put_array(flame, "boxes");
	guint kept = MIN(nodes->len, MAX_BOXES);

	append_box(boxes, 0, page_text("all GPU time"), tree->root->total.gpu_ns, 0);
	for (guint i = 0; i < kept; i++) {
		const struct call_node *node = nodes->pdata[i];
		uint32_t parent = node->parent == tree->root
					  ? outer_box(boxes, functions, outer_name(node))
					  : box_of[node->parent->id];

		box_of[node->id] =
			append_box(boxes, parent, json_integer(page_place(page, node->site)),
				   node->total.gpu_ns, node->self.gpu_ns);
	}
	json_put_number(flame, "left_out", nodes->len - kept);
}
