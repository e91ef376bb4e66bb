/* Samples one thread, in whichever ways the machine allows, and joins equal samples. */
#pragma once

#include "attrib/launch/host_sampling/mixed_sample.h"

/* Not a round number, so that it falls out of step with a program's own timers. */
#define HOST_SAMPLE_PERIOD_NS INT64_C(1237000)

/* What the threads of a process share. */
struct sampled_process {
	int pid;
	bool can_read_memory;
	struct sample_writer *writer;
	struct mapped_code *code;
	struct remote_python python;
	struct python_reader *python_reader; /* NULL until an interpreter is found */
	struct native_stack native;          /* these two are scratch */
	uint8_t stack_bytes[256 << 10];
};

struct thread_sampler;

struct thread_sampler *thread_sampler_create(struct sampled_process *process, int tid);
void thread_sampler_destroy(struct thread_sampler *sampler);

/* Call about once a period. False once the thread has ended. */
bool thread_sampler_tick(struct thread_sampler *sampler);

/* Writes the stretch that is still growing. */
void thread_sampler_flush(struct thread_sampler *sampler);
/* After that, when the ids of stacks have become void. */
void thread_sampler_forget_stack(struct thread_sampler *sampler);
