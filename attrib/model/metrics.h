/* The numbers of any set of events. All of them add up, so rows add up to totals.
 * docs/numbers.md defines each. */
#pragma once

#include "attrib/profile/profile.h"

/* X(field), named as in JSON and CSV. */
#define METRIC_FIELDS(X)                                                                           \
	X(gpu_ns)                                                                                  \
	X(launches)                                                                                \
	X(kernel_ns)                                                                               \
	X(untimed)                                                                                 \
	X(copies)                                                                                  \
	X(copy_bytes)                                                                              \
	X(copy_ns)                                                                                 \
	X(memsets)                                                                                 \
	X(memset_bytes)                                                                            \
	X(memset_ns)                                                                               \
	X(untimed_transfers)                                                                       \
	X(host_ns)                                                                                 \
	X(wait_ns)                                                                                 \
	X(syncs)                                                                                   \
	X(alloc_ns)                                                                                \
	X(allocs)                                                                                  \
	X(alloc_bytes)                                                                             \
	X(frees)                                                                                   \
	X(idle_ns)                                                                                 \
	X(failed_calls)                                                                            \
	X(approximate_ns)

struct metrics {
#define X(field) int64_t field;
	METRIC_FIELDS(X)
#undef X
};

struct metrics metrics_of_summary(const struct profile_summary *summary);
void metrics_add(struct metrics *into, const struct metrics *from);

/* Kernels, copies and memsets. */
static inline int64_t metrics_operations(const struct metrics *metrics)
{
	return metrics->launches + metrics->copies + metrics->memsets;
}

/* GPU durations of timed operations. Starts zeroed. */
struct duration_stats {
	int64_t count;
	int64_t sum_ns;
	int64_t min_ns;
	int64_t max_ns;
	double squared_deviations;
	bool has_median; /* see medians.h */
	int64_t median_ns;
};

void stats_add_summary(struct duration_stats *stats, const struct profile_summary *summary);
/* Both are rounded, and 0 with too few durations. The deviation is the sample's (n - 1). */
int64_t stats_mean_ns(const struct duration_stats *stats);
int64_t stats_stddev_ns(const struct duration_stats *stats);
