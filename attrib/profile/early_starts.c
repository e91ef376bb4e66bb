#include "attrib/profile/early_starts.h"

#include "attrib/profile/event_block.h"
#include "attrib/profile/tables_private.h"
#include "attrib/util/order.h"

/* Far more kernels than all of a job's GPUs can have started and not finished. Further ones count
 * in full. */
#define MAX_HELD_EVENTS (1 << 18)

struct early_starts {
	const struct profile *profile;
	sorted_events_sink sink;
	void *context;
	int64_t *stream_ends; /* by stream: the latest end so far */
	GSequence *held;      /* events whose new starts are still ahead, in their order */
	size_t held_count;
	size_t count;
	struct profile_event block[BLOCK_MAX_EVENTS];
};

void event_charge_from(struct profile_event *event, int64_t instant_ns)
{
	int64_t early_ns = CLAMP(instant_ns - event->start_ns, 0, event->gpu_ns);

	event->start_ns += early_ns;
	event->gpu_ns -= early_ns;
	event->early_ns += early_ns;
}

static int64_t *stream_ends_create(const struct profile *profile)
{
	return g_new0(int64_t, profile_count(profile, TABLE_STREAMS) + 1);
}

/* Takes events in order. Returns the end of its predecessor if this one started early, else 0. */
static int64_t follow_stream(const struct profile *profile, int64_t *stream_ends,
			     const struct profile_event *event)
{
	if (!event->gpu_ns)
		return 0;

	const struct profile_key *key = &profile_summary(profile, event->summary)->key;
	if (!key->stream || key->flags & KEY_IN_GRAPH)
		return 0;

	int64_t before_ns = stream_ends[key->stream];
	stream_ends[key->stream] = MAX(before_ns, event->start_ns + event->gpu_ns);
	return key->kind == EVENT_KERNEL && event->start_ns < before_ns ? before_ns : 0;
}

struct early_starts *early_starts_create(const struct profile *profile, sorted_events_sink sink,
					 void *context)
{
	struct early_starts *starts = g_new0(struct early_starts, 1);

	starts->profile = profile;
	starts->sink = sink;
	starts->context = context;
	starts->stream_ends = stream_ends_create(profile);
	starts->held = g_sequence_new(g_free);
	return starts;
}

void early_starts_destroy(struct early_starts *starts)
{
	if (!starts)
		return;
	g_free(starts->stream_ends);
	g_sequence_free(starts->held);
	g_free(starts);
}

static bool flush(struct early_starts *starts, struct error *err)
{
	size_t count = starts->count;

	starts->count = 0;
	return !count || starts->sink(starts->context, starts->block, count, err);
}

static bool pass_on(struct early_starts *starts, const struct profile_event *event,
		    struct error *err)
{
	starts->block[starts->count++] = *event;
	return starts->count < BLOCK_MAX_EVENTS || flush(starts, err);
}

static bool release_until(struct early_starts *starts, int64_t instant_ns, struct error *err)
{
	for (; starts->held_count; starts->held_count--) {
		GSequenceIter *first = g_sequence_get_begin_iter(starts->held);
		const struct profile_event *event = g_sequence_get(first);

		if (event->start_ns > instant_ns)
			break;
		if (!pass_on(starts, event, err))
			return false;
		g_sequence_remove(first);
	}
	return true;
}

static int by_start(const void *a, const void *b, void *unused)
{
	const struct profile_event *one = a, *other = b;

	(void)unused;
	return RISING(one->start_ns, other->start_ns);
}

static void hold(struct early_starts *starts, const struct profile_event *event, int64_t from_ns)
{
	struct profile_event *charged = g_memdup2(event, sizeof *event);

	event_charge_from(charged, from_ns);
	g_sequence_insert_sorted(starts->held, charged, by_start, NULL);
	starts->held_count++;
}

bool early_starts_add(void *context, const struct profile_event *events, size_t count,
		      struct error *err)
{
	struct early_starts *starts = context;

	for (const struct profile_event *event = events; count--; event++) {
		int64_t from_ns = follow_stream(starts->profile, starts->stream_ends, event);

		if (!release_until(starts, event_time(event), err))
			return false;
		if (from_ns && starts->held_count < MAX_HELD_EVENTS)
			hold(starts, event, from_ns);
		else if (!pass_on(starts, event, err))
			return false;
	}
	return true;
}

bool early_starts_finish(struct early_starts *starts, struct error *err)
{
	return release_until(starts, INT64_MAX, err) && flush(starts, err);
}

struct search {
	const struct profile *profile;
	int64_t *stream_ends;
	bool found;
};

static bool search_events(void *context, const struct profile_event *events, size_t count)
{
	struct search *search = context;

	for (size_t i = 0; i < count && !search->found; i++)
		search->found = follow_stream(search->profile, search->stream_ends, &events[i]);
	return !search->found;
}

/* Timestamps overlap by a few nanoseconds in many profiles. What would change no printed digit is
 * not worth reading every event for. */
static bool has_visible_overlap(const struct profile *profile)
{
	int64_t gpu_ns = 0, busy_ns = 0;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SUMMARIES); id++)
		gpu_ns += profile_summary(profile, id)->gpu_ns;
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_DEVICES); id++)
		busy_ns += profile_device(profile, id)->busy_ns;
	return gpu_ns - busy_ns > gpu_ns / 1000;
}

bool early_starts_are_uncharged(const struct profile *profile)
{
	if (profile->version > 1 || !has_visible_overlap(profile))
		return false;

	g_autofree int64_t *stream_ends = stream_ends_create(profile);
	struct search search = {profile, stream_ends, false};
	struct error damage; /* left to the commands that need the events */

	return profile_scan(profile, WHOLE_RUN, search_events, &search, &damage) && search.found;
}
