#include "cupti_hooks/capture/capture_range.h"

#include "cupti_hooks/format/environment.h"
#include "cupti_hooks/graphs/graphs.h"
#include "cupti_hooks/output/spool.h"
#include "cupti_hooks/support/id_table.h"
#include "cupti_hooks/tracing/subscription.h"

enum {
	/* Far more calls than CUPTI and the driver can have in flight. */
	REMEMBERED_CALLS = 1 << 23,
};

#define NVTX_PREFIX "nvtx:"

static enum {
	CAPTURE_EVERYTHING,
	CAPTURE_PROFILER_API,
	CAPTURE_NVTX,
} capture_mode;

static char *wanted_range;
static _Atomic bool is_on;
static _Atomic bool is_entered;
static _Atomic bool is_over;
/* Whether calls are admitted one by one. A process that records all along does not pay for it. */
static _Atomic bool is_gated;
static void (*_Atomic on_need)(bool wants_records);
static _Atomic uint32_t turns;
static _Atomic uint64_t recorded_calls[REMEMBERED_CALLS / 64];
/* Under the spool lock: */
static int open_ranges;
static int64_t ranges_left; /* 0 or less for no limit */
static bool is_paused, has_new_ids;
static int64_t opened_ns;            /* the spool was */
static struct id_table graph_on_ns;  /* executable -> its first recorded launch */
static struct id_table graph_off_ns; /* executable -> its first unrecorded launch since */

static void read_environment(void)
{
	const char *setting = getenv(HOOK_ENV_CAPTURE_RANGE);
	capture_mode = CAPTURE_EVERYTHING;
	if (setting && strcmp(setting, "profiler-api") == 0)
		capture_mode = CAPTURE_PROFILER_API;
	else if (setting && strncmp(setting, NVTX_PREFIX, strlen(NVTX_PREFIX)) == 0 &&
		 (wanted_range = strdup(setting + strlen(NVTX_PREFIX))))
		capture_mode = CAPTURE_NVTX;
	ranges_left = strtoll(getenv(HOOK_ENV_CAPTURE_COUNT) ?: "0", NULL, 10);
	is_gated = capture_mode != CAPTURE_EVERYTHING;
	is_entered = !is_gated;
	is_paused = getenv(HOOK_ENV_PAUSED) != NULL;
	is_gated = is_gated || is_paused;
	is_on = !is_gated;
}

static void write_state_as_of(int64_t time_ns)
{
	struct spool_recording record = {.head = SPOOL_HEAD(spool_recording, SPOOL_RECORDING),
					 .time_ns = time_ns,
					 .on = is_on};
	record.head.flags = has_new_ids ? SPOOL_RECORDING_NEW_IDS : 0;
	has_new_ids = false;
	spool_write(&record.head);
}

static void spool_opened(void)
{
	opened_ns = now_ns();
	if (is_gated)
		write_state_as_of(opened_ns);
}

/* The flusher that would wake CUPTI is not inherited. */
static void after_fork(void)
{
	on_need = NULL;
}

bool capture_range_is_on(void)
{
	return LOAD_RELAXED(is_on);
}

bool capture_range_is_entered(void)
{
	return is_entered;
}

bool capture_range_is_paused(void)
{
	return *(volatile bool *)&is_paused;
}

bool capture_range_is_over(void)
{
	return is_over;
}

/* Under the spool lock. */
static void update(void)
{
	bool on = is_entered && !is_paused;
	if (atomic_exchange(&is_on, on) == on)
		return;
	turns++;
	write_state_as_of(now_ns());
}

void capture_range_on_need(void (*function)(bool wants_records))
{
	on_need = function;
}

static void need(bool wants_records)
{
	void (*function)(bool) = on_need;
	if (function)
		function(wants_records);
}

static void set_recorded_calls(uint64_t bits)
{
	for (size_t i = 0; i < COUNT_OF(recorded_calls); i++)
		if (LOAD_RELAXED(recorded_calls[i]) != bits)
			STORE_RELAXED(recorded_calls[i], bits);
}

void capture_range_forget_calls(void)
{
	set_recorded_calls(0);
}

static void start_gating(bool has_recorded)
{
	set_recorded_calls(has_recorded ? UINT64_MAX : 0);
	is_gated = true;
	for (size_t id = 0; id < API_CALLBACK_LIMIT; id++)
		if (subscribed_apis[id].name)
			features_attach(&subscribed_apis[id]);
	SPOOL_LOCKED;
	if (has_recorded)
		write_state_as_of(opened_ns);
}

void capture_range_pause(bool paused)
{
	if (paused && !is_gated)
		start_gating(subscription_is_active());
	SPOOL_LOCKED;
	is_paused = paused;
	update();
}

