/* A row's histogram tells which bucket holds its middle duration. Each pass over the events then
 * narrows that interval: by keeping the durations in it if they are few, else by counting them in
 * finer slots. Most rows need one pass. */
#include "attrib/model/medians.h"

#include "attrib/util/order.h"
#include "attrib/util/progress.h"

#define SLOT_BUDGET (8 << 20) /* 64 MiB, shared among the searches of a pass */
#define MIN_SLOTS 16
#define MAX_SLOTS 65536

/* The search for one order statistic. */
struct search {
	struct row *row;
	int64_t low_ns; /* it is in [low_ns, high_ns] */
	int64_t high_ns;
	int64_t rank;  /* among the durations in that interval, from 0 */
	int64_t count; /* of those */
	int64_t *slots;
	int64_t slot_count;
	int64_t slot_width_ns; /* 0: the slots hold the durations themselves */
	int64_t kept;
};

static struct search search_begin(struct row *row, const struct duration_histogram *histogram,
				  int64_t rank)
{
	const struct duration_stats *stats = &row->kernel_stats;
	struct search search = {row, stats->min_ns, stats->max_ns, rank, .count = stats->count};

	if (rank == 0)
		search.high_ns = search.low_ns;
	else if (rank == stats->count - 1)
		search.low_ns = search.high_ns;
	for (uint32_t i = 0; search.low_ns < search.high_ns && histogram && i < histogram->length;
	     i++) {
		uint32_t bucket = histogram->first_bucket + i;

		if (search.rank >= histogram->counts[i]) {
			search.rank -= histogram->counts[i];
			continue;
		}
		search.count = histogram->counts[i];
		if (bucket < histogram_bucket(stats->max_ns))
			search.high_ns = histogram_bucket_start(bucket + 1) - 1;
		if (bucket <= histogram_bucket(stats->max_ns))
			search.low_ns = MAX(search.low_ns, histogram_bucket_start(bucket));
		break;
	}
	return search;
}

static bool search_is_done(const struct search *search)
{
	return search->low_ns >= search->high_ns;
}

static void search_prepare(struct search *search, int64_t allowance)
{
	int64_t span = search->high_ns - search->low_ns + 1;

	search->kept = 0;
	if (search->count <= MIN(allowance, span)) {
		search->slot_width_ns = 0;
		search->slot_count = MAX(search->count, 1);
	} else {
		search->slot_width_ns = (span + allowance - 1) / allowance;
		search->slot_count = (span + search->slot_width_ns - 1) / search->slot_width_ns;
	}
	search->slots = g_new0(int64_t, search->slot_count);
}

static void search_observe(struct search *search, int64_t ns)
{
	if (ns < search->low_ns || ns > search->high_ns)
		return;
	if (search->slot_width_ns)
		search->slots[(ns - search->low_ns) / search->slot_width_ns]++;
	else if (search->kept < search->slot_count)
		search->slots[search->kept++] = ns;
}

/* Returns false if the events are not those that the summaries promised. */
static bool search_narrow(struct search *search)
{
	g_autofree int64_t *slots = g_steal_pointer(&search->slots);

	if (!search->slot_width_ns) {
		if (search->rank >= search->kept)
			return false;
		qsort(slots, (size_t)search->kept, sizeof(*slots), compare_int64);
		search->low_ns = search->high_ns = slots[search->rank];
		return true;
	}
	for (int64_t i = 0; i < search->slot_count; i++) {
		if (search->rank < slots[i]) {
			search->count = slots[i];
			search->low_ns += i * search->slot_width_ns;
			search->high_ns =
				MIN(search->high_ns, search->low_ns + search->slot_width_ns - 1);
			return true;
		}
		search->rank -= slots[i];
	}
	return false;
}

static bool observe_event(void *context, const struct profile_event *event,
			  const struct entry *entry)
{
	const GPtrArray *watchers = ((GPtrArray *)context)->pdata[entry->index];

	for (guint i = 0; watchers && i < watchers->len; i++)
		search_observe(watchers->pdata[i], event->gpu_ns);
	return true;
}

static void unref_if_made(void *array)
{
	if (array)
		g_ptr_array_unref(array);
}

static void watch_entries(GPtrArray *watchers_by_entry, struct search *search)
{
	for (guint i = 0; i < search->row->entries->len; i++) {
		const struct entry *entry = search->row->entries->pdata[i];
		void **watchers = &watchers_by_entry->pdata[entry->index];
		struct metrics metrics = entry_metrics(entry);

		if (metrics.launches == metrics.untimed)
			continue;
		if (!*watchers)
			*watchers = g_ptr_array_new();
		g_ptr_array_add(*watchers, search);
	}
}

static bool run_pass(const struct model *model, const GPtrArray *open, struct error *err)
{
	g_autoptr(GPtrArray) watchers_by_entry = g_ptr_array_new_with_free_func(unref_if_made);
	int64_t allowance = CLAMP(SLOT_BUDGET / open->len, MIN_SLOTS, MAX_SLOTS);
	bool is_consistent = true;

	g_ptr_array_set_size(watchers_by_entry, (int)model_entry_limit(model));
	for (guint i = 0; i < open->len; i++) {
		search_prepare(open->pdata[i], allowance);
		watch_entries(watchers_by_entry, open->pdata[i]);
	}
	progress_show("Finding medians", 0, 0);

	bool scanned = model_scan(model, observe_event, watchers_by_entry, err);
	progress_clear();
	for (guint i = 0; i < open->len; i++)
		is_consistent &= search_narrow(open->pdata[i]);
	if (scanned && !is_consistent)
		return error_set(err, "the profile is damaged: its events and summaries disagree");
	return scanned;
}

static GPtrArray *open_searches(const GArray *searches)
{
	GPtrArray *open = g_ptr_array_new();

	for (guint i = 0; i < searches->len; i++) {
		struct search *search = &g_array_index(searches, struct search, i);

		if (!search_is_done(search))
			g_ptr_array_add(open, search);
	}
	return open;
}

/* Two for each row with timed kernels: its lower and upper middle, which may be one duration. */
static GArray *begin_searches(const GPtrArray *rows)
{
	GArray *searches = g_array_new(false, false, sizeof(struct search));

	for (guint i = 0; i < rows->len; i++) {
		struct row *row = rows->pdata[i];
		int64_t count = row->kernel_stats.count;

		if (count == 0 || row->kernel_stats.has_median)
			continue;

		g_autofree struct duration_histogram *histogram = row_histogram(row);
		struct search middles[] = {search_begin(row, histogram, (count - 1) / 2),
					   search_begin(row, histogram, count / 2)};
		g_array_append_vals(searches, middles, 2);
	}
	return searches;
}

bool medians_compute(const struct model *model, const GPtrArray *rows, struct error *err)
{
	if (model_lacks_events(model))
		return true;

	g_autoptr(GArray) searches = begin_searches(rows);
	for (;;) {
		g_autoptr(GPtrArray) open = open_searches(searches);

		if (open->len == 0)
			break;
		if (!run_pass(model, open, err))
			return false;
	}
	for (guint i = 0; i < searches->len; i += 2) {
		const struct search *middles = &g_array_index(searches, struct search, i);
		struct duration_stats *stats = &middles->row->kernel_stats;

		stats->median_ns = (middles[0].low_ns + middles[1].low_ns) / 2;
		stats->has_median = true;
	}
	return true;
}

int64_t medians_event_count(const struct model *model)
{
	const struct profile *profile = model_profile(model);
	int64_t events = 0;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SUMMARIES); id++)
		amount_add(&events, profile_summary(profile, id)->count);
	return events;
}
