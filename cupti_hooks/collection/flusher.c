#include "cupti_hooks/collection/flusher.h"

#include <pthread.h>

#include "cupti_hooks/capture/capture_range.h"
#include "cupti_hooks/capture/requests.h"
#include "cupti_hooks/capture/switch.h"
#include "cupti_hooks/children/nested_graphs.h"
#include "cupti_hooks/collection/activity.h"
#include "cupti_hooks/health/health.h"
#include "cupti_hooks/output/notes.h"
#include "cupti_hooks/output/spool.h"
#include "cupti_hooks/support/own_thread.h"
#include "cupti_hooks/tracing/devices.h"
#include "cupti_hooks/tracing/process.h"
#include "cupti_hooks/tracing/subscription.h"
#include "cupti_hooks/tracing/thread.h"

#define DRAIN_PERIOD_NS (10 * MILLISECOND_NS) /* a ring holds about 25 ms of launches */
#define FLUSH_PERIOD_NS (100 * MILLISECOND_NS)
#define POLL_PERIOD_NS (MILLISECOND_NS / 4)
#define KERNEL_PATIENCE_NS SECOND_NS
#define FLUSH_PATIENCE_NS (10 * SECOND_NS)

enum {
	/* Far more launches than CUPTI's buffers and the driver's queues hold between them. */
	LAUNCHES_SURELY_MISSING = 1 << 19,
	STALL_FLUSHES = 100,
	HELD_RECORDS_WARNING_MIB = 256,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static enum {
	NOT_STARTED,
	RUNNING,
	ASKED_TO_FINISH,
	FINISHED
} stage;
static _Atomic bool flush_is_safe = true;

static int64_t steady_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static void flush_cupti(uint32_t flags)
{
	if (!health_check_subscription())
		return;
	CUptiResult result = cupti.ActivityFlushAll(flags);
	if (result != CUPTI_SUCCESS && !devices_have_faulted())
		note(SPOOL_NOTE_CUPTI_ERROR,
		     "CUPTI could not deliver its records (%s), so some GPU work may have no time",
		     cupti_result_name(result));
}

/* CUPTI does not tell when another client registers its own buffers. Records just stop coming. */
static void check_records_arrive(uint64_t launches, uint64_t tolerance)
{
	if (spool_state == SPOOL_OPEN && subscription_is_active() && !devices_have_faulted() &&
	    !switch_has_rested() && launches > activity_launches_accounted_for() + tolerance)
		note(SPOOL_NOTE_OTHER_CLIENT,
		     "another tool in the program (such as torch.profiler) seems to have taken "
		     "CUPTI's records over, so later launches have no GPU time; turn that tool "
		     "off");
}

/* On a loaded machine records lag far behind their launches, but they keep coming. */
static bool records_have_stalled(void)
{
	static uint64_t last_count;
	static int quiet_flushes;
	uint64_t count = activity_launches_accounted_for();
	quiet_flushes = count == last_count ? quiet_flushes + (quiet_flushes < STALL_FLUSHES) : 0;
	last_count = count;
	return quiet_flushes == STALL_FLUSHES;
}

/* Nothing can bound this memory without harm: a forced flush would lose the records' times, and
 * holding launches back could hang a kernel that waits for them. */
static void check_held_records(void)
{
	if (subscription_bytes_out() >> 20 >= HELD_RECORDS_WARNING_MIB)
		note(SPOOL_NOTE_HELD_RECORDS,
		     "CUPTI held over %d MiB of records in the program's memory, because much work "
		     "was launched while earlier work had not finished. If memory runs short, "
		     "synchronize more often, or record less with --capture-range",
		     HELD_RECORDS_WARNING_MIB);
}

static void write_checkpoint(void)
{
	struct spool_checkpoint checkpoint = {
		.head = SPOOL_HEAD(spool_checkpoint, SPOOL_CHECKPOINT), .time_ns = now_ns()};
	/* The margin covers a thread that has read the clock but not yet marked its call open. */
	checkpoint.settled_ns = rings_oldest_open_call_ns(checkpoint.time_ns - FLUSH_PERIOD_NS);
	spool_drain(&checkpoint, sizeof checkpoint);
}

/* A forced flush gives running kernels no time, so they get a chance to finish first. Returns what
 * is left of the patience. */
static int64_t collect_all_records(int64_t patience_ns)
{
	int64_t deadline_ns = steady_ns() + patience_ns;
	flush_cupti(0);
	while (subscription_is_active() && subscription_buffers_out() > 0 &&
	       !devices_have_faulted() && steady_ns() < deadline_ns) {
		nanosleep(&(struct timespec){.tv_nsec = POLL_PERIOD_NS}, NULL);
		flush_cupti(0);
	}
	flush_cupti(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
	FEATURES_RUN(flush, true);
	return deadline_ns - steady_ns();
}

static void end_spool(void)
{
	struct spool_end end = {SPOOL_HEAD(spool_end, SPOOL_END), now_ns()};
	if (!spool_drain(&end, sizeof end))
		note_failed_write(&end.head);
	if (!process_has_launcher_here())
		rings_unlink(); /* or a job's other nodes would keep them until they restart */
}

static void finish_recording(void)
{
	uint64_t launches = threads_launch_count();
	requests_finish();
	collect_all_records(spool_state == SPOOL_OPEN ? KERNEL_PATIENCE_NS : 0);
	check_records_arrive(launches,
			     nested_graphs_paused_records() ? LAUNCHES_SURELY_MISSING : 0);
	end_spool();
}

/* Returns whether the stage became `wanted` in time. */
static bool wait_for(unsigned wanted, int64_t timeout_ns)
{
	struct timespec deadline = timespec_of(steady_ns() + timeout_ns);
	pthread_mutex_lock(&mutex);
	while (stage != wanted && pthread_cond_timedwait(&changed, &mutex, &deadline) == 0)
		continue;
	bool reached = stage == wanted;
	pthread_mutex_unlock(&mutex);
	return reached;
}

static bool advance(unsigned from, unsigned to)
{
	pthread_mutex_lock(&mutex);
	bool advanced = stage == from;
	if (advanced) {
		stage = to;
		pthread_cond_broadcast(&changed);
	}
	pthread_mutex_unlock(&mutex);
	return advanced;
}

/* Kernel records make a graph that holds a parent kernel fault (children/nested_graphs.h). A hook
 * that has stopped recording does not guard against that, so it turns them off. */
static void stop_tracing_if_not_recording(void)
{
	static bool stopped;
	note_failed_write(NULL);
	if (spool_state == SPOOL_STOPPED && !stopped && subscription_is_active() &&
	    cupti_can_stop_records_safely()) {
		cupti.ActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
		stopped = true;
	}
}

static void *flush_until_exit(void *unused)
{
	pthread_setname_np(pthread_self(), "attrib-writer");
	int64_t flush_due_ns = steady_ns() + FLUSH_PERIOD_NS;
	int64_t pause_ns = DRAIN_PERIOD_NS;
	bool had_work = false;
	thread_clock_calibrate();
	while (!wait_for(ASKED_TO_FINISH, pause_ns)) {
		thread_clock_calibrate();
		check_held_records();
		had_work |= spool_drain(NULL, 0);
		bool is_switching = requests_follow();
		if (is_switching && capture_range_is_paused())
			flush_cupti(0);
		pause_ns = had_work || is_switching ? DRAIN_PERIOD_NS : flush_due_ns - steady_ns();
		if (steady_ns() < flush_due_ns)
			continue;
		flush_due_ns = steady_ns() + FLUSH_PERIOD_NS;
		flush_cupti(0);
		FEATURES_RUN(flush, false);
		if (records_have_stalled())
			check_records_arrive(threads_launch_count(), LAUNCHES_SURELY_MISSING);
		if (had_work)
			write_checkpoint();
		had_work = false;
		stop_tracing_if_not_recording();
	}
	finish_recording();
	advance(ASKED_TO_FINISH, FINISHED);
	return unused;
}

void flusher_start(void)
{
	steady_condition_init(&changed);
	pthread_t thread;
	int failure = own_thread_start(&thread, flush_until_exit, NULL);
	if (failure) {
		note(SPOOL_NOTE_OTHER,
		     "cannot start a thread (%s), so a crash would lose the last GPU times; raise "
		     "`ulimit -u`",
		     strerror(failure));
		return;
	}
	advance(NOT_STARTED, RUNNING);
}

void flusher_finish(void)
{
	/* exit() from a signal handler may have interrupted the hook, with its locks held. */
	bool interrupted_the_hook = current_thread && current_thread->busy;
	if (advance(RUNNING, ASKED_TO_FINISH)) {
		int64_t patience_ns =
			interrupted_the_hook ? 2 * KERNEL_PATIENCE_NS : FLUSH_PATIENCE_NS;
		flush_is_safe = wait_for(FINISHED, patience_ns);
	} else if (!interrupted_the_hook && subscription_is_active()) {
		finish_recording();
	} else if (!interrupted_the_hook) {
		end_spool();
	}
}

void flusher_settle_after_exit(bool has_operations)
{
	static int64_t patience_ns = KERNEL_PATIENCE_NS; /* for all such calls together */
	if (!flush_is_safe)
		return;
	if (has_operations)
		patience_ns = collect_all_records(patience_ns);
	spool_drain(NULL, 0);
}
