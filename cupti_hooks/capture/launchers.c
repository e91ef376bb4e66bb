#include "cupti_hooks/capture/launchers.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "cupti_hooks/tracing/feature.h"

#define BACKWARD_THREAD_NAME "pt_autograd"
#define STARTING_NS (100 * MILLISECOND_NS)

static _Atomic int backward_threads, other_threads;
static __thread _Atomic int *counted_in;

void launchers_count_this_thread(void)
{
	char name[17] = "";
	if (counted_in)
		return;
	prctl(PR_GET_NAME, name);
	bool is_backward = strncmp(name, BACKWARD_THREAD_NAME, strlen(BACKWARD_THREAD_NAME)) == 0;
	counted_in = is_backward ? &backward_threads : &other_threads;
	++*counted_in;
}

bool launchers_are_several(void)
{
	return backward_threads > 1 || other_threads > 1;
}

bool launchers_are_elsewhere(void)
{
	return !counted_in && backward_threads + other_threads > 0;
}

bool launchers_may_be_coming(void)
{
	static _Atomic nlink_t known_links;
	static _Atomic int64_t changed_ns;
	struct stat tasks; /* has a link for each thread */
	int64_t time_ns = clock_ns(CLOCK_MONOTONIC);
	if (stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink != known_links) {
		changed_ns = time_ns;
		known_links = tasks.st_nlink;
	}
	return time_ns - changed_ns < STARTING_NS;
}

static void first_work(struct thread *unused)
{
	(void)unused;
	launchers_count_this_thread();
}

static void thread_ending(struct thread *unused)
{
	(void)unused;
	if (counted_in)
		--*counted_in;
	counted_in = NULL;
}

const struct feature launchers_feature = {.first_work = first_work, .thread_ending = thread_ending};
