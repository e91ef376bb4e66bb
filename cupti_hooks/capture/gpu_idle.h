/* Whether the process has unfinished work on a GPU, also work that CUPTI never saw. */
#pragma once

#include <cuda.h>
#include <stdbool.h>

/* Looks at `current`, which may be NULL, and at each device's primary context. It does not wait,
 * but would spoil a stream capture. Needs driver.CtxRecordEvent, the newest function it uses. */
bool gpus_are_idle(CUcontext current);
