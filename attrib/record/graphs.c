#include "attrib/record/graphs.h"

/* A destroyed graph's operations may still come, so this many of such graphs' nodes are kept. */
#define MAX_DESTROYED_NODES (128 << 10)
#define MAX_SIGHTINGS (512 << 10)
#define MAX_VERSIONS 64
#define MAX_LAUNCHES 4096
/* Other threads' graphs may lie between those that one instantiation made. */
#define MAX_GRAPHS_BETWEEN 256

struct version {
	int64_t until_ns;
	struct node_origin origin;
};

struct node {
	uint64_t id;
	uint64_t original; /* that it was cloned from */
	struct node_origin origin;
	GArray *history; /* struct version, oldest first; NULL until an update */
};

/* A node that operations name. */
struct sighting {
	uint64_t node;
	uint32_t graph;
	uint32_t kernel; /* the spool's id */
	enum spool_node_type type;
	uint64_t stands_for; /* a nested node, or 0 */
};

struct timed_launch {
	int64_t from_ns;
	struct graph_launch launch;
};

struct graph {
	uint32_t id;
	uint32_t correlation; /* of the call that cloned it */
	GList link;           /* in `live` or `destroyed` */
	GPtrArray *nodes;     /* in the order of their creation */
	GPtrArray *nested;    /* an executable's: the nodes of its child graphs and bodies */
	GHashTable *clones;   /* an executable's nodes, by their originals; made when needed */
	GArray *launched;     /* struct timed_launch, by when the call was made */
	GArray *running;      /* the same, by when an operation of it started */
	bool has_conditional;
	bool destroyed;
	bool sightings_matched;
};

struct graphs {
	struct definitions *definitions;
	GHashTable *graphs; /* by id */
	GHashTable *nodes;  /* by id */
	GQueue live;        /* oldest first */
	GQueue destroyed;
	size_t destroyed_nodes;
	bool has_nesting;
	GHashTable *sightings;       /* a set, by graph and node */
	GHashTable *graph_sightings; /* arrays of them, by graph */
};

static void node_free(void *pointer)
{
	struct node *node = pointer;

	if (node->history)
		g_array_unref(node->history);
	g_free(node);
}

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

static gboolean sighting_equal(const void *a, const void *b)
{
	const struct sighting *one = a, *other = b;

	return one->node == other->node && one->graph == other->graph;
}

struct graphs *graphs_create(struct definitions *definitions)
{
	struct graphs graphs = {
		.definitions = definitions,
		.graphs = g_hash_table_new_full(NULL, NULL, NULL, graph_free),
		.nodes = g_hash_table_new_full(node_hash, g_int64_equal, NULL, node_free),
		.sightings = g_hash_table_new_full(node_hash, sighting_equal, g_free, NULL),
		.graph_sightings =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
	};
	return g_memdup2(&graphs, sizeof graphs);
}

void graphs_destroy(struct graphs *graphs)
{
	if (!graphs)
		return;
	g_hash_table_unref(graphs->graphs);
	g_hash_table_unref(graphs->nodes);
	g_hash_table_unref(graphs->sightings);
	g_hash_table_unref(graphs->graph_sightings);
	g_free(graphs);
}

static struct graph *find_graph(const struct graphs *graphs, uint32_t id)
{
	return g_hash_table_lookup(graphs->graphs, GUINT_TO_POINTER(id));
}

static struct graph *ensure_graph(struct graphs *graphs, uint32_t id)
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

static struct node *find_node(const struct graphs *graphs, uint64_t id)
{
	return g_hash_table_lookup(graphs->nodes, &id);
}

static struct node *ensure_node(struct graphs *graphs, uint64_t id, uint32_t graph)
{
	struct node *node = find_node(graphs, id);

	if (!node) {
		node = g_new0(struct node, 1);
		node->id = id;
		g_hash_table_insert(graphs->nodes, &node->id, node);
		g_ptr_array_add(ensure_graph(graphs, graph)->nodes, node);
	}
	return node;
}