void capture_range_note_new_ids(void)
{
	SPOOL_LOCKED;
	has_new_ids = true;
}

void capture_range_note_blindness(void)
{
	struct spool_recording record = {.head = SPOOL_HEAD(spool_recording, SPOOL_RECORDING),
					 .time_ns = now_ns()};
	record.head.flags = SPOOL_RECORDING_BLIND;
	spool_write(&record.head);
}

uint32_t capture_range_turns(void)
{
	return turns;
}

bool capture_range_matches(const char *domain, const char *name, size_t name_length)
{
	if (capture_mode != CAPTURE_NVTX || !name || strncmp(wanted_range, name, name_length) != 0)
		return false;
	const char *rest = wanted_range + name_length;
	return !rest[0] || (rest[0] == '@' && domain && strcmp(rest + 1, domain) == 0);
}

/* CUPTI is woken once the range counts as entered, so that it cannot go back to rest. */
static void turn_on(void)
{
	if (!is_entered)
		return;
	need(true);
	SPOOL_LOCKED;
	update();
}

/* Under the spool lock. A range that ends while the job is paused does not count. */
static void set_entered(bool entered)
{
	if (!entered && is_on && --ranges_left == 0)
		is_over = true;
	is_entered = entered && !is_over;
	if (!is_entered)
		update();
}

void capture_range_enter(void)
{
	{
		SPOOL_LOCKED;
		set_entered(++open_ranges > 0);
	}
	turn_on();
}

void capture_range_leave(void)
{
	SPOOL_LOCKED;
	set_entered(--open_ranges > 0);
}

static void remember_graph_launch(uint32_t graph, bool recorded)
{
	struct id_key key = {0, graph};
	SPOOL_LOCKED;
	if (recorded)
		id_table_remove(&graph_off_ns, key);
	struct id_table *table = recorded ? &graph_on_ns : &graph_off_ns;
	if (!id_table_get(table, key))
		id_table_cache(table, key, now_ns(), ID_TABLE_CACHE_ENTRIES);
}

/* Returns whether to record the call, and remembers that for its operations. */
static bool admit_call(uint32_t correlation, uint32_t graph)
{
	bool recorded = capture_range_is_on();
	_Atomic uint64_t *word = &recorded_calls[correlation % REMEMBERED_CALLS / 64];
	uint64_t bit = UINT64_C(1) << correlation % 64;
	if (recorded)
		*word |= bit;
	else
		*word &= ~bit;
	if (graph)
		remember_graph_launch(graph, recorded);
	return recorded;
}

bool capture_range_admits(const struct spool_operation *operation, uint32_t graph)
{
	if (!is_gated)
		return true;
	uint32_t correlation = operation->correlation;
	if (correlation)
		return recorded_calls[correlation % REMEMBERED_CALLS / 64] >> correlation % 64 & 1;
	/* Work in a conditional node's body has no correlation id, so its time decides. */
	SPOOL_LOCKED;
	int64_t on_ns = (int64_t)id_table_get(&graph_on_ns, (struct id_key){0, graph});
	int64_t off_ns = (int64_t)id_table_get(&graph_off_ns, (struct id_key){0, graph});
	return on_ns && operation->start_ns >= on_ns && (!off_ns || operation->start_ns < off_ns);
}

enum {
	IS_RECORDED = 1,
	STARTS_PROFILER,
	STOPS_PROFILER,
};

static uint8_t wants(const struct api *api)
{
	if (api_is_recorded(api))
		return is_gated ? IS_RECORDED : 0;
	if (api_matches(api, "cuProfilerStart"))
		return STARTS_PROFILER;
	return api_matches(api, "cuProfilerStop") ? STOPS_PROFILER : 0;
}

static void enter(struct thread *thread, const struct driver_call *call)
{
	struct open_call *open = &thread->call;
	if (call->tag != IS_RECORDED)
		return;
	open->recorded = admit_call(open->record->correlation, open->record->graph);
	/* A node made outside the capture range may be replayed inside it. */
	open->needs_stack = open->recorded || call->api->api_class == SPOOL_API_GRAPH_BUILD ||
			    graphs_capture_in_progress();
}

static void leave(struct thread *thread, const struct driver_call *call)
{
	(void)thread;
	if (call->api->role == ROLE_BEGIN_CAPTURE)
		need(false);
	if (call->tag == IS_RECORDED || capture_mode != CAPTURE_PROFILER_API)
		return;
	{
		SPOOL_LOCKED;
		set_entered(call->tag == STARTS_PROFILER);
	}
	turn_on();
}

const struct feature capture_range_feature = {
	.init = read_environment,
	.spool_opened = spool_opened,
	.after_fork = after_fork,
	.wants = wants,
	.enter = enter,
	.leave = leave,
};
