#include "cupti_hooks/support/errand.h"

#include "cupti_hooks/support/fork_gate.h"
#include "cupti_hooks/support/own_thread.h"

#define PATIENCE_NS SECOND_NS

static bool is_needed(const struct errand *errand)
{
	FORKS_HELD_OFF(no_fork);
	return no_fork && errand->is_needed();
}

static void *run(void *argument)
{
	struct errand *errand = argument;
	FORKS_HELD_OFF(no_fork);
	if (no_fork)
		errand->run();
	errand->is_taken = false;
	return NULL;
}

void errand_do(struct errand *errand)
{
	pthread_t thread;
	if (atomic_exchange(&errand->is_taken, true))
		return;
	if (!is_needed(errand) || own_thread_start(&thread, run, errand) != 0) {
		errand->is_taken = false;
		return;
	}
	int cancel_state; /* sleeping is a cancellation point */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	int64_t deadline_ns = now_ns() + PATIENCE_NS;
	while (errand->is_taken && now_ns() < deadline_ns)
		nanosleep(&(struct timespec){.tv_nsec = MILLISECOND_NS}, NULL);
	pthread_setcancelstate(cancel_state, NULL);
}
