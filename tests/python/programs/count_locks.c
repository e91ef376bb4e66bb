/* Preloaded, counts the locks that the hook takes on each thread. A stack that it has not seen
 * before takes several. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static __thread int lock_count;

int hook_lock_count(void)
{
	return lock_count;
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	static int (*lock)(pthread_mutex_t *);
	if (!lock)
		lock = dlsym(RTLD_NEXT, "pthread_mutex_lock");
	Dl_info caller;
	lock_count += dladdr(__builtin_return_address(0), &caller) &&
		      strstr(caller.dli_fname, "libattrib_hook");
	return lock(mutex);
}
