#include "cupti_hooks/capture/switch.h"

#include <pthread.h>
#include <sched.h>

#include "cupti_hooks/capture/capture_range.h"
#include "cupti_hooks/capture/gpu_idle.h"
#include "cupti_hooks/capture/launchers.h"
#include "cupti_hooks/capture/right_of_way.h"
#include "cupti_hooks/format/environment.h"
#include "cupti_hooks/graphs/graphs.h"
#include "cupti_hooks/health/runtime_release.h"
#include "cupti_hooks/output/rings.h"
#include "cupti_hooks/output/spool.h"
#include "cupti_hooks/tracing/kernels.h"
#include "cupti_hooks/tracing/subscription.h"

#define LOCK_PATIENCE_NS (2 * SECOND_NS)
/* For the thread that finalized CUPTI to get out of CUPTI's code, from which it was called back. */
#define SETTLING_NS (5 * MILLISECOND_NS)

enum stage {
	DETACHED,
	ATTACHED, /* with records off */
	TRACING,
	/* The way down, which a start, a graph or a second thread ends at any step but the last: */
	STOPPING, /* the recorded calls run out */
	DRAINING, /* records are off, and the last ones come in */
	CLOSING,  /* frequent calls are passed over, and the open ones run out */
	ARMED,    /* the next wait that leaves the GPUs idle finalizes CUPTI */
	PROBING,  /* whether they are */
	DISARMING,
	FINALIZING,
};

_Atomic bool switch_is_going_down;

/* Held across calls into CUPTI, so the program's threads wait for it only so long. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum stage stage;
static attach_function *attach_to_cupti;
static void (*after_records)(void);
static bool start_is_due, was_attached;
static _Atomic bool paused, start_failed;
static bool samples_kernels, has_nested_kernels;
static _Atomic bool has_rested;
static _Atomic int64_t finalized_ns;

static bool advance(enum stage from, enum stage to)
{
	return atomic_compare_exchange_strong(&stage, &from, to);
}

/* Whoever finds it disarmed must find the subscription active, or would take it for lost. A probe
 * is waited for, since it would spoil a capture that the caller is about to begin. */
static void disarm(void)
{
	for (enum stage now; (now = stage) >= ARMED && now <= DISARMING;) {
		if (!advance(ARMED, DISARMING)) {
			sched_yield();
			continue;
		}
		subscription_mark_resumed();
		stage = CLOSING;
	}
}

bool switch_is_asleep(void)
{
	return stage == DETACHED && finalized_ns;
}

static bool is_finalizing(void)
{
	return stage == FINALIZING ||
	       (switch_is_asleep() && clock_ns(CLOCK_MONOTONIC) - finalized_ns < SETTLING_NS);
}

static bool is_off(void)
{
	return paused || capture_range_is_over();
}

/* CUPTI must not be finalizing, nor armed for that. False if it refuses. */
static bool attach(void)
{
	if (stage == DETACHED && !attach_to_cupti())
		return false;
	if (switch_is_going_down)
		kernels_invalidate(); /* modules may have come and gone unseen */
	if (stage == DETACHED) {
		if (was_attached)
			capture_range_note_new_ids();
		was_attached = true;
	}
	stage = stage == TRACING || stage == STOPPING ? TRACING : ATTACHED;
	switch_is_going_down = false;
	return subscription_is_active();
}

/* Callbacks come on ahead of records, so that no operation lacks a call that says whether to keep
 * it. */
static bool trace(void)
{
	struct subscription_failure failure;
	if (!attach())
		return false;
	if (stage == TRACING)
		return true;
	subscription_see_frequent_calls();
	if (!subscription_start_records(&failure)) {
		subscription_note_failure(&failure);
		return false;
	}
	stage = TRACING;
	if (after_records)
		after_records();
	after_records = NULL;
	return true;
}

static void turn_back(void)
{
	disarm();
	if (stage >= STOPPING && stage < FINALIZING)
		attach();
}

/* The launches that a graph is captured from give its nodes their lines. */
static void follow_capture(void)
{
	turn_back();
	if (stage == ATTACHED && subscription_is_active())
		subscription_see_frequent_calls();
}

/* On the program's threads: a capture range, or the capture of a graph, begins. */
static void wake(bool wants_records)
{
	struct timespec deadline = timespec_of(now_ns() + LOCK_PATIENCE_NS);
	if (stage == TRACING || pthread_mutex_timedlock(&mutex, &deadline) != 0)
		return;
	if (wants_records && !is_off() && !start_is_due && !start_failed &&
	    spool_state == SPOOL_OPEN)
		start_failed = !trace();
	else if (!wants_records)
		follow_capture();
	pthread_mutex_unlock(&mutex);
}

static bool rise_as_needed(void)
{
	return !paused && capture_range_is_entered() ? trace() : attach();
}

/* The hook can keep a graph with such kernels from faulting only if it sees the graph being made
 * (children/nested_graphs.h), and the sampler belongs to contexts from their start. */
static bool must_stay_attached(void)
{
	return samples_kernels || has_nested_kernels;
}

bool switch_start(attach_function *attach_now, void (*after_first_records)(void), bool is_paused)
{
	after_records = after_first_records;
	attach_to_cupti = attach_now;
	paused = is_paused;
	samples_kernels = getenv(HOOK_ENV_LINES) != NULL;
	has_nested_kernels = is_paused && runtime_launches_from_device();
	capture_range_pause(is_paused);
	has_rested = !capture_range_is_on();
	pthread_mutex_lock(&mutex);
	bool started = samples_kernels ? trace()
				       : (is_paused && !must_stay_attached()) || rise_as_needed();
	pthread_mutex_unlock(&mutex);
	if (started)
		capture_range_on_need(wake);
	return started;
}

