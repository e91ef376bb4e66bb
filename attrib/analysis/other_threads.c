#include "attrib/analysis/other_threads.h"

#include "attrib/model/ranges.h"
#include "attrib/util/order.h"

#define NOTABLE_PERCENT 10

/* An operation launched outside any pushed range. */
struct stray {
	int64_t call_ns;
	int64_t gpu_ns; /* once sorted: of it and all before it */
};

/* Ranges of several threads may overlap, and what they share counts once. */
struct tally {
	int64_t gpu_ns;
	GHashTable *counted; /* by process: how many of its strays have been passed */
};

struct other_threads {
	const struct model *model;
	bool *is_stray;      /* by summary */
	GPtrArray *strays;   /* by process: a GArray of struct stray */
	GHashTable *tallies; /* by value of BY_RANGE, and NULL for all */
};

static void tally_destroy(void *pointer)
{
	struct tally *tally = pointer;

	g_hash_table_unref(tally->counted);
	g_free(tally);
}

static bool is_pushed_range(const struct profile *profile, const struct entry *entry)
{
	const struct profile_key *key = &entry->summary->key;

	return entry_is_range(entry) &&
	       !(profile_range(profile, key->range)->flags & RANGE_STARTED);
}

/* Returns whether there is any stray work in a process where another thread pushes ranges. */
static bool find_stray_summaries(struct other_threads *others)
{
	const struct profile *profile = model_profile(others->model);
	const GPtrArray *entries = model_entries(others->model);
	const uint32_t several = UINT32_MAX;
	g_autofree uint32_t *pushers =
		g_new0(uint32_t, (size_t)profile_count(profile, TABLE_PROCESSES) + 1);
	bool found = false;

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];
		const struct profile_key *key = &entry->summary->key;
		uint32_t *pusher = &pushers[key->process];

		if (is_pushed_range(profile, entry))
			*pusher = *pusher && *pusher != key->thread ? several : key->thread;
	}
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SUMMARIES); id++) {
		const struct profile_key *key = &profile_summary(profile, id)->key;

		others->is_stray[id] = key_is_timed(key) && key->thread && pushers[key->process] &&
				       pushers[key->process] != key->thread &&
				       !range_has_pushed(profile, key->range);
		found |= others->is_stray[id];
	}
	return found;
}

static bool collect_strays(void *context, const struct profile_event *events, size_t count)
{
	struct other_threads *others = context;
	const struct profile *profile = model_profile(others->model);

	for (const struct profile_event *event = events; event < events + count; event++) {
		uint32_t process = profile_summary(profile, event->summary)->key.process;

		if (others->is_stray[event->summary])
			g_array_append_vals(others->strays->pdata[process],
					    &(struct stray){event->call_ns, event->gpu_ns}, 1);
	}
	return true;
}

static int compare_calls(const void *a, const void *b)
{
	int64_t left = ((const struct stray *)a)->call_ns;
	int64_t right = ((const struct stray *)b)->call_ns;

	return RISING(left, right);
}

static void sort_and_sum(void *array, void *unused)
{
	GArray *strays = array;

	(void)unused;
	g_array_sort(strays, compare_calls);
	for (guint i = 1; i < strays->len; i++)
		g_array_index(strays, struct stray, i).gpu_ns +=
			g_array_index(strays, struct stray, i - 1).gpu_ns;
}

static guint count_before(const GArray *strays, int64_t time_ns)
{
	guint low = 0;

	for (guint high = strays->len; low < high;) {
		guint middle = low + (high - low) / 2;

		if (g_array_index(strays, struct stray, middle).call_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int64_t gpu_ns_of_first(const GArray *strays, guint count)
{
	return count ? g_array_index(strays, struct stray, count - 1).gpu_ns : 0;
}

static void add_to_tally(struct other_threads *others, const struct key_value *range,
			 uint32_t process, guint first, guint end)
{
	const GArray *strays = others->strays->pdata[process];
	struct tally *tally = g_hash_table_lookup(others->tallies, range);

	if (!tally) {
		tally = g_new(struct tally, 1);
		*tally = (struct tally){0, g_hash_table_new(NULL, NULL)};
		g_hash_table_insert(others->tallies, (void *)range, tally);
	}
	guint counted =
		GPOINTER_TO_UINT(g_hash_table_lookup(tally->counted, GUINT_TO_POINTER(process)));
	if (end <= counted)
		return;
	tally->gpu_ns +=
		gpu_ns_of_first(strays, end) - gpu_ns_of_first(strays, MAX(first, counted));
	g_hash_table_insert(tally->counted, GUINT_TO_POINTER(process), GUINT_TO_POINTER(end));
}

static bool count_range(void *context, const struct profile_event *event, const struct entry *entry)
{
	struct other_threads *others = context;
	uint32_t process = entry->summary->key.process;

	if (!is_pushed_range(model_profile(others->model), entry))
		return true;

	guint first = count_before(others->strays->pdata[process], event->call_ns);
	guint end = count_before(others->strays->pdata[process], event->call_ns + event->host_ns);
	if (first < end) {
		add_to_tally(others, entry_value(others->model, entry, BY_RANGE), process, first,
			     end);
		add_to_tally(others, NULL, process, first, end);
	}
	return true;
}

struct other_threads *other_threads_create(const struct model *model)
{
	const struct profile *profile = model_profile(model);
	struct other_threads *others = g_new(struct other_threads, 1);
	struct error err;

	*others = (struct other_threads){
		.model = model,
		.is_stray = g_new0(bool, (size_t)profile_count(profile, TABLE_SUMMARIES) + 1),
		.strays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
		.tallies = g_hash_table_new_full(NULL, NULL, NULL, tally_destroy),
	};
	if (filter_selects_work(model_filter(model)) || !find_stray_summaries(others))
		return others;
	for (uint32_t id = 0; id <= profile_count(profile, TABLE_PROCESSES); id++)
		g_ptr_array_add(others->strays, g_array_new(false, false, sizeof(struct stray)));
	if (profile_scan(profile, WHOLE_RUN, collect_strays, others, &err)) {
		g_ptr_array_foreach(others->strays, sort_and_sum, NULL);
		if (!model_scan(model, count_range, others, &err))
			g_hash_table_remove_all(others->tallies);
	}
	return others;
}

void other_threads_destroy(struct other_threads *others)
{
	if (!others)
		return;
	g_free(others->is_stray);
	g_ptr_array_unref(others->strays);
	g_hash_table_unref(others->tallies);
	g_free(others);
}

int64_t other_threads_gpu_ns(const struct other_threads *others, const struct key_value *range,
			     int64_t own_ns)
{
	const struct tally *tally = g_hash_table_lookup(others->tallies, range);

	return tally && tally->gpu_ns >= own_ns / 100 * NOTABLE_PERCENT ? tally->gpu_ns : 0;
}
