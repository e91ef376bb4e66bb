/* Needs the pool, and its constructor waits for another thread's tensor, as one would that waited
 * for the allocator's lock. */
#include <cuda.h>
#include <pthread.h>
#include <stdlib.h>

#include "tests/memory/pool/c10.h"

static void *make_tensor(void *unused)
{
	CUcontext context;

	if (cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) || !tensor_make(512))
		abort();
	return unused;
}

__attribute__((constructor)) static void wait_for_tensor(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, make_tensor, NULL) || pthread_join(thread, NULL))
		abort();
}
