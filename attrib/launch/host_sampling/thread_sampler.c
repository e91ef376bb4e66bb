#include "attrib/launch/host_sampling/thread_sampler.h"

#include <errno.h>

#include "attrib/launch/host_sampling/perf_clock.h"
#include "attrib/launch/host_sampling/refusals.h"
#include "attrib/launch/host_sampling/thread_status.h"
#include "attrib/profile/rows.h"

/* A sample stands for the time since the last one, unless that is longer than this. */
#define REACH_NS (HOST_SAMPLE_PERIOD_NS * 3 / 2)
/* So much running time without samples, and a third of all, deserves a note. */
#define NOTABLE_MISS_NS INT64_C(300000000)

struct thread_sampler {
	struct sampled_process *process;
	int tid;
	struct thread_files files;
	struct perf_clock *clock; /* NULL where it is refused */
	int clock_refusal;
	uint64_t python_state;
	uint64_t python_digest;     /* at the last tick; 0 if its frames were changing */
	int64_t python_read_ns;     /* when that was */
	struct thread_status still; /* while it is blocked at the stack of `stretch`; else zeros */
	struct host_record_stretch stretch; /* the latest */
	int64_t running_ns, sampled_ns;     /* in native code */
};

static int64_t now_ns(void)
{
	return g_get_monotonic_time() * 1000;
}

struct thread_sampler *thread_sampler_create(struct sampled_process *process, int tid)
{
	struct thread_sampler *sampler = g_new0(struct thread_sampler, 1);

	sampler->process = process;
	sampler->tid = tid;
	sampler->stretch.tid = tid;
	thread_files_init(&sampler->files, process->pid, tid);
	sampler->clock = perf_clock_create(tid, HOST_SAMPLE_PERIOD_NS);
	sampler->clock_refusal = sampler->clock || errno == ESRCH ? 0 : errno;
	return sampler;
}

void thread_sampler_destroy(struct thread_sampler *sampler)
{
	if (!sampler)
		return;
	thread_sampler_flush(sampler);
	thread_files_deinit(&sampler->files);
	perf_clock_destroy(sampler->clock);
	g_free(sampler);
}

void thread_sampler_flush(struct thread_sampler *sampler)
{
	struct host_record_stretch centred = sampler->stretch;

	/* A sample says as much of the time after it as of the time before. */
	centred.start_ns += HOST_SAMPLE_PERIOD_NS / 2;
	centred.end_ns += HOST_SAMPLE_PERIOD_NS / 2;
	if (centred.stack && centred.end_ns > centred.start_ns)
		sample_writer_stretch(sampler->process->writer, centred);
	sampler->stretch.start_ns = sampler->stretch.end_ns;
}

void thread_sampler_forget_stack(struct thread_sampler *sampler)
{
	sampler->stretch.stack = 0;
	sampler->still = (struct thread_status){0};
}

/* With no stack, the time stays unaccounted for. */
static void add_sample(struct thread_sampler *sampler, int64_t time_ns, uint32_t stack,
		       uint16_t flags)
{
	struct host_record_stretch *stretch = &sampler->stretch;
	bool adjoins = time_ns - stretch->end_ns <= REACH_NS;

	if (time_ns <= stretch->end_ns)
		return;
	if (!adjoins || stack != stretch->stack || flags != stretch->head.flags) {
		thread_sampler_flush(sampler);
		stretch->start_ns = adjoins ? stretch->end_ns : time_ns - HOST_SAMPLE_PERIOD_NS;
		stretch->stack = stack;
		stretch->head.flags = flags;
	}
	stretch->end_ns = time_ns;
}

static struct mixed_sample empty_sample(const struct sampled_process *process)
{
	return (struct mixed_sample){.interpreter =
					     process->python_reader ? &process->python : NULL};
}

/* False if its frames were torn. Leaves `sample->python` NULL if it has none. */
static bool read_python(struct thread_sampler *sampler, struct mixed_sample *sample,
			bool stands_still)
{
	struct sampled_process *process = sampler->process;

	if (!process->python_reader)
		return true;
	sampler->python_state =
		remote_python_thread(&process->python, sampler->tid, sampler->python_state);
	if (!sampler->python_state)
		return true;

	struct python_stack *stack =
		python_reader_read(process->python_reader, sampler->python_state, stands_still);
	sample->python = stack && stack->depth ? stack : NULL;
	/* A thread of a library may get a new state for each of its calls into Python. */
	if (!sample->python)
		sampler->python_state = 0;
	return stack != NULL;
}

/* Adds the clock's samples that stand by themselves, having no Python frames. */
static void add_native_samples(struct thread_sampler *sampler)
{
	struct sampled_process *process = sampler->process;
	struct mixed_sample sample = empty_sample(process);
	struct stack_copy copy;
	int64_t time_ns;

	sample.native = &process->native;
	while (sampler->clock && perf_clock_next(sampler->clock, &copy, &time_ns)) {
		native_stack_walk(&process->native, process->code, &copy);
		if (mixed_sample_runs_python(&sample) ||
		    (sample.interpreter && process->native.is_cut))
			continue;
		add_sample(sampler, time_ns, mixed_sample_write(&sample, process->writer), 0);
		sampler->sampled_ns += HOST_SAMPLE_PERIOD_NS;
	}
}

