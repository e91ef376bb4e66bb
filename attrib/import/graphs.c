#include "attrib/import/graphs.h"

#include "attrib/import/graphs_private.h"
#include "attrib/util/order.h"

/* A destroyed graph's operations may still come, so this many of such graphs' nodes are kept. */
#define MAX_DESTROYED_NODES (128 << 10)

#define MAX_DEPENDENCIES 4096 /* of one node; each of its runs looks at all */
/* Other threads' graphs may lie between those that one instantiation made. */
#define MAX_GRAPHS_BETWEEN 256

static void graph_free(void *pointer)
{
	struct graph *graph = pointer;

	g_ptr_array_unref(graph->nodes);
	g_ptr_array_unref(graph->nested);
	g_clear_pointer(&graph->clones, g_hash_table_unref);
	g_array_unref(graph->launched);
	g_array_unref(graph->running);
	g_free(graph);
}

/* A node's number is its graph's above a small index. */
static guint node_hash(const void *id)
{
	return (*(const uint64_t *)id * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
}

struct graphs *graphs_create(struct definitions *definitions)
{
	struct graphs graphs = {
		.definitions = definitions,
		.first_unload_ns = INT64_MAX,
		.graphs = g_hash_table_new_full(NULL, NULL, NULL, graph_free),
		.nodes = g_hash_table_new_full(node_hash, g_int64_equal, NULL, node_free),
	};
	return g_memdup2(&graphs, sizeof graphs);
}

void graphs_destroy(struct graphs *graphs)
{
	if (!graphs)
		return;
	g_hash_table_unref(graphs->graphs);
	g_hash_table_unref(graphs->nodes);
	g_free(graphs);
}

struct graph *graphs_ensure_graph(struct graphs *graphs, uint32_t id)
{
	struct graph *graph = find_graph(graphs, id);

	if (!graph) {
		graph = g_new(struct graph, 1);
		*graph = (struct graph){
			.id = id,
			.link.data = graph,
			.nodes = g_ptr_array_new(),
			.nested = g_ptr_array_new(),
			.launched = g_array_new(false, false, sizeof(struct timed_launch)),
			.running = g_array_new(false, false, sizeof(struct timed_launch)),
		};
		g_queue_push_tail_link(&graphs->live, &graph->link);
		g_hash_table_insert(graphs->graphs, GUINT_TO_POINTER(id), graph);
	}
	return graph;
}

struct node *graphs_node(const struct graphs *graphs, uint64_t id)
{
	return g_hash_table_lookup(graphs->nodes, &id);
}

static struct node *ensure_node(struct graphs *graphs, uint64_t id, uint32_t graph)
{
	struct node *node = graphs_node(graphs, id);

	if (!node) {
		node = g_new0(struct node, 1);
		node->id = id;
		g_hash_table_insert(graphs->nodes, &node->id, node);
		g_ptr_array_add(graphs_ensure_graph(graphs, graph)->nodes, node);
	}
	return node;
}

static struct node_origin origin_in(struct graphs *graphs, const struct spool_node *record)
{
	return (struct node_origin){
		.api = definitions_api(graphs->definitions, record->api)->name,
		.stack = definitions_row(graphs->definitions, SPOOL_STACK, record->stack),
		.kernel = definitions_row(graphs->definitions, SPOOL_KERNEL, record->kernel),
		.product = definitions_row(graphs->definitions, SPOOL_PRODUCT, record->product),
		.type = record->node_type <= SPOOL_NODE_CONDITIONAL ? record->node_type : 0,
	};
}

void graphs_clone_node(struct graphs *graphs, const struct spool_node_cloned *record)
{
	struct node *node = ensure_node(graphs, record->node, record->graph);
	const struct node *original = graphs_node(graphs, record->original);

	node->original = record->original;
	if (original)
		node->origin = original->origin;
	else
		node->origin.stack = 0;
	graphs_ensure_graph(graphs, record->graph)->correlation = record->correlation;
}

void graphs_add_edge(struct graphs *graphs, const struct spool_edge *record)
{
	struct node *node = graphs_node(graphs, record->node);

	if (!node)
		return;
	if (!node->dependencies)
		node->dependencies = g_array_new(false, false, sizeof record->dependency);
	if (node->dependencies->len < MAX_DEPENDENCIES)
		g_array_append_val(node->dependencies, record->dependency);
}

static struct node *clone_within(struct graph *executable, uint64_t original)
{
	if (!executable->clones) {
		executable->clones = g_hash_table_new(NULL, NULL);
		GPtrArray *lists[] = {executable->nested, executable->nodes};
		for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
			for (unsigned i = 0; i < lists[list]->len; i++) {
				struct node *node = lists[list]->pdata[i];
				g_hash_table_insert(executable->clones,
						    GSIZE_TO_POINTER(node->original), node);
			}
	}
	return g_hash_table_lookup(executable->clones, GSIZE_TO_POINTER(original));
}

/* New arguments leave a node with the line that added it. Another kernel makes it the updating
 * line's, since the first line never launched that kernel. */
void graphs_update_node(struct graphs *graphs, const struct spool_node *record)
{
	struct graph *graph = find_graph(graphs, record->graph);
	struct node *node = graph ? clone_within(graph, record->node) : NULL;
	struct node_origin origin = origin_in(graphs, record);

	if (!node)
		node = graphs_node(graphs, record->node);
	if (!node || !origin.kernel || origin.kernel == node->origin.kernel)
		return;
	origin.type = SPOOL_NODE_KERNEL;
	node_change_origin(node, &origin, record->time_ns,
			   graph ? graph->nodes->len + graph->nested->len : SIZE_MAX);
}

void graphs_add_host_node(struct graphs *graphs, const struct spool_host_node *record)
{
	struct graph *executable = find_graph(graphs, record->graph);
	const struct node *host = graphs_node(graphs, record->node);
	struct node *follower = executable ? clone_within(executable, record->follower) : NULL;

	if (host && executable && !record->follower)
		executable->last_host = host->origin;
	else if (host && follower && !follower->held_by)
		follower->held_by = g_memdup2(&host->origin, sizeof host->origin);
}

const struct node_origin *graphs_host_before(const struct graphs *graphs, uint64_t node)
{
	const struct node *follower = graphs_node(graphs, node);

	return follower ? follower->held_by : NULL;
}

const struct node_origin *graphs_last_host(const struct graphs *graphs, uint32_t graph)
{
	const struct graph *executable = find_graph(graphs, graph);

	return executable && executable->last_host.api ? &executable->last_host : NULL;
}

static void unlist(struct graphs *graphs, struct graph *graph)
{
	g_queue_unlink(graph->destroyed_weight ? &graphs->destroyed : &graphs->live, &graph->link);
	graphs->destroyed_nodes -= graph->destroyed_weight;
	g_hash_table_remove(graphs->graphs, GUINT_TO_POINTER(graph->id));
}

static int by_graph_number(const void *a, const void *b)
{
	uint32_t one = (*(struct graph *const *)a)->id, other = (*(struct graph *const *)b)->id;

	return RISING(one, other);
}

/* Moves the nodes of the graphs that one call cloned into `whole`, in the order of their creation.
 */
static void absorb_clones(struct graphs *graphs, struct graph *whole, uint32_t correlation)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();
	unsigned others = 0;

	for (GList *link = graphs->live.tail; link && correlation && others < MAX_GRAPHS_BETWEEN;
	     link = link->prev) {
		struct graph *graph = link->data;
		if (graph != whole && graph->correlation == correlation)
			g_ptr_array_add(parts, graph);
		else
			others++;
	}
	g_ptr_array_sort(parts, by_graph_number);
	for (unsigned i = 0; i < parts->len; i++) {
		struct graph *part = parts->pdata[i];
		g_ptr_array_extend(whole->nested, part->nodes, NULL, NULL);
		g_ptr_array_extend(whole->nested, part->nested, NULL, NULL);
		unlist(graphs, part);
	}
	g_clear_pointer(&whole->clones, g_hash_table_unref);
}

