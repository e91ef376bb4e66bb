#include "attrib/record/join.h"

#include "attrib/record/backlog.h"
#include "attrib/record/emitter.h"

#define MAX_BYTES (UINT64_C(1) << 48)
/* The GPU's clock is mapped onto the host's, and may be a little off. */
#define CLOCK_TOLERANCE_NS 1000000000
/* Each graph launch that reported nothing becomes as many events as the graph has nodes. */
#define MAX_INFERRED_OPERATIONS (16 << 20)

_Static_assert((int)COPY_PEER == (int)SPOOL_PEER_TO_PEER, "values are copied");

enum call_state {
	CALL_NONE,
	CALL_WRITTEN,        /* its host time is in the profile */
	CALL_EXPECTS_WORK,   /* if no operation comes, there was an untimed one */
	CALL_MAY_HAVE_WORK,  /* the process died inside it */
	CALL_GRAPH_PENDING,  /* written, and none of its operations has come */
	CALL_GRAPH_REPORTED, /* written, and more operations may come */
};

/* The fields from `thread` to `range` are rows of the profile. */
struct call {
	uint64_t id;
	int64_t start_ns;
	int64_t host_ns;
	int64_t bytes;
	const struct api *api;
	uint32_t thread;
	uint32_t stack;
	uint32_t kernel;
	uint32_t range;
	uint32_t graph;
	uint16_t flags; /* KEY_* */
	uint16_t state; /* enum call_state */
};

/* `stream`, `kernel` and `shape` are rows of the profile. */
struct operation {
	int64_t start_ns;
	int64_t gpu_ns;
	int64_t bytes;
	struct spool_graph_place place;
	uint32_t stream;
	uint32_t kernel;
	uint32_t shape;
	uint16_t flags; /* KEY_* */
	uint8_t kind;   /* enum event_kind */
	uint8_t direction;
	uint8_t source;
	uint8_t destination;
};

struct join {
	struct join_setup setup;
	struct emitter *emitter;
	uint64_t latest_id;
	struct call *window;
	struct backlog *overdue;     /* struct call */
	struct backlog *early;       /* struct operation */
	struct backlog *open_ranges; /* struct spool_range_event: one end, until the other comes */
	size_t inferred_operations;
};

struct join *join_create(const struct join_setup *setup)
{
	struct join join = {
		.setup = *setup,
		.emitter = emitter_create(setup->writer, setup->process),
		.latest_id = UINT64_C(1) << 62,
		.window = g_new0(struct call, setup->limits.window),
		.overdue = backlog_create(sizeof(struct call)),
		.early = backlog_create(sizeof(struct operation)),
		.open_ranges = backlog_create(sizeof(struct spool_range_event)),
	};
	return g_memdup2(&join, sizeof join);
}

void join_destroy(struct join *join)
{
	if (!join)
		return;
	emitter_destroy(join->emitter);
	g_free(join->window);
	backlog_destroy(join->overdue);
	backlog_destroy(join->early);
	backlog_destroy(join->open_ranges);
	g_free(join);
}

/* The 64-bit id with these low bits that is nearest to the last one seen. */
static uint64_t unwrap(struct join *join, uint32_t correlation)
{
	join->latest_id += (int64_t)(int32_t)(correlation - (uint32_t)join->latest_id);
	return join->latest_id;
}

static uint32_t row(struct join *join, enum spool_kind kind, uint32_t id)
{
	return id ? definitions_row(join->setup.definitions, kind, id) : 0;
}

static int64_t flawed(struct join *join, int64_t substitute)
{
	definitions_count_flaw(join->setup.definitions);
	return substitute;
}

static int64_t believed_instant(struct join *join, int64_t instant_ns)
{
	return is_instant(instant_ns) ? instant_ns : flawed(join, join->setup.start_ns);
}

static int64_t believed_duration(struct join *join, int64_t start_ns, int64_t end_ns)
{
	if (!is_instant(end_ns) || end_ns - start_ns > JOIN_MAX_DURATION_NS)
		return flawed(join, 0);
	return MAX(end_ns - start_ns, 0);
}