/* Takes all the clock's samples. Returns the time of the newest, or 0. */
static int64_t take_newest(struct thread_sampler *sampler, struct stack_copy *copy)
{
	int64_t time_ns = 0;

	while (sampler->clock && perf_clock_next(sampler->clock, copy, &time_ns))
		continue;
	return time_ns;
}

/* The clock's sample is of an earlier moment, so it counts only during a call that has lasted. */
static void attach_native_frames(struct thread_sampler *sampler, struct mixed_sample *sample,
				 bool is_blocked)
{
	struct sampled_process *process = sampler->process;
	struct stack_copy copy;

	if (take_newest(sampler, &copy) <= sampler->python_read_ns || is_blocked ||
	    !sample->python || !sample->python->is_whole ||
	    sample->python->digest != sampler->python_digest)
		return;
	native_stack_walk(&process->native, process->code, &copy);
	sample->native = &process->native;
	if (!mixed_sample_is_one_call(sample, &copy))
		sample->native = NULL;
}

static void count_native_time(struct thread_sampler *sampler)
{
	int64_t missed_ns = (sampler->running_ns += HOST_SAMPLE_PERIOD_NS) - sampler->sampled_ns;

	if (sampler->clock && !perf_clock_covers_kernel(sampler->clock) &&
	    missed_ns > MAX(NOTABLE_MISS_NS, sampler->running_ns / 3))
		refusal_note_kernel(sampler->process->writer);
}

/* Also for a blocked thread that cannot be proved to stand still. */
static void sample_moving(struct thread_sampler *sampler, bool is_blocked)
{
	struct sampled_process *process = sampler->process;
	struct mixed_sample sample = empty_sample(process);
	int64_t time_ns = now_ns();

	if (read_python(sampler, &sample, false) && !sample.python) {
		add_native_samples(sampler);
		if (!is_blocked)
			count_native_time(sampler);
	} else {
		attach_native_frames(sampler, &sample, is_blocked);
		add_sample(sampler, time_ns, mixed_sample_write(&sample, process->writer),
			   is_blocked ? HOST_SAMPLE_BLOCKED : 0);
	}
	sampler->python_digest =
		sample.python && sample.python->is_whole ? sample.python->digest : 0;
	sampler->python_read_ns = time_ns;
}

static void sample_blocked(struct thread_sampler *sampler, const struct thread_status *status)
{
	struct sampled_process *process = sampler->process;
	struct mixed_sample sample = empty_sample(process);
	struct stack_copy copy = {.pid = process->pid,
				  .bytes = process->stack_bytes,
				  .capacity = sizeof process->stack_bytes};
	int64_t time_ns = now_ns();
	struct thread_status after;

	add_native_samples(sampler);
	registers_set(&copy.registers, REGISTER_SP, status->sp);
	registers_set(&copy.registers, REGISTER_PC, status->pc);
	if (status->sp) {
		native_stack_walk(&process->native, process->code, &copy);
		sample.native = &process->native;
	}
	bool is_read = read_python(sampler, &sample, true) &&
		       thread_status_read(&sampler->files, &after) &&
		       thread_stood_still(status, &after) &&
		       (sample.python || !sample.native || !mixed_sample_runs_python(&sample));
	uint32_t stack = is_read ? mixed_sample_write(&sample, process->writer) : 0;

	add_sample(sampler, time_ns, stack, HOST_SAMPLE_BLOCKED);
	/* A walk that was cut may go further once the process's map has been read again. */
	if (stack && sampler->stretch.stack == stack && !(sample.native && sample.native->is_cut))
		sampler->still = *status;
	sampler->python_digest = 0;
}

bool thread_sampler_tick(struct thread_sampler *sampler)
{
	struct sampled_process *process = sampler->process;
	int64_t time_ns = now_ns();
	struct thread_status status;

	if (!thread_status_read(&sampler->files, &status))
		return false;
	if (sampler->clock_refusal)
		refusal_note_clock(process->writer, sampler->clock_refusal);
	if (sampler->files.refusal && process->can_read_memory)
		refusal_note_blocked(process->writer, sampler->files.refusal);
	sampler->clock_refusal = sampler->files.refusal = 0;

	if (thread_stood_still(&sampler->still, &status)) {
		sampler->stretch.end_ns = MAX(sampler->stretch.end_ns, time_ns);
		return true;
	}
	sampler->still = (struct thread_status){0};
	if (status.is_blocked && status.turns && process->can_read_memory)
		sample_blocked(sampler, &status);
	else
		sample_moving(sampler, status.is_blocked);
	return true;
}
