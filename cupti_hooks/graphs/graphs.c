#include "cupti_hooks/graphs/graphs.h"

#include "cupti_hooks/graphs/executables.h"
#include "cupti_hooks/output/definitions.h"
#include "cupti_hooks/output/notes.h"

static _Atomic int capture_count;
static _Atomic bool are_in_use;

bool graphs_are_in_use(void)
{
	return are_in_use;
}

bool graphs_capture_in_progress(void)
{
	return LOAD_RELAXED(capture_count) > 0;
}

uint32_t graph_id(CUgraph graph)
{
	uint32_t id = 0;
	return graph && cupti.GetGraphId(graph, &id) == CUPTI_SUCCESS ? id : 0;
}

uint64_t node_id(CUgraphNode node)
{
	uint64_t id = 0;
	return node && cupti.GetGraphNodeId(node, &id) == CUPTI_SUCCESS ? id : 0;
}

/* Takes the node's origin from the open call, if there is one. */
static struct spool_node node_record(const struct thread *thread, enum spool_kind kind)
{
	struct spool_node node = {
		.head = SPOOL_HEAD(spool_node, kind), .time_ns = now_ns(), .thread = thread->id};
	if (thread->call.api) {
		const struct spool_call *call = thread->call.record;
		node.correlation = call->correlation;
		node.api = call->api;
		node.stack = call->stack;
		node.range = call->range;
		node.kernel = call->kernel;
		node.product = thread->call.api->api_class == SPOOL_API_LAUNCH ? call->product : 0;
	}
	return node;
}

bool graphs_node_is_implicit(const struct open_call *call, CUgraph graph)
{
	if (call->api->role == ROLE_ADD_NODE)
		return call->params && graph != api_argument(call->params, 1);
	return call->api->role != ROLE_NONE || call->api->api_class == SPOOL_API_GRAPH_LAUNCH;
}

/* CUPTI leaves the callback's nodeType unset, so the type comes from the call. */
static void node_created(struct thread *thread, const CUpti_GraphData *graph)
{
	const struct open_call *call = &thread->call;
	struct spool_node node = node_record(thread, SPOOL_NODE_CREATED);
	are_in_use = true; /* the capture may have begun while CUPTI was off */
	node.node = node_id(graph->node);
	node.graph = graph_id(graph->graph);
	if (call->api && graphs_node_is_implicit(call, graph->graph)) {
		node.head.flags = SPOOL_NODE_IMPLICIT;
		node.kernel = 0;
	} else if (call->api) {
		node.node_type = api_node_type(call->api, call->params);
		if (call->api->role != ROLE_ADD_NODE)
			call->record->head.flags |= SPOOL_CALL_CAPTURED;
	}
	spool_write(&node.head);
}

static void node_cloned(struct thread *thread, const CUpti_GraphData *graph)
{
	struct spool_node_cloned clone = {
		.head = SPOOL_HEAD(spool_node_cloned, SPOOL_NODE_CLONED),
		.time_ns = now_ns(),
		.node = node_id(graph->node),
		.original = node_id(graph->originalNode),
		.graph = graph_id(graph->graph),
		.original_graph = graph_id(graph->originalGraph),
		.correlation = thread->call.api ? thread->call.record->correlation : 0,
	};
	spool_write(&clone.head);
	const struct open_call *call = &thread->call;
	if (call->api && call->api->role == ROLE_INSTANTIATE && call->params &&
	    graph->originalGraph == api_argument(call->params, 1))
		executables_note_clone(clone.graph);
}

/* An instantiation announces all edges again, so those made and removed before it do not matter. */
static void edge_created(const struct thread *thread, const CUpti_GraphData *graph)
{
	if (!thread->call.api || thread->call.api->role != ROLE_INSTANTIATE)
		return;
	struct spool_edge edge = {SPOOL_HEAD(spool_edge, SPOOL_EDGE), node_id(graph->node),
				  node_id(graph->dependency)};
	spool_write(&edge.head);
}

static void write_graph_event(const struct thread *thread, enum spool_kind kind, uint32_t graph,
			      uint32_t source)
{
	struct spool_graph event = {.head = SPOOL_HEAD(spool_graph, kind),
				    .time_ns = now_ns(),
				    .graph = graph,
				    .source = source};
	if (thread->call.api) {
		event.correlation = thread->call.record->correlation;
		event.stack = thread->call.record->stack;
	}
	if (graph)
		spool_write(&event.head);
}

/* The driver destroys graphs of its own as it builds and frees executables. */
static bool destroys_internal_graphs(const struct api *api)
{
	return api && (api->role == ROLE_INSTANTIATE || api->role == ROLE_DESTROY_EXECUTABLE);
}

static void graph_destroyed(const struct thread *thread, uint32_t graph)
{
	if (!destroys_internal_graphs(thread->call.api))
		write_graph_event(thread, SPOOL_GRAPH_DESTROYED, graph, 0);
}

