/* Lets CUPTI attach and detach beside threads that launch without a break.
 *
 * A launch holds a lock of the driver's for reading, and cuptiSubscribe and cuptiFinalize need it
 * for writing. The lock prefers readers, so CUPTI would wait for as long as launches overlap. There
 * are no callbacks by which to hold them, so the hook steps into the driver's calls of libc. */
#pragma once

#include "cupti_hooks/support/base.h"

/* `RIGHT_OF_WAY;` gives this thread's writes precedence until the end of the scope. Readers are
 * delayed, never blocked. One thread at a time. */
#define RIGHT_OF_WAY                                                                               \
	__attribute__((cleanup(right_of_way_end), unused)) bool has_right_of_way =                 \
		right_of_way_begin()
bool right_of_way_begin(void);
void right_of_way_end(const bool *began);
