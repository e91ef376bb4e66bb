#include "attrib/profile/summarize.h"

#include "attrib/profile/tables.h"

/* Welford's update, which keeps its precision where a sum of squares would lose it. */
static void add_duration(struct profile_summary *summary, int64_t gpu_ns)
{
	if (summary->count) {
		double count = (double)summary->count;
		double deviation = (double)gpu_ns - (double)summary->gpu_ns / count;

		summary->squared_deviations += deviation * deviation * count / (count + 1);
	}
	summary->min_ns = summary->count ? MIN(summary->min_ns, gpu_ns) : gpu_ns;
	summary->max_ns = MAX(summary->max_ns, gpu_ns);
	summary->gpu_ns += gpu_ns;
	histogram_add((struct duration_histogram **)&summary->histogram, histogram_bucket(gpu_ns),
		      1);
}

static void add_gap(struct profile *profile, uint32_t after, const struct sweep_step *step)
{
	struct profile_gap pair = {.before = step->before, .after = after};
	struct profile_gap *gap =
		tables_row(profile, TABLE_GAPS, tables_intern(profile, TABLE_GAPS, &pair));

	gap->count++;
	gap->idle_ns += step->idle_ns;
}

static void add_event(struct profile *profile, const struct profile_event *event,
		      const struct sweep_step *step)
{
	struct profile_summary *summary = tables_row(profile, TABLE_SUMMARIES, event->summary);
	uint32_t device = profile_stream(profile, summary->key.stream)->device;

	if (event->start_ns)
		add_duration(summary, event->gpu_ns);
	if (!summary->count++)
		summary->first_ns = event_time(event);
	summary->last_ns = event_time(event);
	summary->bytes += event->bytes;
	summary->host_ns += event->host_ns;
	summary->idle_ns += step->idle_ns;
	if (step->idle_ns)
		add_gap(profile, event->summary, step);
	if (device)
		((struct profile_device *)tables_row(profile, TABLE_DEVICES, device))->busy_ns +=
			step->busy_ns;
}

void summarize_events(struct profile *profile, struct device_sweep *sweep,
		      const struct profile_event *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct sweep_step step = device_sweep_advance(sweep, &events[i]);

		add_event(profile, &events[i], &step);
	}
}
