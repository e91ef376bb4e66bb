#include "attrib/record/graph_node.h"

#define MAX_VERSIONS 64

struct version {
	int64_t until_ns;
	struct node_origin origin;
};

void node_free(void *pointer)
{
	struct node *node = pointer;

	if (node->history)
		g_array_unref(node->history);
	g_free(node);
}

const struct node_origin *node_origin_at(const struct node *node, int64_t instant_ns)
{
	const struct node_origin *origin = &node->origin;

	for (unsigned i = node->history ? node->history->len : 0; i-- > 0;) {
		const struct version *version = &g_array_index(node->history, struct version, i);
		if (version->until_ns <= instant_ns)
			break;
		origin = &version->origin;
	}
	return origin;
}

void node_change_origin(struct node *node, const struct node_origin *origin, int64_t time_ns)
{
	if (node->origin.stack == origin->stack && node->origin.kernel == origin->kernel)
		return;
	if (!node->history)
		node->history = g_array_new(false, false, sizeof(struct version));
	g_array_append_vals(node->history, &(struct version){time_ns, node->origin}, 1);
	node->origin = *origin;
	if (node->history->len > MAX_VERSIONS) {
		/* What lies further back is then unknown, and not wrong. */
		g_array_remove_index(node->history, 0);
		g_array_index(node->history, struct version, 0).origin.stack = 0;
	}
}
