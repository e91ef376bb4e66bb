#include "attrib/model/metrics.h"

#include <math.h>

static void count_operations(struct metrics *metrics, const struct profile_summary *summary)
{
	int64_t untimed = summary->key.flags & KEY_UNTIMED ? summary->count : 0;

	metrics->gpu_ns = summary->gpu_ns;
	metrics->idle_ns = summary->idle_ns;
	if (summary->key.kind == EVENT_KERNEL) {
		metrics->launches = summary->count;
		metrics->kernel_ns = summary->gpu_ns;
		metrics->untimed = untimed;
	} else if (summary->key.kind == EVENT_COPY) {
		metrics->copies = summary->count;
		metrics->copy_bytes = summary->bytes;
		metrics->copy_ns = summary->gpu_ns;
		metrics->untimed_transfers = untimed;
	} else {
		metrics->memsets = summary->count;
		metrics->memset_bytes = summary->bytes;
		metrics->memset_ns = summary->gpu_ns;
		metrics->untimed_transfers = untimed;
	}
}

static void count_calls(struct metrics *metrics, const struct profile_summary *summary)
{
	const struct profile_key *key = &summary->key;
	bool failed = key->flags & KEY_FAILED;

	metrics->host_ns = summary->host_ns;
	if (key->kind == EVENT_ALLOC || key->kind == EVENT_FREE)
		metrics->alloc_ns = summary->host_ns;
	else if (key->kind == EVENT_SYNC || key->flags & KEY_BLOCKING)
		metrics->wait_ns = summary->host_ns;

	if (failed)
		metrics->failed_calls = summary->count;
	if (key->kind == EVENT_SYNC)
		metrics->syncs = summary->count;
	if (key->kind == EVENT_FREE && !failed)
		metrics->frees = summary->count;
	if (key->kind == EVENT_ALLOC && !failed) {
		metrics->allocs = summary->count;
		metrics->alloc_bytes = summary->bytes;
	}
}

struct metrics metrics_of_summary(const struct profile_summary *summary)
{
	struct metrics metrics = {0};

	if (key_is_operation(&summary->key))
		count_operations(&metrics, summary);
	if (summary->key.kind != EVENT_RANGE)
		count_calls(&metrics, summary);
	return metrics;
}

void metrics_add(struct metrics *into, const struct metrics *from)
{
#define X(field) amount_add(&into->field, from->field);
	METRIC_FIELDS(X)
#undef X
}

void stats_add_summary(struct duration_stats *stats, const struct profile_summary *summary)
{
	if (!key_is_timed(&summary->key) || summary->count <= 0)
		return;

	if (stats->count > 0) {
		double ours = (double)stats->count;
		double theirs = (double)summary->count;
		double shift = (double)summary->gpu_ns / theirs - (double)stats->sum_ns / ours;

		stats->squared_deviations += shift * shift * ours * theirs / (ours + theirs);
	}
	stats->squared_deviations += summary->squared_deviations;
	stats->min_ns = stats->count > 0 ? MIN(stats->min_ns, summary->min_ns) : summary->min_ns;
	stats->max_ns = MAX(stats->max_ns, summary->max_ns);
	amount_add(&stats->count, summary->count);
	amount_add(&stats->sum_ns, summary->gpu_ns);
}

int64_t stats_mean_ns(const struct duration_stats *stats)
{
	return stats->count > 0 ? (stats->sum_ns + stats->count / 2) / stats->count : 0;
}

int64_t stats_stddev_ns(const struct duration_stats *stats)
{
	if (stats->count < 2 || !(stats->squared_deviations > 0))
		return 0;

	double deviation = sqrt(stats->squared_deviations / (double)(stats->count - 1));
	return llround(fmin(deviation, (double)PROFILE_MAX_AMOUNT));
}
