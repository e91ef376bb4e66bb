/* The stand-in runtime: a thin layer over the stand-in driver, whose error codes it shares. */
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

/* The static library's symbols end up in the program, so these are spelled as the real one's are.
 */
#pragma GCC visibility push(hidden)
/* Initialises the driver, and gives this thread a context. */
CUresult __cudart_enter(void);
/* Keeps a failure for cudaGetLastError. */
cudaError_t __cudart_leave(CUresult result);
/* Takes a kernel's host function, or the handle from __cudaGetKernel. */
CUfunction __cudart_function(const void *kernel);
#pragma GCC visibility pop

/* A runtime call that comes down to one driver call. */
#define FORWARD(driver_call) __cudart_leave(__cudart_enter() ?: (driver_call))