void graphs_create_node(struct graphs *graphs, const struct spool_node *record)
{
	struct node *node = ensure_node(graphs, record->node, record->graph);
	bool is_implicit = record->head.flags & SPOOL_NODE_IMPLICIT;

	if (!node->original) {
		node->origin = origin_in(graphs, record);
		if (is_implicit) {
			node->origin.stack = 0;
			graphs_ensure_graph(graphs, record->graph)->correlation =
				record->correlation;
		}
	}
	if (record->node_type == SPOOL_NODE_CHILD_GRAPH && !is_implicit)
		absorb_clones(graphs, graphs_ensure_graph(graphs, record->graph),
			      record->correlation);
}

/* The driver adds nodes of its own to an executable. They are no clones, and run nothing. */
static void drop_helpers(struct graphs *graphs, GPtrArray *nodes)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < nodes->len; i++) {
		struct node *node = nodes->pdata[i];
		if (node->original)
			nodes->pdata[kept++] = node;
		else
			g_hash_table_remove(graphs->nodes, &node->id);
	}
	g_ptr_array_set_size(nodes, (int)kept);
}

static bool has_conditional(const GPtrArray *nodes)
{
	for (unsigned i = 0; i < nodes->len; i++)
		if (((struct node *)nodes->pdata[i])->origin.type == SPOOL_NODE_CONDITIONAL)
			return true;
	return false;
}

