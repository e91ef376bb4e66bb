/* Work that needs the loader's lock. The loader may be in a constructor that waits for the very
 * call that the hook is in, or for a lock of the caller's, such as an allocator's. So another
 * thread does the work, and the call goes on without it after a while. */
#pragma once

#include "cupti_hooks/support/base.h"

/* Both run under FORKS_HELD_OFF, and never at the same time as either of them. */
struct errand {
	bool (*is_needed)(void); /* on the calling thread, so it must not wait for a load */
	void (*run)(void);
	_Atomic bool is_taken;
};

/* Returns at once if another thread has taken it. Not under the spool lock. */
void errand_do(struct errand *errand);
