/* Sees inside PyTorch's pool. Its allocator tells c10 of every block that it hands out, takes back
 * or cannot find, whether or not a profiler is on. The hook redirects those calls. */
#pragma once

#include <stdbool.h>

/* Both need FORKS_HELD_OFF, and one caller at a time. Only the second waits for the loader. It does
 * nothing until the allocator's library is loaded, or a second time. */
bool tensors_can_attach(void);
void tensors_attach(void);