static int64_t believed_bytes(uint64_t bytes)
{
	return bytes <= MAX_BYTES ? (int64_t)bytes : 0;
}

/* ---- Writing events ---- */

static struct profile_key key_of_call(const struct call *call, enum event_kind kind)
{
	return (struct profile_key){
		.api = call->api->name,
		.kind = kind,
		.flags = call->flags,
		.thread = call->thread,
		.stack = call->stack,
		.range = call->range,
	};
}

static enum event_kind kind_without_work(const struct call *call)
{
	switch (call->api->class) {
	case SPOOL_API_SYNC:
		return EVENT_SYNC;
	case SPOOL_API_ALLOC:
		return call->flags & KEY_FAILED ? EVENT_CALL : EVENT_ALLOC;
	case SPOOL_API_FREE:
		return EVENT_FREE;
	default:
		return EVENT_CALL;
	}
}

static void write_call(struct join *join, const struct call *call)
{
	struct profile_key key = key_of_call(call, kind_without_work(call));
	struct profile_event event = {.call_ns = call->start_ns, .host_ns = call->host_ns};

	if (key.kind == EVENT_ALLOC || key.kind == EVENT_FREE)
		key.destination = call->api->memory;
	if (key.kind == EVENT_ALLOC)
		event.bytes = call->bytes;
	if (call->api->class == SPOOL_API_LAUNCH)
		key.kernel = call->kernel;
	emitter_add(join->emitter, &key, &event);
}

/* `key` and `event` come with what is known of the call. */
static void write_operation(struct join *join, const struct operation *operation,
			    struct profile_key *key, struct profile_event *event)
{
	key->kind = operation->kind;
	key->flags |= operation->flags;
	key->stream = operation->stream;
	key->kernel = operation->kernel;
	key->shape = operation->shape;
	key->direction = operation->direction;
	key->source = operation->source;
	key->destination = operation->destination;
	event->start_ns = operation->start_ns;
	event->gpu_ns = operation->gpu_ns;
	event->bytes = operation->bytes;
	if (!event_time(event))
		event->call_ns = join->setup.end_ns;
	emitter_add(join->emitter, key, event);
}

/* `launch` and `origin` are NULL where unknown. */
static void write_graph_operation(struct join *join, const struct operation *operation,
				  const struct graph_launch *launch,
				  const struct node_origin *origin)
{
	struct graph_launch by = launch ? *launch : (struct graph_launch){0};
	struct profile_key key = {
		.api = origin   ? origin->api
		       : launch ? "cuGraphLaunch"
				: NULL,
		.flags = KEY_IN_GRAPH | (origin ? 0 : KEY_NODE_UNKNOWN),
		.thread = by.thread,
		.stack = origin ? origin->stack : by.stack,
		.launch_stack = by.stack,
		.range = by.range,
	};

	write_operation(join, operation, &key, &(struct profile_event){.call_ns = by.start_ns});
}

static struct graph_launch launch_of(const struct call *call)
{
	return (struct graph_launch){call->start_ns, call->thread, call->stack, call->range};
}

static void write_replayed(struct join *join, const struct operation *operation,
			   const struct graph_launch *launch)
{
	enum spool_node_type type = operation->kind == EVENT_KERNEL ? SPOOL_NODE_KERNEL
				    : operation->kind == EVENT_COPY ? SPOOL_NODE_COPY
								    : SPOOL_NODE_MEMSET;
	int64_t launch_ns = launch ? launch->start_ns : operation->start_ns;

	write_graph_operation(join, operation, launch,
			      graphs_origin(join->setup.graphs, &operation->place, type,
					    operation->kernel, launch_ns ? launch_ns : INT64_MAX));
}

static void write_without_call(struct join *join, const struct operation *operation)
{
	if (operation->place.graph)
		write_replayed(join, operation,
			       graphs_launch_at(join->setup.graphs, operation->place.graph,
						operation->start_ns));
	else
		write_operation(join, operation, &(struct profile_key){0},
				&(struct profile_event){0});
}

static bool is_graph_launch(const struct call *call)
{
	return call->state == CALL_GRAPH_PENDING || call->state == CALL_GRAPH_REPORTED;
}

