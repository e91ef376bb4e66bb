/* A position is a place that a loop can come back to: one thread making one kind of call, or
 * launching one kernel, from one stack of lines. Sizes, shapes, streams and ranges may differ
 * each time, and so may addresses, since a compiler copies the calls of a loop that it unrolls. */
#pragma once

#include "attrib/model/entry.h"

struct position {
	const struct profile_key *key; /* of one of its summaries */
	const struct site_chain *chain;
	uint32_t node; /* the innermost of its stack, as `first_alike` has it */
	uint32_t latest_thread;
	bool has_several_streams;
	int64_t count;
	int64_t events;   /* also the operations of the graphs that it launches */
	int64_t first_ns; /* event_time of the first and last */
	int64_t last_ns;
};

struct positions {
	const struct profile *profile;
	GArray *all;           /* of struct position, from 1 */
	uint32_t *first_alike; /* by profile_node: the first with the same lines all the way out */
	/* 0 for what marks no step: ranges, a graph's operations, compiling and autotuning. */
	uint32_t *of_summary;
	/* The same, but a graph's operation has the position of its launch. */
	uint32_t *owner_of_summary;
};

/* `entries` holds const struct entry *, and must outlast the result. Only those of `process`
 * get positions. */
struct positions *positions_create(const struct profile *profile, const GPtrArray *entries,
				   uint32_t process);
void positions_destroy(struct positions *positions);
DEFINE_AUTO(positions)

static inline struct position *position_at(const struct positions *positions, uint32_t id)
{
	return &g_array_index(positions->all, struct position, id);
}

static inline uint32_t positions_caller(const struct positions *positions, uint32_t node)
{
	return positions->first_alike[profile_node(positions->profile, node)->caller];
}
