#include "cupti_hooks/support/own_thread.h"

#include <signal.h>

int own_thread_start(pthread_t *thread, void *(*body)(void *), void *argument)
{
	/* The new thread inherits this mask. */
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int failure = pthread_create(thread, NULL, body, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!failure)
		pthread_detach(*thread);
	return failure;
}

void steady_condition_init(pthread_cond_t *condition)
{
	pthread_condattr_t attributes;
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attributes);
	pthread_condattr_destroy(&attributes);
}
