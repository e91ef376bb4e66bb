#include "attrib/model/run_spans.h"

#include "attrib/util/order.h"

static int compare_starts(const void *a, const void *b)
{
	int64_t left = ((const struct time_window *)a)->from_ns;
	int64_t right = ((const struct time_window *)b)->from_ns;

	return RISING(left, right);
}

static void add_span(GArray *spans, int64_t from_ns, int64_t to_ns)
{
	if (from_ns > 0)
		g_array_append_vals(spans, &(struct time_window){from_ns, MAX(from_ns, to_ns)}, 1);
}

/* When runs were going, in order. Processes count too, for a run whose launcher was killed. */
static GArray *running_spans(const struct profile *profile)
{
	GArray *spans = g_array_new(false, false, sizeof(struct time_window));

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_RUNS); id++) {
		const struct profile_run *run = profile_run(profile, id);

		add_span(spans, run->start_ns, run->start_ns + run->elapsed_ns);
	}
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_PROCESSES); id++) {
		const struct profile_process *process = profile_process(profile, id);

		add_span(spans, process->start_ns, process->end_ns);
	}
	g_array_sort(spans, compare_starts);
	return spans;
}

struct time_window runs_extent(const struct profile *profile)
{
	g_autoptr(GArray) spans = running_spans(profile);
	struct time_window extent = {0};

	for (guint i = 0; i < spans->len; i++) {
		extent.from_ns = g_array_index(spans, struct time_window, 0).from_ns;
		extent.to_ns = MAX(extent.to_ns, g_array_index(spans, struct time_window, i).to_ns);
	}
	return extent;
}

int64_t runs_elapsed_ns(const struct profile *profile, struct time_window window)
{
	g_autoptr(GArray) spans = running_spans(profile);
	int64_t covered = 0;
	int64_t reached = window.from_ns;

	for (guint i = 0; i < spans->len; i++) {
		struct time_window span = g_array_index(spans, struct time_window, i);
		int64_t from = MAX(span.from_ns, reached);
		int64_t to = MIN(span.to_ns, window.to_ns);

		if (to > from) {
			covered += to - from;
			reached = to;
		}
	}
	return covered;
}
