/* Lets CUPTI attach beside threads that launch without a break.
 *
 * A launch holds a lock of the driver's for reading, and cuptiSubscribe needs it for writing. The
 * lock prefers readers, so CUPTI would wait for as long as launches overlap. It has no callbacks
 * yet by which to hold them, so the hook steps into the driver's calls of the C library. */
#pragma once

#include "cupti_hooks/support/base.h"

/* `RIGHT_OF_WAY;` gives this thread's writes precedence until the end of the scope. Readers are
 * delayed, never blocked. One thread at a time. */
#define RIGHT_OF_WAY                                                                               \
	__attribute__((cleanup(right_of_way_end), unused)) bool has_right_of_way =                 \
		right_of_way_begin()
bool right_of_way_begin(void);
void right_of_way_end(const bool *began);