static void on_resource(struct thread *thread, CUpti_CallbackId event,
			const CUpti_ResourceData *data)
{
	const CUpti_GraphData *graph = data->resourceDescriptor;
	if (!graph)
		return;
	if (event == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED)
		node_created(thread, graph);
	else if (event == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
		node_cloned(thread, graph);
	else if (event == CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED)
		edge_created(thread, graph);
	else if (event == CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING)
		graph_destroyed(thread, graph_id(graph->graph));
}

/* The runtime passes a CUkernel where the driver's type says CUfunction. */
static const char *function_name(void *function)
{
	const char *name = NULL;
	if (driver.FuncGetName && driver.FuncGetName(&name, function) == CUDA_SUCCESS)
		return name;
	if (driver.KernelGetName && driver.KernelGetName(&name, function) == CUDA_SUCCESS)
		return name;
	return NULL;
}

static void enter(struct thread *thread, const struct driver_call *call)
{
	if (UNLIKELY(!LOAD_RELAXED(are_in_use)))
		are_in_use = true;
	if (call->api->api_class == SPOOL_API_GRAPH_LAUNCH && call->params)
		thread->call.record->graph = executable_id(api_argument(call->params, 0));
}

static void record_opened(struct thread *thread, const struct driver_call *call)
{
	if (!call->params)
		return;
	if (call->api->role == ROLE_DESTROY_EXECUTABLE)
		write_graph_event(thread, SPOOL_GRAPH_DESTROYED,
				  executable_id(api_argument(call->params, 0)), 0);
	void *function = api_node_function(call->api, call->params);
	if (function) {
		thread->call.symbol = function_name(function);
		thread->call.record->kernel = define_kernel(thread->call.symbol).id;
	}
}

static void instantiated(const struct thread *thread, CUgraphExec executable, CUgraph source)
{
	if (api_instantiation_flags(thread->call.api, thread->call.params) &
	    CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
		note(SPOOL_NOTE_DEVICE_GRAPH,
		     "a graph may be launched from the device, which CUPTI cannot trace, so the "
		     "time of such launches is missing and shows as idle; launch it from the host "
		     "to time it%s",
		     cupti.release >= 13050 ? ", with a CUPTI older than 13.5, which leaves those "
					      "launches untimed too"
					    : "");
	write_graph_event(thread, SPOOL_GRAPH_INSTANTIATED, executable_id(executable),
			  graph_id(source));
}

static void node_updated(const struct thread *thread, uint32_t executable, CUgraphNode handle)
{
	struct spool_node node = node_record(thread, SPOOL_NODE_UPDATED);
	node.node = node_id(handle);
	node.graph = executable;
	node.node_type = api_node_type(thread->call.api, thread->call.params);
	spool_write(&node.head);
}

/* A capture is over even when cuStreamEndCapture returns one of these two errors. */
static bool ends_capture(CUresult result)
{
	return result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
	       result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

static void record_closing(struct thread *thread, const struct driver_call *call)
{
	enum api_role role = call->api->role;
	const void *params = call->params;
	/* The capture may have begun before CUPTI was attached. */
	if (call->data && role == ROLE_END_CAPTURE && ends_capture(call->result) &&
	    capture_count > 0)
		capture_count--;
	bool succeeded = call->result == CUDA_SUCCESS && params;
	if (role == ROLE_INSTANTIATE)
		executables_note_instantiation(succeeded ? *(CUgraphExec *)api_argument(params, 0)
							 : NULL);
	if (!succeeded)
		return;
	void *first = api_argument(params, 0);
	if (role == ROLE_BEGIN_CAPTURE)
		capture_count++;
	else if (role == ROLE_INSTANTIATE)
		instantiated(thread, *(CUgraphExec *)first, api_argument(params, 1));
	else if (role == ROLE_UPDATE_EXECUTABLE)
		write_graph_event(thread, SPOOL_GRAPH_UPDATED, executable_id(first),
				  graph_id(api_argument(params, 1)));
	else if (role == ROLE_SET_NODE)
		node_updated(thread, 0, first);
	else if (role == ROLE_SET_EXECUTABLE_NODE)
		node_updated(thread, executable_id(first), api_argument(params, 1));
}

static uint8_t wants(const struct api *api)
{
	return api->api_class == SPOOL_API_GRAPH_BUILD || api->api_class == SPOOL_API_GRAPH_LAUNCH;
}

const struct feature graphs_feature = {
	.wants = wants,
	.enter = enter,
	.record_opened = record_opened,
	.record_closing = record_closing,
	.resources = CALLBACK_BIT(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) |
		     CALLBACK_BIT(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) |
		     CALLBACK_BIT(CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED) |
		     CALLBACK_BIT(CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING),
	.on_resource = on_resource,
};
