/* Counts the living threads that have made GPU work. */
#pragma once

#include <stdbool.h>

void launchers_count_this_thread(void);
/* One thread and one of PyTorch's backward threads are not several, since they take turns. */
bool launchers_are_several(void);
/* Whether there are some, and this thread is not among them. */
bool launchers_are_elsewhere(void);
/* Whether the process's number of threads has just changed, so that one may be about to launch. It
 * compares with earlier calls, so ask often. */
bool launchers_may_be_coming(void);