static const struct node_origin *origin_at(const struct node *node, int64_t instant_ns)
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

static void change_origin(struct node *node, const struct node_origin *origin, int64_t time_ns)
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

static struct node_origin origin_in(struct graphs *graphs, const struct spool_node *record)
{
	return (struct node_origin){
		.api = definitions_api(graphs->definitions, record->api)->name,
		.stack = definitions_row(graphs->definitions, SPOOL_STACK, record->stack),
		.kernel = definitions_row(graphs->definitions, SPOOL_KERNEL, record->kernel),
		.type = record->node_type <= SPOOL_NODE_CONDITIONAL ? record->node_type : 0,
	};
}

static void create_node(struct graphs *graphs, const struct spool_node *record)
{
	struct node *node = ensure_node(graphs, record->node, record->graph);

	if (node->original)
		return;
	node->origin = origin_in(graphs, record);
	if (record->head.flags & SPOOL_NODE_IMPLICIT) {
		node->origin.stack = 0;
		ensure_graph(graphs, record->graph)->correlation = record->correlation;
	}
}

static void clone_node(struct graphs *graphs, const struct spool_node_cloned *record)
{
	struct node *node = ensure_node(graphs, record->node, record->graph);
	const struct node *original = find_node(graphs, record->original);

	node->original = record->original;
	if (original)
		node->origin = original->origin;
	else
		node->origin.stack = 0;
	ensure_graph(graphs, record->graph)->correlation = record->correlation;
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
static void update_node(struct graphs *graphs, const struct spool_node *record)
{
	struct graph *graph = find_graph(graphs, record->graph);
	struct node *node = graph ? clone_within(graph, record->node) : NULL;
	struct node_origin origin = origin_in(graphs, record);

	if (!node)
		node = find_node(graphs, record->node);
	if (!node || !origin.kernel || origin.kernel == node->origin.kernel)
		return;
	origin.type = SPOOL_NODE_KERNEL;
	change_origin(node, &origin, record->time_ns);
}

static void unlist(struct graphs *graphs, struct graph *graph)
{
	g_queue_unlink(graph->destroyed ? &graphs->destroyed : &graphs->live, &graph->link);
	g_hash_table_remove(graphs->graphs, GUINT_TO_POINTER(graph->id));
}

/* The graphs that one call cloned, newest first. */
static GPtrArray *cloned_by(const struct graphs *graphs, uint32_t correlation)
{
	GPtrArray *cloned = g_ptr_array_new();
	unsigned others = 0;

	for (GList *link = graphs->live.tail; link && correlation && others < MAX_GRAPHS_BETWEEN;
	     link = link->prev) {
		if (((struct graph *)link->data)->correlation == correlation)
			g_ptr_array_add(cloned, link->data);
		else
			others++;
	}
	return cloned;
}

static void instantiate(struct graphs *graphs, const struct spool_graph *record)
{
	struct graph *executable = ensure_graph(graphs, record->graph);
	executable->correlation = 0;

	g_autoptr(GPtrArray) parts = cloned_by(graphs, record->correlation);
	for (unsigned i = parts->len; i-- > 0;) {
		struct graph *part = parts->pdata[i];
		g_ptr_array_extend(executable->nested, part->nodes, NULL, NULL);
		g_ptr_array_extend(executable->nested, part->nested, NULL, NULL);
		unlist(graphs, part);
	}
	g_clear_pointer(&executable->clones, g_hash_table_unref);
	for (unsigned i = 0; i < executable->nodes->len; i++)
		executable->has_conditional |=
			((struct node *)executable->nodes->pdata[i])->origin.type ==
			SPOOL_NODE_CONDITIONAL;
}

static void forget_origins(const GPtrArray *nodes, int64_t time_ns)
{
	for (unsigned i = 0; i < nodes->len; i++) {
		struct node *node = nodes->pdata[i];
		change_origin(node, &(struct node_origin){.type = node->origin.type}, time_ns);
	}
}

static void update_graph(struct graphs *graphs, const struct spool_graph *record)
{
	const struct graph *executable = find_graph(graphs, record->graph);
	const struct graph *source = find_graph(graphs, record->source);

	if (!executable)
		return;
	/* Nothing says which of the source's child graphs went where. */
	forget_origins(executable->nested, record->time_ns);
	if (!source || source->nodes->len != executable->nodes->len) {
		forget_origins(executable->nodes, record->time_ns);
		return;
	}
	for (unsigned i = 0; i < source->nodes->len; i++)
		change_origin(executable->nodes->pdata[i],
			      &((struct node *)source->nodes->pdata[i])->origin, record->time_ns);
}

static size_t weight(const struct graph *graph)
{
	return 4 + graph->nodes->len + graph->nested->len + graph->launched->len +
	       graph->running->len;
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

static void destroy_graph(struct graphs *graphs, uint32_t id)
{
	struct graph *graph = find_graph(graphs, id);

	if (!graph || graph->destroyed)
		return;
	while (graphs->destroyed_nodes > MAX_DESTROYED_NODES && graphs->destroyed.head) {
		struct graph *oldest = graphs->destroyed.head->data;
		graphs->destroyed_nodes -= MIN(weight(oldest), graphs->destroyed_nodes);
		forget_graph(graphs, oldest);
	}
	g_queue_unlink(&graphs->live, &graph->link);
	g_queue_push_tail_link(&graphs->destroyed, &graph->link);
	graph->destroyed = true;
	graphs->destroyed_nodes += weight(graph);
}

void graphs_apply(struct graphs *graphs, const struct spool_entry *entry)
{
	switch (entry->head.kind) {
	case SPOOL_NODE_CREATED:
		create_node(graphs, &entry->node);
		break;
	case SPOOL_NODE_CLONED:
		clone_node(graphs, &entry->node_cloned);
		break;
	case SPOOL_NODE_UPDATED:
		update_node(graphs, &entry->node);
		break;
	case SPOOL_GRAPH_INSTANTIATED:
		instantiate(graphs, &entry->graph);
		break;
	case SPOOL_GRAPH_UPDATED:
		update_graph(graphs, &entry->graph);
		break;
	case SPOOL_GRAPH_DESTROYED:
		destroy_graph(graphs, entry->graph.graph);
		break;
	default:
		break;
	}
}

static void sight(struct graphs *graphs, const struct spool_graph_place *place,
		  enum spool_node_type type, uint32_t kernel)
{
	struct sighting sighting = {place->node, place->graph, kernel, type, 0};

	if (!place->graph || !graphs->has_nesting ||
	    g_hash_table_contains(graphs->sightings, &sighting) ||
	    g_hash_table_size(graphs->sightings) >= MAX_SIGHTINGS)
		return;

	void *key = GUINT_TO_POINTER(place->graph);
	GPtrArray *of_graph = g_hash_table_lookup(graphs->graph_sightings, key);
	if (!of_graph)
		g_hash_table_insert(graphs->graph_sightings, key, of_graph = g_ptr_array_new());
	g_ptr_array_add(of_graph, g_memdup2(&sighting, sizeof sighting));
	g_hash_table_add(graphs->sightings, of_graph->pdata[of_graph->len - 1]);
}

void graphs_preview(struct graphs *graphs, const struct spool_entry *entry)
{
	switch (entry->head.kind) {
	case SPOOL_NODE_CREATED:
		graphs->has_nesting |= entry->node.node_type == SPOOL_NODE_CHILD_GRAPH ||
				       entry->node.node_type == SPOOL_NODE_CONDITIONAL;
		break;
	case SPOOL_KERNEL_RUN:
		sight(graphs, &entry->kernel_run.place, SPOOL_NODE_KERNEL,
		      entry->kernel_run.kernel);
		break;
	case SPOOL_COPY:
		sight(graphs, &entry->copy.place, SPOOL_NODE_COPY, 0);
		break;
	case SPOOL_MEMSET:
		sight(graphs, &entry->copy.place, SPOOL_NODE_MEMSET, 0);
		break;
	default:
		break;
	}
}

/* The nested nodes and the sightings that are of one type and kernel. */
struct look_alikes {
	GPtrArray *nodes;
	GPtrArray *sightings;
};

static void look_alikes_free(void *pointer)
{
	struct look_alikes *group = pointer;

	g_ptr_array_unref(group->nodes);
	g_ptr_array_unref(group->sightings);
	g_free(group);
}

static struct look_alikes *group_of(GHashTable *groups, enum spool_node_type type, uint32_t kernel)
{
	void *key = GSIZE_TO_POINTER((uint64_t)type << 32 | kernel);
	struct look_alikes *group = g_hash_table_lookup(groups, key);

	if (!group) {
		group = g_new(struct look_alikes, 1);
		*group = (struct look_alikes){g_ptr_array_new(), g_ptr_array_new()};
		g_hash_table_insert(groups, key, group);
	}
	return group;
}

static int by_node_number(const void *a, const void *b)
{
	uint64_t one = (*(struct sighting *const *)a)->node;
	uint64_t other = (*(struct sighting *const *)b)->node;

	return (one > other) - (one < other);
}

static void match_group(void *key, void *value, void *unused)
{
	const struct look_alikes *group = value;
	struct node **nodes = (struct node **)group->nodes->pdata;
	bool one_origin = group->nodes->len > 0;

	(void)key, (void)unused;
	for (unsigned i = 1; i < group->nodes->len; i++)
		one_origin &= origin_at(nodes[i], 0)->stack == origin_at(nodes[0], 0)->stack;
	if (!one_origin && group->nodes->len != group->sightings->len)
		return;
	g_ptr_array_sort(group->sightings, by_node_number);
	for (unsigned i = 0; i < group->sightings->len; i++)
		((struct sighting *)group->sightings->pdata[i])->stands_for =
			nodes[one_origin ? 0 : i]->id;
}

/* Operations of child graphs and conditional bodies carry node numbers that were never announced.
 * The kernel tells which nested node each is. Nodes of one kernel pair up in order, provided that
 * every one of them was seen to run. */
static void match_sightings(struct graphs *graphs, struct graph *executable)
{
	const GPtrArray *sightings =
		g_hash_table_lookup(graphs->graph_sightings, GUINT_TO_POINTER(executable->id));
	g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, look_alikes_free);

	executable->sightings_matched = true;
	for (unsigned i = 0; i < executable->nested->len; i++) {
		struct node *node = executable->nested->pdata[i];
		const struct node_origin *origin = origin_at(node, 0);
		struct sighting itself = {.node = node->id, .graph = executable->id};
		if (!g_hash_table_contains(graphs->sightings, &itself))
			g_ptr_array_add(group_of(groups, origin->type, origin->kernel)->nodes,
					node);
	}
	for (unsigned i = 0; sightings && i < sightings->len; i++) {
		struct sighting *sighting = sightings->pdata[i];
		uint32_t kernel =
			definitions_row(graphs->definitions, SPOOL_KERNEL, sighting->kernel);
		if (!find_node(graphs, sighting->node))
			g_ptr_array_add(group_of(groups, sighting->type, kernel)->sightings,
					sighting);
	}
	g_hash_table_foreach(groups, match_group, NULL);
}

static const struct node *find_unannounced(struct graphs *graphs,
					   const struct spool_graph_place *place)
{
	struct graph *executable = find_graph(graphs, place->graph);
	const struct sighting *sighting = g_hash_table_lookup(
		graphs->sightings, &(struct sighting){.node = place->node, .graph = place->graph});

	if (!executable || !sighting)
		return NULL;
	if (!executable->sightings_matched)
		match_sightings(graphs, executable);
	return sighting->stands_for ? find_node(graphs, sighting->stands_for) : NULL;
}

const struct node_origin *graphs_origin(struct graphs *graphs,
					const struct spool_graph_place *place,
					enum spool_node_type type, uint32_t kernel,
					int64_t launch_ns)
{
	const struct node *node = find_node(graphs, place->node);
	if (!node && !(node = find_unannounced(graphs, place)))
		return NULL;

	/* Another kernel than the node's shows an update that went unrecorded. */
	const struct node_origin *origin = origin_at(node, launch_ns);
	bool changed = type == SPOOL_NODE_KERNEL && origin->kernel && origin->kernel != kernel;
	return origin->stack && !changed ? origin : NULL;
}

static void add_operations(GPtrArray *origins, const GPtrArray *nodes, int64_t launch_ns)
{
	for (unsigned i = 0; i < nodes->len; i++) {
		const struct node_origin *origin = origin_at(nodes->pdata[i], launch_ns);
		if (origin->type >= SPOOL_NODE_KERNEL && origin->type <= SPOOL_NODE_MEMSET)
			g_ptr_array_add(origins, (void *)origin);
	}
}

GPtrArray *graphs_certain_operations(struct graphs *graphs, uint32_t graph, int64_t launch_ns)
{
	const struct graph *executable = find_graph(graphs, graph);
	GPtrArray *origins = g_ptr_array_new();

	if (executable)
		add_operations(origins, executable->nodes, launch_ns);
	if (executable && !executable->has_conditional)
		add_operations(origins, executable->nested, launch_ns);
	return origins;
}

static void remember(GArray *launches, const struct graph_launch *launch, int64_t from_ns)
{
	const struct timed_launch *last =
		launches->len ? &g_array_index(launches, struct timed_launch, launches->len - 1)
			      : NULL;

	if (last && (last->launch.start_ns == launch->start_ns || last->from_ns > from_ns))
		return;
	if (launches->len >= MAX_LAUNCHES)
		g_array_remove_range(launches, 0, MAX_LAUNCHES / 2);
	g_array_append_vals(launches, &(struct timed_launch){from_ns, *launch}, 1);
}

void graphs_note_launch(struct graphs *graphs, uint32_t graph, const struct graph_launch *launch)
{
	struct graph *executable = graphs->has_nesting ? find_graph(graphs, graph) : NULL;

	if (executable)
		remember(executable->launched, launch, launch->start_ns);
}

void graphs_note_running(struct graphs *graphs, uint32_t graph, const struct graph_launch *launch,
			 int64_t operation_start_ns)
{
	struct graph *executable = graphs->has_nesting ? find_graph(graphs, graph) : NULL;

	if (executable && operation_start_ns)
		remember(executable->running, launch, operation_start_ns);
}

static const struct graph_launch *last_before(const GArray *launches, int64_t instant_ns)
{
	unsigned low = 0, high = launches->len;

	while (low < high) {
		unsigned middle = (low + high) / 2;
		if (g_array_index(launches, struct timed_launch, middle).from_ns <= instant_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &g_array_index(launches, struct timed_launch, low - 1).launch : NULL;
}

/* Launches queue up, so the last one made need not be the one that runs. An operation ahead of the
 * conditional node tells which is; without one, the last one made is the best guess. */
const struct graph_launch *graphs_launch_at(struct graphs *graphs, uint32_t graph,
					    int64_t operation_start_ns)
{
	const struct graph *executable = find_graph(graphs, graph);
	if (!executable)
		return NULL;

	int64_t instant_ns = operation_start_ns ? operation_start_ns : INT64_MAX;
	const struct node *first = executable->nodes->len ? executable->nodes->pdata[0] : NULL;
	const struct graph_launch *running = last_before(executable->running, instant_ns);
	if (running && first && first->origin.type != SPOOL_NODE_CONDITIONAL)
		return running;
	return last_before(executable->launched, instant_ns);
}
