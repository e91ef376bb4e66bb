#include "attrib/profile/summarize.h"

#include "attrib/profile/sweep.h"
#include "attrib/profile/tables.h"

/* Where threads interleave, any summary can come before any other, and all the pairs would outweigh
 * the events. So each summary follows only its largest few, by the Space-Saving method. */
#define PREDECESSORS_KEPT 8

struct predecessor {
	struct profile_gap gap; /* since it was last taken in, so never too much */
	int64_t inherited_ns;   /* from those it displaced; keeps a newcomer from going next */
};

struct summarizer {
	struct profile *profile;
	struct device_sweep *sweep;
	GPtrArray *predecessors; /* by summary: PREDECESSORS_KEPT, then one for the rest; or NULL */
};

struct summarizer *summarizer_create(struct profile *profile)
{
	struct summarizer *summarizer = g_new(struct summarizer, 1);

	*summarizer = (struct summarizer){profile, device_sweep_create(profile),
					  g_ptr_array_new_with_free_func(g_free)};
	g_ptr_array_set_size(summarizer->predecessors,
			     (int)profile_count(profile, TABLE_SUMMARIES) + 1);
	return summarizer;
}

void summarizer_destroy(struct summarizer *summarizer)
{
	if (!summarizer)
		return;
	device_sweep_destroy(summarizer->sweep);
	g_ptr_array_unref(summarizer->predecessors);
	g_free(summarizer);
}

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

static int64_t weight(const struct predecessor *predecessor)
{
	return predecessor->gap.idle_ns + predecessor->inherited_ns;
}

static struct profile_gap *find_gap(struct predecessor *kept, uint32_t before)
{
	struct predecessor *lightest = kept;
	struct profile_gap *rest = &kept[PREDECESSORS_KEPT].gap;

	for (int i = 0; i < PREDECESSORS_KEPT; i++) {
		if (kept[i].gap.before == before)
			return &kept[i].gap;
		if (weight(&kept[i]) < weight(lightest))
			lightest = &kept[i];
	}
	rest->count += lightest->gap.count;
	rest->idle_ns += lightest->gap.idle_ns;
	*lightest = (struct predecessor){{.before = before}, weight(lightest)};
	return &lightest->gap;
}

static void add_gap(struct summarizer *summarizer, uint32_t after, const struct sweep_step *step)
{
	void **kept = &summarizer->predecessors->pdata[after];

	if (!*kept)
		*kept = g_new0(struct predecessor, PREDECESSORS_KEPT + 1);
	struct profile_gap *gap = find_gap(*kept, step->before);
	gap->count++;
	gap->idle_ns += step->idle_ns;
}

static void add_event(struct summarizer *summarizer, const struct profile_event *event)
{
	struct profile *profile = summarizer->profile;
	struct profile_summary *summary = tables_row(profile, TABLE_SUMMARIES, event->summary);
	uint32_t device = profile_stream(profile, summary->key.stream)->device;
	struct sweep_step step = device_sweep_advance(summarizer->sweep, event);

	if (event->start_ns)
		add_duration(summary, event->gpu_ns);
	if (!summary->count++)
		summary->first_ns = event_time(event);
	summary->last_ns = event_time(event);
	summary->bytes += event->bytes;
	summary->host_ns += event->host_ns;
	summary->idle_ns += step.idle_ns;
	if (step.idle_ns)
		add_gap(summarizer, event->summary, &step);
	if (device)
		((struct profile_device *)tables_row(profile, TABLE_DEVICES, device))->busy_ns +=
			step.busy_ns;
}

void summarizer_add(struct summarizer *summarizer, const struct profile_event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_event(summarizer, &events[i]);
}

void summarizer_finish(struct summarizer *summarizer)
{
	for (uint32_t after = 1; after < summarizer->predecessors->len; after++) {
		struct predecessor *kept = summarizer->predecessors->pdata[after];

		for (int i = 0; kept && i <= PREDECESSORS_KEPT; i++) {
			kept[i].gap.after = after;
			if (kept[i].gap.count)
				tables_append(summarizer->profile, TABLE_GAPS, &kept[i].gap);
		}
	}
}
