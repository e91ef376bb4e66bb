#include "cupti_hooks/capture/right_of_way.h"

#include <errno.h>
#include <pthread.h>

#include "cupti_hooks/support/fork_gate.h"
#include "cupti_hooks/support/import_slots.h"

#define DRIVER "libcuda.so"
/* A reader that has the lock may be waiting for one that is held back, so both give up. */
#define READER_PATIENCE_NS (250 * MILLISECOND_NS)
#define WRITER_PATIENCE_NS SECOND_NS

typedef int lock_function(pthread_rwlock_t *);

static struct dl_phdr_info driver_module;
static __thread bool has_precedence;
static pthread_rwlock_t *_Atomic wanted;
/* Locked while `wanted` is set. Unlike a sleep, a wait for it is no cancellation point. */
static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER;

static int lock_to_read(pthread_rwlock_t *lock)
{
	if (lock == wanted) {
		struct timespec deadline = timespec_of(now_ns() + READER_PATIENCE_NS);
		if (pthread_mutex_timedlock(&turnstile, &deadline) == 0)
			pthread_mutex_unlock(&turnstile);
	}
	return pthread_rwlock_rdlock(lock);
}

static int try_to_write(pthread_rwlock_t *lock, int64_t patience_ns)
{
	struct timespec deadline = timespec_of(now_ns() + patience_ns);
	return pthread_rwlock_timedwrlock(lock, &deadline);
}

static int try_ahead_of_readers(pthread_rwlock_t *lock)
{
	pthread_mutex_lock(&turnstile);
	wanted = lock;
	int result = try_to_write(lock, WRITER_PATIENCE_NS);
	wanted = NULL;
	pthread_mutex_unlock(&turnstile);
	return result;
}

/* While a reader is slow to leave, the others get ever longer spells at full speed. */
static int lock_to_write(pthread_rwlock_t *lock)
{
	if (!has_precedence)
		return pthread_rwlock_wrlock(lock);
	int result = ETIMEDOUT;
	for (int64_t spell_ns = WRITER_PATIENCE_NS; result == ETIMEDOUT; spell_ns *= 2) {
		result = try_ahead_of_readers(lock);
		if (result == ETIMEDOUT)
			result = try_to_write(lock, spell_ns);
	}
	return result;
}

static void redirect(lock_function *to_read, lock_function *to_write)
{
	import_slots_replace(&driver_module, "pthread_rwlock_rdlock", to_read);
	import_slots_replace(&driver_module, "pthread_rwlock_wrlock", to_write);
}

bool right_of_way_begin(void)
{
	FORKS_HELD_OFF(no_fork);
	has_precedence = no_fork && import_slots_find_module(DRIVER, &driver_module);
	if (has_precedence)
		redirect(lock_to_read, lock_to_write);
	return has_precedence;
}

void right_of_way_end(const bool *began)
{
	has_precedence = false;
	if (*began)
		redirect(pthread_rwlock_rdlock, pthread_rwlock_wrlock);
}
