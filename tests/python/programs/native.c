/* A user's own native code, for the scripts here to load. */
#include <cuda.h>
#include <pthread.h>

struct work {
	CUcontext context;
	CUfunction kernel;
};

void call_back(void (*callback)(void))
{
	callback();
}

void launch_here(CUfunction kernel)
{
	cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
}

static void *run_thread(void *argument)
{
	const struct work *work = argument;
	cuCtxSetCurrent(work->context);
	launch_here(work->kernel);
	return NULL;
}

void launch_on_thread(CUcontext context, CUfunction kernel)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, run_thread, &(struct work){context, kernel}) == 0)
		pthread_join(thread, NULL);
}