static void write_joined(struct join *join, struct call *call, const struct operation *operation)
{
	if (is_graph_launch(call)) {
		struct graph_launch launch = launch_of(call);
		call->state = CALL_GRAPH_REPORTED;
		graphs_note_running(join->setup.graphs, call->graph, &launch, operation->start_ns);
		write_replayed(join, operation, &launch);
		return;
	}

	struct profile_key key = key_of_call(call, operation->kind);
	struct profile_event event = {.call_ns = call->start_ns};
	if (call->state != CALL_WRITTEN)
		event.host_ns = call->host_ns;
	/* An "Async" copy into pageable memory returns only when it is done. */
	if (operation->kind == EVENT_COPY && operation->destination == MEMORY_PAGEABLE)
		key.flags |= KEY_BLOCKING;
	call->state = CALL_WRITTEN;
	write_operation(join, operation, &key, &event);
}

static enum copy_direction direction_in_name(const char *api)
{
	static const char *const words[] = {
		[COPY_HOST_TO_DEVICE] = "Hto",
		[COPY_DEVICE_TO_HOST] = "toH",
		[COPY_DEVICE_TO_DEVICE] = "DtoD",
		[COPY_PEER] = "Peer",
	};

	for (size_t direction = 0; api && direction < G_N_ELEMENTS(words); direction++)
		if (words[direction] && strstr(api, words[direction]))
			return direction;
	return COPY_UNKNOWN;
}

static void write_untimed(struct join *join, struct call *call)
{
	struct operation operation = {
		.flags = KEY_UNTIMED, .kind = EVENT_MEMSET, .bytes = call->bytes};

	if (call->api->class == SPOOL_API_LAUNCH) {
		operation.kind = EVENT_KERNEL;
		operation.kernel = call->kernel;
		operation.bytes = 0;
	} else if (call->api->class == SPOOL_API_COPY) {
		operation.kind = EVENT_COPY;
		operation.direction = direction_in_name(call->api->name);
	}
	write_joined(join, call, &operation);
}

static void write_untimed_graph(struct join *join, const struct call *call)
{
	if (join->inferred_operations > MAX_INFERRED_OPERATIONS) {
		flawed(join, 0);
		return;
	}

	struct graph_launch launch = launch_of(call);
	g_autoptr(GPtrArray) origins =
		graphs_certain_operations(join->setup.graphs, call->graph, call->start_ns);
	join->inferred_operations += origins->len;
	for (unsigned i = 0; i < origins->len; i++) {
		const struct node_origin *origin = origins->pdata[i];
		struct operation operation = {
			.flags = KEY_UNTIMED,
			.kind = origin->type == SPOOL_NODE_KERNEL ? EVENT_KERNEL
				: origin->type == SPOOL_NODE_COPY ? EVENT_COPY
								  : EVENT_MEMSET,
			.kernel = origin->kernel,
		};
		write_graph_operation(join, &operation, &launch, origin->stack ? origin : NULL);
	}
}

static void give_up(struct join *join, struct call *call)
{
	if (call->state == CALL_EXPECTS_WORK)
		write_untimed(join, call);
	else if (call->state == CALL_MAY_HAVE_WORK)
		write_call(join, call);
	else if (call->state == CALL_GRAPH_PENDING && !(call->flags & KEY_UNFINISHED))
		write_untimed_graph(join, call);
}

/* ---- Calls ---- */

static enum call_state first_state(const struct api *api, uint32_t flags)
{
	if (flags & (SPOOL_CALL_FAILED | SPOOL_CALL_CAPTURED | SPOOL_CALL_NO_WORK))
		return CALL_WRITTEN;
	switch (api->class) {
	case SPOOL_API_LAUNCH:
	case SPOOL_API_COPY:
	case SPOOL_API_MEMSET:
		return flags & SPOOL_CALL_UNFINISHED ? CALL_MAY_HAVE_WORK : CALL_EXPECTS_WORK;
	case SPOOL_API_GRAPH_LAUNCH:
		return CALL_GRAPH_PENDING;
	default:
		return CALL_WRITTEN;
	}
}