static bool can_finalize(void)
{
	return !samples_kernels && cupti_can_stop_records_safely() && cupti.Finalize &&
	       driver.CtxRecordEvent;
}

static bool work_bars_finalizing(void)
{
	return graphs_are_in_use() || launchers_are_several();
}

static bool is_safe_to_finalize(void)
{
	return can_finalize() && !has_nested_kernels && !work_bars_finalizing();
}

static bool may_detach(void)
{
	return is_off() && is_safe_to_finalize();
}

void switch_pause(bool is_paused)
{
	pthread_mutex_lock(&mutex);
	paused = is_paused;
	start_is_due = !is_paused;
	start_failed = false;
	pthread_mutex_unlock(&mutex);
	if (is_paused)
		capture_range_pause(true);
}

/* Before each way down. It reads every library, so the program must not have to wait for it. */
static void look_for_nested_kernels(void)
{
	pthread_mutex_unlock(&mutex);
	bool found = runtime_launches_from_device();
	pthread_mutex_lock(&mutex);
	has_nested_kernels = found;
}

/* Returns whether there is another step to take. */
static bool step_down(void)
{
	switch (atomic_load(&stage)) {
	case TRACING:
		has_rested = true;
		stage = STOPPING;
		return true;
	case STOPPING:
		if (rings_oldest_open_call_ns(INT64_MAX) == INT64_MAX) {
			subscription_stop_records();
			stage = DRAINING;
		}
		return true;
	case ATTACHED:
		stage = DRAINING;
		return true;
	case DRAINING:
		if (subscription_buffers_out() == 0) {
			subscription_see_frequent_calls();
			switch_is_going_down = true;
			stage = CLOSING;
		}
		return true;
	case CLOSING:
		if (!threads_are_outside_calls())
			return true;
		capture_range_forget_calls();
		capture_range_note_blindness();
		subscription_mark_ended();
		stage = ARMED;
		return false;
	default:
		return false;
	}
}

/* As after a range that could not wait for the lock. */
static bool is_behind(void)
{
	return !is_off() && !start_failed && spool_state == SPOOL_OPEN && stage != TRACING &&
	       capture_range_is_entered();
}

static void rise(void)
{
	disarm();
	if (is_finalizing())
		return;
	RIGHT_OF_WAY;
	start_failed = !capture_range_is_over() && !rise_as_needed();
	if (start_is_due && !start_failed)
		capture_range_pause(false);
	start_is_due = false;
}

bool switch_step(void)
{
	if (is_off() && stage != DETACHED)
		launchers_may_be_coming(); /* or the first wait would find the number new */
	pthread_mutex_lock(&mutex);
	if (start_is_due || is_behind())
		rise();
	bool goes_down = may_detach();
	if (goes_down && (stage == TRACING || stage == ATTACHED) && subscription_is_active()) {
		look_for_nested_kernels();
		goes_down = may_detach();
	}
	if (!goes_down)
		turn_back();
	bool has_more = start_is_due || (goes_down && subscription_is_active() && step_down());
	pthread_mutex_unlock(&mutex);
	return has_more;
}

enum control_state switch_state(void)
{
	if (!paused)
		return start_failed ? CONTROL_BROKEN : CONTROL_ON;
	if (stage == DETACHED || is_safe_to_finalize())
		return CONTROL_OFF;
	if (!can_finalize())
		return CONTROL_OFF_BUT_TRACED;
	if (has_nested_kernels)
		return CONTROL_OFF_BUT_NESTED;
	return graphs_are_in_use() ? CONTROL_OFF_BUT_GRAPHS : CONTROL_OFF_BUT_THREADS;
}

void switch_finish(void)
{
	disarm();
}

bool switch_has_rested(void)
{
	return has_rested;
}

static void finalize(void)
{
	RIGHT_OF_WAY;
	cupti.Finalize();
}

/* CUPTI's manual asks for the exit of a driver call. Finalizing waits for all work on the GPUs,
 * which may wait for this very thread, so there must be none. */
static void finalize_after(const struct api *api, CUcontext context)
{
	if (!api->blocking || work_bars_finalizing() || launchers_are_elsewhere() ||
	    launchers_may_be_coming() || !advance(ARMED, PROBING))
		return;
	if (!gpus_are_idle(context)) {
		stage = ARMED;
		return;
	}
	stage = FINALIZING;
	finalize();
	finalized_ns = clock_ns(CLOCK_MONOTONIC);
	stage = DETACHED;
}

bool switch_takes_call(const struct api *api, const CUpti_CallbackData *data)
{
	bool is_entry = data->callbackSite == CUPTI_API_ENTER;
	if (api->api_class == SPOOL_API_GRAPH_BUILD || api->api_class == SPOOL_API_GRAPH_LAUNCH)
		disarm();
	if (api_makes_gpu_work(api))
		launchers_count_this_thread();
	if (!switch_takes_event())
		return is_entry && api_is_frequent(api);
	if (!is_entry)
		finalize_after(api, data->context);
	return true;
}

bool switch_takes_event(void)
{
	enum stage now = stage;
	return now == ARMED || now == PROBING || now == FINALIZING || now == DETACHED;
}
