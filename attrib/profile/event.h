/* An event is a traced call, a GPU operation, or a call together with the operation it made. When
 * one call makes several operations, only one event carries its host time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "attrib/profile/rows.h"
#include "attrib/util/order.h"

/* The bound on a duration or size, and on their sums, that keeps all arithmetic from overflowing.
 */
#define PROFILE_MAX_AMOUNT (INT64_C(1) << 60)
/* The bound on an instant: the year 2116. */
#define PROFILE_MAX_INSTANT (INT64_C(1) << 62)

struct profile_event {
	int64_t call_ns;  /* when the call (in a graph, the launch) began; 0 if none was seen */
	int64_t start_ns; /* on the GPU; 0 unless it is a timed operation */
	EVENT_AMOUNTS(AMOUNT_FIELD)
	int64_t link; /* the handle of a CUDA event, or an address; 0 if it has none */
	uint32_t summary;
};

/* Events are stored, and filtered, by this instant. */
static inline int64_t event_time(const struct profile_event *event)
{
	return event->start_ns ? event->start_ns : event->call_ns;
}

/* Whether it begins at that instant or later, or is still running then. */
static inline bool event_reaches(const struct profile_event *event, int64_t instant_ns)
{
	return event_time(event) >= instant_ns || event->start_ns + event->gpu_ns > instant_ns;
}

/* For sorting. */
static inline int event_compare_times(const void *a, const void *b)
{
	return RISING(event_time(a), event_time(b));
}

static inline bool key_is_operation(const struct profile_key *key)
{
	return key->kind == EVENT_KERNEL || key->kind == EVENT_COPY || key->kind == EVENT_MEMSET;
}

static inline bool key_is_timed(const struct profile_key *key)
{
	return key_is_operation(key) && !(key->flags & KEY_UNTIMED);
}

/* A batch is one event, and counts as its copies, each with an equal share of its time. */
static inline int64_t summary_operations(const struct profile_summary *summary)
{
	return summary->count + summary->extra_copies;
}

/* Whether all of its host time is spent waiting for the GPU. */
static inline bool key_is_wait(const struct profile_key *key)
{
	return key->kind == EVENT_SYNC || key->flags & KEY_BLOCKING;
}

/* Adds to a sum, unless the amount is negative or the sum would pass PROFILE_MAX_AMOUNT. */
static inline bool amount_add(int64_t *sum, int64_t amount)
{
	if (amount < 0 || amount > PROFILE_MAX_AMOUNT - *sum)
		return false;
	*sum += amount;
	return true;
}

struct event_sums {
	EVENT_AMOUNTS(AMOUNT_FIELD)
};

/* All that the checking of an event needs of its key. */
struct key_traits {
	bool is_timed : 1;
	bool is_copy : 1;
};

static inline struct key_traits key_traits(const struct profile_key *key)
{
	return (struct key_traits){key_is_timed(key), key->kind == EVENT_COPY};
}

static inline bool event_fits(const struct profile_event *event, struct key_traits key,
			      struct event_sums *sums)
{
	if (key.is_timed ? !event->start_ns : event->start_ns || event->gpu_ns)
		return false;
	if (event->extra_copies && !key.is_copy)
		return false;
#define X(field, tag, version)                                                                     \
	if (!amount_add(&sums->field, event->field))                                               \
		return false;
	EVENT_AMOUNTS(X)
#undef X
	return (uint64_t)event->call_ns <= PROFILE_MAX_INSTANT &&
	       (uint64_t)event->start_ns <= PROFILE_MAX_INSTANT;
}

/* Whether an event agrees with its key and, with those in `sums` before it, keeps to the bounds. */
static inline bool event_is_valid(const struct profile_event *event, const struct profile_key *key,
				  struct event_sums *sums)
{
	return event_fits(event, key_traits(key), sums);
}