static struct call read_call(struct join *join, const struct spool_call *record)
{
	uint32_t flags = record->head.flags;
	const struct api *api = definitions_api(join->setup.definitions, record->api);
	int64_t start_ns = believed_instant(join, record->start_ns);
	int64_t end_ns = flags & SPOOL_CALL_UNFINISHED ? join->setup.end_ns : record->end_ns;

	return (struct call){
		.id = unwrap(join, record->correlation),
		.start_ns = start_ns,
		.host_ns = believed_duration(join, start_ns, end_ns),
		.bytes = believed_bytes(record->bytes),
		.api = api,
		.thread = row(join, SPOOL_THREAD, record->thread),
		.stack = row(join, SPOOL_STACK, record->stack),
		.kernel = row(join, SPOOL_KERNEL, record->kernel),
		.range = row(join, SPOOL_RANGE, record->range),
		.graph = record->graph,
		.flags = (api->blocking && !(flags & SPOOL_CALL_CAPTURED) ? KEY_BLOCKING : 0) |
			 (flags & SPOOL_CALL_FAILED ? KEY_FAILED : 0) |
			 (flags & SPOOL_CALL_UNFINISHED ? KEY_UNFINISHED : 0),
		.state = first_state(api, flags),
	};
}

static struct call *slot_of(const struct join *join, uint64_t id)
{
	return &join->window[id & (join->setup.limits.window - 1)];
}

static void evict(struct join *join, const struct call *call)
{
	struct call oldest;

	if (call->state == CALL_NONE || call->state == CALL_WRITTEN)
		return;
	backlog_add(join->overdue, call->id, call);
	if (backlog_length(join->overdue) > join->setup.limits.backlog &&
	    backlog_take_oldest(join->overdue, &oldest))
		give_up(join, &oldest);
}

static void add_call(struct join *join, const struct spool_call *record)
{
	struct call call = read_call(join, record);
	struct call *slot = slot_of(join, call.id);
	struct operation operation;

	if (call.state == CALL_WRITTEN || call.state == CALL_GRAPH_PENDING)
		write_call(join, &call);
	if (call.state == CALL_GRAPH_PENDING) {
		struct graph_launch launch = launch_of(&call);
		graphs_note_launch(join->setup.graphs, call.graph, &launch);
	}
	while (backlog_take(join->early, call.id, &operation))
		write_joined(join, &call, &operation);
	evict(join, slot);
	*slot = call;
}

/* ---- Operations ---- */

static void place_operation(struct join *join, const struct spool_operation *record,
			    struct operation *operation)
{
	if (is_instant(record->start_ns) && record->end_ns >= record->start_ns &&
	    record->end_ns - record->start_ns <= JOIN_MAX_DURATION_NS) {
		operation->start_ns = record->start_ns;
		operation->gpu_ns = record->end_ns - record->start_ns;
	} else {
		operation->flags = KEY_UNTIMED; /* which says all about its children too */
	}
	operation->stream = row(join, SPOOL_STREAM, record->stream);
	if (record->correlation == 0 && operation->place.graph) {
		write_without_call(join, operation);
		return;
	}

	/* An operation with no call has id 0, which must not move the point of reference. */
	uint64_t reference = join->latest_id;
	uint64_t id = unwrap(join, record->correlation);
	if (record->correlation == 0)
		join->latest_id = reference;

	struct call *call = slot_of(join, id);
	if (call->id == id || (call = backlog_find(join->overdue, id))) {
		write_joined(join, call, operation);
		return;
	}
	backlog_add(join->early, id, operation);
	if (backlog_length(join->early) > join->setup.limits.backlog &&
	    backlog_take_oldest(join->early, operation))
		write_without_call(join, operation);
}

