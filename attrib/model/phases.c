#include "attrib/model/phases.h"

#include "attrib/model/filter.h"
#include "attrib/model/metrics.h"
#include "attrib/util/number_format.h"
#include "attrib/util/order.h"

#define MAX_SPLIT_CALLS 4000000
#define MAX_PHASES 100000

/* Events are stored in the GPU's order, not the calls', so the line's calls are collected first. */
struct split_call {
	int64_t call_ns; /* first, for count_until */
	int64_t allocated_bytes;
	int64_t copied_bytes;
	bool follows_other_work;
};

struct phases {
	const struct profile *profile;
	GPtrArray *by_process; /* a GArray of struct phase for each */
};

struct splitter {
	const struct profile *profile;
	bool *is_split;   /* by summary */
	GPtrArray *calls; /* a GArray of struct split_call for each process */
	size_t call_count;
};

static int64_t call_instant(const struct profile_event *event)
{
	return event->call_ns ? event->call_ns : event->start_ns;
}

/* How many items of a sorted array, each beginning with an instant, are at or before `ns`. */
static guint count_until(const GArray *items, size_t item_size, int64_t ns)
{
	guint low = 0;
	guint high = items->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (*(const int64_t *)(const void *)(items->data + middle * item_size) <= ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static GPtrArray *array_per_process(const struct profile *profile, size_t item_size)
{
	GPtrArray *arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	for (uint32_t id = 0; id <= profile_count(profile, TABLE_PROCESSES); id++)
		g_ptr_array_add(arrays, g_array_new(false, true, item_size));
	return arrays;
}

static bool chain_matches(const char *pattern, const struct site_chain *chain)
{
	for (size_t i = 0; i < chain->length; i++)
		if (filter_site_matches(pattern, chain->sites[i]))
			return true;
	return false;
}

static bool mark_split_summaries(struct splitter *splitter, struct site_resolver *resolver,
				 const char *split_at)
{
	bool found = false;

	for (uint32_t id = 1; id <= profile_count(splitter->profile, TABLE_SUMMARIES); id++) {
		const struct profile_key *key = &profile_summary(splitter->profile, id)->key;

		splitter->is_split[id] =
			key->kind != EVENT_RANGE &&
			(chain_matches(split_at, site_resolve(resolver, key)) ||
			 chain_matches(split_at,
				       site_resolve(site_resolver_other_rule(resolver), key)));
		found |= splitter->is_split[id];
	}
	return found;
}

static bool collect_calls(void *context, const struct profile_event *events, size_t count)
{
	struct splitter *splitter = context;

	for (const struct profile_event *event = events; event < events + count; event++) {
		if (!splitter->is_split[event->summary])
			continue;

		const struct profile_key *key =
			&profile_summary(splitter->profile, event->summary)->key;
		struct split_call call = {
			.call_ns = call_instant(event),
			.allocated_bytes = key->kind == EVENT_ALLOC ? event->bytes : 0,
			.copied_bytes = key_is_operation(key) ? event->bytes : 0,
		};
		g_array_append_val(splitter->calls->pdata[key->process], call);
		splitter->call_count++;
	}
	return splitter->call_count <= MAX_SPLIT_CALLS;
}

static bool mark_other_work(void *context, const struct profile_event *events, size_t count)
{
	struct splitter *splitter = context;

	for (const struct profile_event *event = events; event < events + count; event++) {
		const struct profile_key *key =
			&profile_summary(splitter->profile, event->summary)->key;

		if (splitter->is_split[event->summary] || key->kind == EVENT_RANGE)
			continue;

		GArray *calls = splitter->calls->pdata[key->process];
		guint next = count_until(calls, sizeof(struct split_call), call_instant(event));
		if (next < calls->len)
			g_array_index(calls, struct split_call, next).follows_other_work = true;
	}
	return true;
}

static int compare_calls(const void *a, const void *b)
{
	int64_t left = ((const struct split_call *)a)->call_ns;
	int64_t right = ((const struct split_call *)b)->call_ns;

	return RISING(left, right);
}

static void group_calls(const GArray *calls, GArray *phases)
{
	int64_t allocated = 0;
	int64_t copied = 0;

	g_array_set_size(phases, 1);
	for (guint i = 0; i < calls->len; i++) {
		const struct split_call *call = &g_array_index(calls, struct split_call, i);

		if (i == 0 || call->follows_other_work) {
			struct phase phase = {.start_ns = call->call_ns, .number = phases->len};

			g_array_append_val(phases, phase);
			allocated = copied = 0;
		}
		amount_add(&allocated, call->allocated_bytes);
		amount_add(&copied, call->copied_bytes);
		g_array_index(phases, struct phase, phases->len - 1).bytes = MAX(allocated, copied);
	}
}

static bool too_many(const char *split_at, struct error *err)
{
	return error_set(
		err,
		"--split-at %s would make more than %s phases or covers more than %s calls; "
		"choose a line outside the inner loop",
		split_at, format_count(MAX_PHASES).text, format_count(MAX_SPLIT_CALLS).text);
}

static bool find_phases(struct phases *phases, struct site_resolver *resolver, const char *split_at,
			struct error *err)
{
	const struct profile *profile = phases->profile;
	g_autofree bool *is_split = g_new0(bool, profile_count(profile, TABLE_SUMMARIES) + 1);
	g_autoptr(GPtrArray) calls = array_per_process(profile, sizeof(struct split_call));
	struct splitter splitter = {.profile = profile, .is_split = is_split, .calls = calls};

	if (!mark_split_summaries(&splitter, resolver, split_at))
		return error_set(err,
				 "--split-at %s: that line made no traced CUDA call; "
				 "`attrib annotate` shows the lines that did",
				 split_at);
	if (!profile_scan(profile, WHOLE_RUN, collect_calls, &splitter, err))
		return false;
	if (splitter.call_count > MAX_SPLIT_CALLS)
		return too_many(split_at, err);
	for (guint i = 0; i < calls->len; i++)
		g_array_sort(calls->pdata[i], compare_calls);
	if (!profile_scan(profile, WHOLE_RUN, mark_other_work, &splitter, err))
		return false;
	for (guint i = 0; i < calls->len; i++) {
		GArray *own = phases->by_process->pdata[i];

		group_calls(calls->pdata[i], own);
		if (own->len > MAX_PHASES + 1)
			return too_many(split_at, err);
	}
	return true;
}

struct phases *phases_create(const struct profile *profile, struct site_resolver *resolver,
			     const char *split_at, struct error *err)
{
	AUTO(phases) *phases = g_new(struct phases, 1);

	phases->profile = profile;
	phases->by_process = array_per_process(profile, sizeof(struct phase));
	return find_phases(phases, resolver, split_at, err) ? g_steal_pointer(&phases) : NULL;
}

void phases_destroy(struct phases *phases)
{
	if (!phases)
		return;
	g_ptr_array_unref(phases->by_process);
	g_free(phases);
}

const struct phase *phases_find(const struct phases *phases, const struct profile_event *event)
{
	uint32_t process = profile_summary(phases->profile, event->summary)->key.process;
	const GArray *own = phases->by_process->pdata[process];
	guint begun = count_until(own, sizeof(struct phase), call_instant(event));

	return &g_array_index(own, struct phase, MAX(begun, 1) - 1);
}
