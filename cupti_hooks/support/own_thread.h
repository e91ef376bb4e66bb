/* Threads of the hook's own. */
#pragma once

#include <pthread.h>

/* Starts a detached thread that takes none of the program's signals. Returns 0 or an errno. */
int own_thread_start(pthread_t *thread, void *(*body)(void *), void *argument);

/* A condition whose deadlines are on CLOCK_MONOTONIC. */
void steady_condition_init(pthread_cond_t *condition);
