#include "cupti_hooks/sampling/sampling_wait.h"

#include <dlfcn.h>
#include <pthread.h>

#include "cupti_hooks/support/own_thread.h"
#include "cupti_hooks/tracing/thread.h"

static CUresult (*set_context)(CUcontext);
static CUresult (*synchronize)(void);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
/* Under that mutex: */
static CUcontext awaited;
static enum wait_outcome outcome = WAIT_IDLE;
static _Atomic int64_t end_ns;

static void *wait_on_request(void *unused)
{
	pthread_setname_np(pthread_self(), "attrib-sampler");
	thread_ignore_self();
	pthread_mutex_lock(&mutex);
	for (;;) {
		while (outcome != WAIT_PENDING)
			pthread_cond_wait(&changed, &mutex);
		CUcontext context = awaited;
		pthread_mutex_unlock(&mutex);
		bool is_idle =
			set_context(context) == CUDA_SUCCESS && synchronize() == CUDA_SUCCESS;
		end_ns = now_ns();
		set_context(NULL);
		pthread_mutex_lock(&mutex);
		outcome = is_idle ? WAIT_IDLE : WAIT_FAILED;
		pthread_cond_broadcast(&changed);
	}
	return unused;
}

bool sampling_wait_init(void)
{
	void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
	set_context = library ? dlsym(library, "cuCtxSetCurrent") : NULL;
	synchronize = library ? dlsym(library, "cuCtxSynchronize") : NULL;
	if (!set_context || !synchronize)
		return false;

	steady_condition_init(&changed);
	pthread_t thread;
	return own_thread_start(&thread, wait_on_request, NULL) == 0;
}

enum wait_outcome sampling_wait_more(int64_t patience_ns)
{
	struct timespec deadline = timespec_of(clock_ns(CLOCK_MONOTONIC) + patience_ns);
	pthread_mutex_lock(&mutex);
	while (outcome == WAIT_PENDING && patience_ns > 0 &&
	       pthread_cond_timedwait(&changed, &mutex, &deadline) == 0)
		continue;
	enum wait_outcome result = outcome;
	pthread_mutex_unlock(&mutex);
	return result;
}

enum wait_outcome sampling_wait(CUcontext context, int64_t patience_ns)
{
	pthread_mutex_lock(&mutex);
	awaited = context;
	outcome = WAIT_PENDING;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&mutex);
	return sampling_wait_more(patience_ns);
}

int64_t sampling_wait_end_ns(void)
{
	return end_ns;
}
