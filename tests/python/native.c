/* A user's own native code, for the scripts here to load. */
#include <cuda.h>
#include <pthread.h>

void call_back(void (*callback)(void));
void launch_here(CUfunction kernel);
void launch_on_thread(CUfunction kernel);

void call_back(void (*callback)(void))
{
	callback();
}

void launch_here(CUfunction kernel)
{
	cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
}

static void *run_thread(void *kernel)
{
	launch_here(kernel);
	return NULL;
}

void launch_on_thread(CUfunction kernel)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, run_thread, kernel) == 0)
		pthread_join(thread, NULL);
}
