#include "cupti_hooks/torch/backward.h"

#include "cupti_hooks/capture/capture_range.h"
#include "cupti_hooks/capture/switch.h"
#include "cupti_hooks/output/definitions.h"
#include "cupti_hooks/python/frames.h"
#include "cupti_hooks/torch/record_function.h"
#include "cupti_hooks/tracing/thread.h"

enum {
	NODE_BITS = 20, /* the latest nodes that are remembered, in 8 MB */
	MAX_NESTING = 16,
};

/* A node that the thread is running, or has just run. */
struct running_node {
	int pass;
	uint32_t forward;         /* stack; 0 if unknown */
	const char *python_frame; /* the thread's innermost, when it began */
};

/* Passes nest, as when a checkpoint runs one inside its node. */
struct backward_thread {
	size_t depth;
	struct running_node nodes[MAX_NESTING + 2];
	struct id_table links; /* own and forward stack -> linked stack */
};

extern const struct feature backward_feature;

static struct backward_functions torch;
static _Atomic bool is_started;
static __thread struct backward_thread own;
/* By place_of: tag_of in the upper half, and the stack that made the node. */
static _Atomic uint64_t made_nodes[1 << NODE_BITS];
static _Atomic(const struct backward_thread *) last_to_end_node;

/* A thread's nodes lie side by side, and those of the next thread far from them. */
static _Atomic uint64_t *place_of(uint64_t thread, uint64_t number)
{
	return &made_nodes[(number + thread * 648055) % COUNT_OF(made_nodes)];
}

static uint32_t tag_of(uint64_t thread, uint64_t number)
{
	return (uint32_t)thread << 16 | (uint16_t)(number >> NODE_BITS);
}

int backward_pass(void)
{
	return LOAD_ACQUIRE(is_started) ? torch.current_pass() : -1;
}

static const char *python_frame_of(const struct thread *thread)
{
	return thread->stacks.mixed && !python.is_finalizing()
		       ? frames_innermost(python.own_thread_state())
		       : NULL;
}

/* Between nodes the engine adds up the gradients that the last one gave, so that one counts. */
static const struct running_node *node_at_work(void)
{
	int pass = torch.current_pass();
	if (pass < 0 || own.depth > MAX_NESTING)
		return NULL;
	const struct running_node *last = &own.nodes[own.depth];
	if (last->pass == pass && last->forward)
		return last;
	return own.depth && last[-1].pass == pass && last[-1].forward ? last - 1 : NULL;
}

COLD static uint32_t define_link(struct id_key key)
{
	struct spool_linked_stack record = {
		.head = SPOOL_HEAD(spool_linked_stack, SPOOL_LINKED_STACK),
		.own = key.high,
		.forward = key.low,
	};
	uint32_t id = define_once(&record.head, NULL, 0);
	id_table_cache(&own.links, key, id, ID_TABLE_CACHE_ENTRIES);
	return id ? id : record.own;
}

/* `node` may be NULL. */
static uint32_t link_to(const struct running_node *node, uint32_t stack)
{
	if (!node || !stack)
		return stack;
	struct id_key key = {stack, node->forward};
	uint32_t id = id_table_get(&own.links, key);
	return LIKELY(id) ? id : define_link(key);
}

uint32_t backward_link(uint32_t stack)
{
	return link_to(node_at_work(), stack);
}

/* A node that another node makes, for a second derivative, has no line but that node's. */
static uint32_t stack_of_new_node(struct thread *thread)
{
	const struct running_node *maker = node_at_work();
	if (maker && maker->python_frame == python_frame_of(thread))
		return maker->forward;
	return link_to(maker, stacks_capture(&thread->stacks));
}

static uint32_t find_forward(const struct record_function *record, int pass)
{
	int64_t number = record_function_number(record);
	/* A parameter's accumulation has no number. It runs right after the node that feeds it. */
	if (number < 0) {
		const struct running_node *last = &own.nodes[own.depth];
		return last->pass == pass && LOAD_RELAXED(last_to_end_node) == &own ? last->forward
										    : 0;
	}
	uint64_t thread = record_function_forward_thread(record);
	uint64_t made = LOAD_RELAXED(*place_of(thread, number));
	return made >> 32 == tag_of(thread, number) ? (uint32_t)made : 0;
}

static void **start_node(void **context, const struct record_function *record)
{
	*context = NULL;
	VISIT(visit);
	if (own.depth <= MAX_NESTING) {
		int pass = torch.current_pass();
		own.nodes[own.depth] = (struct running_node){
			.pass = pass,
			.forward = find_forward(record, pass),
			.python_frame = visit.thread ? python_frame_of(visit.thread) : NULL,
		};
		own.nodes[own.depth + 1].forward = 0;
	}
	own.depth++;
	if (visit.thread)
		thread_follow(visit.thread, &backward_feature, true);
	return context;
}

static void end_node(const struct record_function *record, void *context)
{
	(void)record, (void)context;
	own.depth -= own.depth > 0;
	STORE_RELAXED(last_to_end_node, &own);
}

/* PyTorch is slower for each node while anyone listens. A node that is made while nobody does has
 * no forward line anyway. */
static void listen_to_nodes(bool listens)
{
	static atomic_flag is_changing = ATOMIC_FLAG_INIT;
	static _Atomic uint64_t subscription;
	if (LIKELY(listens == (subscription != 0)) || atomic_flag_test_and_set(&is_changing))
		return;
	if (subscription)
		record_function_unsubscribe(subscription);
	subscription =
		listens ? record_function_subscribe(SCOPE_BACKWARD_NODE, start_node, end_node) : 0;
	atomic_flag_clear(&is_changing);
}

uint64_t backward_number_node(void)
{
	uint64_t number = torch.next_number();
	VISIT(visit);
	if (!visit.thread || LOAD_RELAXED(spool_state) != SPOOL_OPEN)
		return number;
	bool is_awake = !switch_is_asleep();
	listen_to_nodes(is_awake);
	if (is_awake && !capture_range_is_paused()) {
		uint64_t thread = record_function_thread();
		STORE_RELAXED(*place_of(thread, number), (uint64_t)tag_of(thread, number) << 32 |
								 stack_of_new_node(visit.thread));
	}
	return number;
}

static void link_call(struct thread *thread, const struct driver_call *call)
{
	(void)call;
	struct spool_call *record = thread->call.record;
	record->stack = backward_link(record->stack);
	if (torch.current_pass() < 0)
		thread_follow(thread, &backward_feature, false);
}

void backward_start(struct backward_functions functions)
{
	torch = functions;
	STORE_RELEASE(is_started, true);
	listen_to_nodes(true);
}

static void thread_ending(struct thread *thread)
{
	(void)thread;
	id_table_clear(&own.links);
}

const struct feature backward_feature = {.record_opened = link_call,
					 .thread_ending = thread_ending};