static void add_kernel_run(struct join *join, const struct spool_kernel_run *record)
{
	struct operation operation = {
		.kind = EVENT_KERNEL,
		.place = record->place,
		.kernel = row(join, SPOOL_KERNEL, record->kernel),
		.shape = row(join, SPOOL_SHAPE, record->shape),
	};
	const struct profile *rows = profile_writer_rows(join->setup.writer);

	if (record->head.flags & SPOOL_RUN_CHILDREN_INCLUDED)
		operation.flags = KEY_CHILDREN_INCLUDED;
	else if (profile_kernel(rows, operation.kernel)->flags & KERNEL_LAUNCHES_CHILDREN)
		operation.flags = KEY_CHILDREN_NOT_TIMED;
	place_operation(join, &record->operation, &operation);
}

static void add_copy(struct join *join, const struct spool_copy *record, enum event_kind kind)
{
	struct operation operation = {
		.kind = kind,
		.place = record->place,
		.bytes = believed_bytes(record->bytes),
		.direction = record->direction <= COPY_PEER ? record->direction : 0,
		.source = record->source <= MEMORY_MANAGED ? record->source : 0,
		.destination = record->destination <= MEMORY_MANAGED ? record->destination : 0,
	};

	place_operation(join, &record->operation, &operation);
}

static void settle(struct join *join, int64_t settled_ns)
{
	struct operation operation;

	for (const struct operation *oldest; (oldest = backlog_oldest(join->early));) {
		if (!oldest->start_ns || oldest->start_ns + CLOCK_TOLERANCE_NS >= settled_ns)
			break;
		backlog_take_oldest(join->early, &operation);
		write_without_call(join, &operation);
	}
}

/* ---- Ranges ---- */

static void write_range(struct join *join, const struct spool_range_event *record, bool finished)
{
	struct profile_key key = {
		.kind = EVENT_RANGE,
		.flags = finished ? 0 : KEY_UNFINISHED,
		.thread = row(join, SPOOL_THREAD, record->thread),
		.range = row(join, SPOOL_RANGE, record->range),
	};
	struct profile_event event = {.call_ns = believed_instant(join, record->start_ns)};

	event.host_ns = believed_duration(join, event.call_ns,
					  finished ? record->end_ns : join->setup.end_ns);
	if (key.range)
		emitter_add(join->emitter, &key, &event);
}

/* An end is written as it comes. Beginnings matter only for the ranges that never end. */
static void add_range_event(struct join *join, const struct spool_range_event *record)
{
	struct spool_range_event other;

	if (record->head.kind == SPOOL_RANGE_END)
		write_range(join, record, true);
	if (backlog_take(join->open_ranges, record->instance, &other))
		return;
	backlog_add(join->open_ranges, record->instance, record);
	/* Dropped unwritten: its end may yet come, and must not count a second time. */
	if (backlog_length(join->open_ranges) > join->setup.limits.backlog)
		backlog_take_oldest(join->open_ranges, &other);
}

void join_add(struct join *join, const struct spool_entry *entry)
{
	switch (entry->head.kind) {
	case SPOOL_CALL:
		add_call(join, &entry->call);
		break;
	case SPOOL_KERNEL_RUN:
		add_kernel_run(join, &entry->kernel_run);
		break;
	case SPOOL_COPY:
		add_copy(join, &entry->copy, EVENT_COPY);
		break;
	case SPOOL_MEMSET:
		add_copy(join, &entry->copy, EVENT_MEMSET);
		break;
	case SPOOL_RANGE_BEGIN:
	case SPOOL_RANGE_END:
		add_range_event(join, &entry->range_event);
		break;
	case SPOOL_CHECKPOINT:
		settle(join, entry->checkpoint.settled_ns);
		break;
	default:
		break;
	}
}

void join_finish(struct join *join)
{
	struct call call;
	struct operation operation;
	struct spool_range_event range;

	while (backlog_take_oldest(join->overdue, &call))
		give_up(join, &call);
	for (size_t i = 1; i <= join->setup.limits.window; i++)
		give_up(join, slot_of(join, join->latest_id + i));
	while (backlog_take_oldest(join->early, &operation))
		write_without_call(join, &operation);
	while (backlog_take_oldest(join->open_ranges, &range))
		if (range.head.kind == SPOOL_RANGE_BEGIN)
			write_range(join, &range, false);
}

bool join_check(const struct join *join, struct error *err)
{
	return emitter_check(join->emitter, err);
}