void graphs_instantiate(struct graphs *graphs, const struct spool_graph *record)
{
	struct graph *executable = graphs_ensure_graph(graphs, record->graph);

	absorb_clones(graphs, executable, record->correlation);
	drop_helpers(graphs, executable->nodes);
	drop_helpers(graphs, executable->nested);
	executable->source = record->source;
	executable->has_conditional =
		has_conditional(executable->nodes) || has_conditional(executable->nested);
	for (unsigned i = 0; i < executable->nodes->len; i++)
		executable->first_nested_id =
			MAX(executable->first_nested_id,
			    ((struct node *)executable->nodes->pdata[i])->id + 1);
}

/* `sources` is NULL, or of another length, where nothing says how the nodes pair up. */
static void take_origins(const GPtrArray *nodes, const GPtrArray *sources, int64_t time_ns)
{
	for (unsigned i = 0; i < nodes->len; i++) {
		struct node *node = nodes->pdata[i];
		struct node_origin origin = {.type = node->origin.type};
		if (sources && sources->len == nodes->len)
			origin = ((struct node *)sources->pdata[i])->origin;
		node_change_origin(node, &origin, time_ns, nodes->len);
	}
}

/* An update from the graph that it was made of: each node goes back to its own original. */
static void refresh_origins(const struct graphs *graphs, const GPtrArray *nodes, int64_t time_ns)
{
	for (unsigned i = 0; i < nodes->len; i++) {
		struct node *node = nodes->pdata[i];
		const struct node *original = graphs_node(graphs, node->original);
		struct node_origin origin = original ? original->origin : (struct node_origin){0};
		node_change_origin(node, &origin, time_ns, nodes->len);
	}
}

void graphs_update_graph(struct graphs *graphs, const struct spool_graph *record)
{
	const struct graph *executable = find_graph(graphs, record->graph);
	const struct graph *source = find_graph(graphs, record->source);

	if (!executable)
		return;
	take_origins(executable->nodes, source ? source->nodes : NULL, record->time_ns);
	if (record->source == executable->source)
		refresh_origins(graphs, executable->nested, record->time_ns);
	else
		take_origins(executable->nested, source ? source->nested : NULL, record->time_ns);
}

/* A node takes about as much memory as four of its versions. */
static size_t weight_of_nodes(const GPtrArray *nodes)
{
	size_t versions = 0;

	for (unsigned i = 0; i < nodes->len; i++)
		versions += node_version_count(nodes->pdata[i]);
	return nodes->len + versions / 4;
}

static size_t weight(const struct graph *graph)
{
	return 4 + weight_of_nodes(graph->nodes) + weight_of_nodes(graph->nested) +
	       graph->launched->len + graph->running->len;
}

static void forget_graph(struct graphs *graphs, struct graph *graph)
{
	GPtrArray *lists[] = {graph->nested, graph->nodes};

	for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
		for (unsigned i = 0; i < lists[list]->len; i++)
			g_hash_table_remove(graphs->nodes,
					    &((struct node *)lists[list]->pdata[i])->id);
	unlist(graphs, graph);
}

void graphs_destroy_graph(struct graphs *graphs, const struct spool_graph *record)
{
	struct graph *graph = find_graph(graphs, record->graph);

	/* One that is cloned and destroyed within a call has been flattened into an executable. */
	if (!graph || graph->destroyed_weight ||
	    (record->correlation && graph->correlation == record->correlation))
		return;
	while (graphs->destroyed_nodes > MAX_DESTROYED_NODES)
		forget_graph(graphs, graphs->destroyed.head->data);
	g_queue_unlink(&graphs->live, &graph->link);
	g_queue_push_tail_link(&graphs->destroyed, &graph->link);
	graph->destroyed_weight = weight(graph);
	graphs->destroyed_nodes += graph->destroyed_weight;
}

void graphs_note_unload(struct graphs *graphs, const struct spool_first_unload *record)
{
	graphs->first_unload_ns = record->time_ns;
}
