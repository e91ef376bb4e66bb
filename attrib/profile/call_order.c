/* Each stream runs its operations in the order of their calls, and calls without an operation are
 * stored in that order too. So the events fall into sorted lanes, which only need merging. */
#include "attrib/profile/call_order.h"

#include "attrib/profile/sweep.h"

#define HELD_BACK 65536
#define LANE_COUNT 32 /* the first is for calls; streams may have to share the others */
#define NO_LANE UINT8_MAX
#define FIRST_CAPACITY 1024
#define LOOK_AHEAD 16
#define MAX_OVERTAKEN 2048 /* in a shared lane, or by a graph's operation */

/* A ring. The counts only grow. */
struct lane {
	struct ordered_event *events;
	size_t capacity;
	size_t added;
	size_t taken;
	int64_t latest_ns; /* of any call that was added */
};

struct merger {
	const struct call_order_scan *scan;
	struct device_sweep *sweep; /* or NULL */
	uint8_t *lane_of;           /* by summary */
	bool *is_swept;             /* likewise, with a sweep */
	struct lane lanes[LANE_COUNT];
	size_t lanes_used;
	size_t pending;
	bool is_stopped;
};

static struct ordered_event *lane_at(const struct lane *lane, size_t position)
{
	return &lane->events[position & (lane->capacity - 1)];
}

static void lane_grow(struct lane *lane)
{
	struct lane larger = *lane;

	larger.capacity = MAX(2 * lane->capacity, FIRST_CAPACITY);
	larger.events = g_new(struct ordered_event, larger.capacity);
	for (size_t i = lane->taken; i < lane->added; i++)
		*lane_at(&larger, i) = *lane_at(lane, i);
	g_free(lane->events);
	*lane = larger;
}

static struct ordered_event *lane_make_room(struct lane *lane, int64_t call_ns)
{
	if (lane->added - lane->taken == lane->capacity)
		lane_grow(lane);

	size_t position = lane->added++;
	if (call_ns >= lane->latest_ns) {
		lane->latest_ns = call_ns;
		return lane_at(lane, position);
	}
	for (; position > lane->taken && lane->added - position < MAX_OVERTAKEN &&
	       lane_at(lane, position - 1)->call_ns > call_ns;
	     position--)
		*lane_at(lane, position) = *lane_at(lane, position - 1);
	return lane_at(lane, position);
}

static int64_t next_call_ns(const struct lane *lane)
{
	return lane->taken < lane->added ? lane_at(lane, lane->taken)->call_ns : INT64_MAX;
}

/* Of equal calls, that of the first lane comes first. */
static void release(struct merger *merger, size_t kept)
{
	const struct call_order_scan scan = *merger->scan;
	size_t used = merger->lanes_used, pending = merger->pending;
	int64_t next_ns[LANE_COUNT];
	bool goes_on = !merger->is_stopped;

	for (size_t i = 0; i < LANE_COUNT; i++)
		next_ns[i] = next_call_ns(&merger->lanes[i]);
	for (; pending > kept && goes_on; pending--) {
		size_t earliest = 0;
		int64_t earliest_ns = next_ns[0];

		for (size_t i = 1; i < used; i++) {
			if (next_ns[i] < earliest_ns) {
				earliest = i;
				earliest_ns = next_ns[i];
			}
		}

		struct lane *lane = &merger->lanes[earliest];
		const struct ordered_event *event = lane_at(lane, lane->taken++);
		__builtin_prefetch(lane_at(lane, lane->taken + LOOK_AHEAD));
		next_ns[earliest] = next_call_ns(lane);
		goes_on = scan.visit(scan.context, event);
	}
	merger->pending = pending;
	merger->is_stopped = !goes_on;
}

static bool add_events(void *context, const struct profile_event *events, size_t count)
{
	struct merger *merger = context;

	for (const struct profile_event *event = events; event < events + count; event++) {
		struct sweep_step step = {0};
		uint8_t lane = merger->lane_of[event->summary];

		if (merger->sweep && merger->is_swept[event->summary] &&
		    event_reaches(event, merger->scan->gaps_from_ns))
			step = device_sweep_advance(merger->sweep, event);
		if (lane == NO_LANE)
			continue;
		*lane_make_room(&merger->lanes[lane], event_call_time(event)) =
			(struct ordered_event){
				.call_ns = event_call_time(event),
				.host_ns = event->host_ns,
				.start_ns = event->start_ns,
				.gpu_ns = event->gpu_ns,
				.bytes = event->bytes,
				.link = event->link,
				.drain_ns = event->drain_ns,
				.idle_ns = step.idle_ns,
				.held_ns = step.held.idle_ns,
				.holder = step.held.holder,
				.summary = event->summary,
			};
		merger->pending++;
	}
	release(merger, HELD_BACK);
	return !merger->is_stopped;
}

static void assign_lanes(struct merger *merger, const struct profile *profile)
{
	g_autofree uint32_t *ranks = g_new0(uint32_t, profile_count(profile, TABLE_STREAMS) + 1);
	uint32_t streams = 0;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SUMMARIES); id++) {
		const struct profile_key *key = &profile_summary(profile, id)->key;

		if (merger->scan->process && key->process != merger->scan->process) {
			merger->lane_of[id] = NO_LANE;
		} else if (key_is_timed(key)) {
			ranks[key->stream] = ranks[key->stream] ?: ++streams;
			merger->lane_of[id] = 1 + (ranks[key->stream] - 1) % (LANE_COUNT - 1);
		}
	}
	merger->lanes_used = MIN(streams + 1, LANE_COUNT);
}

static uint32_t device_of(const struct profile *profile, uint32_t summary)
{
	const struct profile_key *key = &profile_summary(profile, summary)->key;

	return profile_stream(profile, key_is_timed(key) ? key->stream : key->call_stream)->device;
}

/* A gap depends on all the processes of its device, and on no other device. */
static bool *find_swept(const struct profile *profile, const uint8_t *lane_of)
{
	uint32_t summaries = profile_count(profile, TABLE_SUMMARIES);
	g_autofree bool *is_used = g_new0(bool, profile_count(profile, TABLE_DEVICES) + 1);
	bool *is_swept = g_new0(bool, summaries + 1);

	for (uint32_t id = 1; id <= summaries; id++)
		if (lane_of[id] != NO_LANE)
			is_used[device_of(profile, id)] = true;
	for (uint32_t id = 1; id <= summaries; id++)
		is_swept[id] = is_used[device_of(profile, id)];
	return is_swept;
}

bool profile_scan_by_call(const struct profile *profile, const struct call_order_scan *scan,
			  struct error *err)
{
	AUTO(device_sweep) *sweep = scan->wants_gaps ? device_sweep_create(profile) : NULL;
	g_autofree uint8_t *lane_of = g_new0(uint8_t, profile_count(profile, TABLE_SUMMARIES) + 1);
	struct merger merger = {scan, sweep, .lane_of = lane_of};

	assign_lanes(&merger, profile);

	g_autofree bool *is_swept = sweep ? find_swept(profile, lane_of) : NULL;
	merger.is_swept = is_swept;

	bool is_read = profile_scan(profile, scan->window, add_events, &merger, err);
	if (is_read)
		release(&merger, 0);
	for (size_t i = 0; i < LANE_COUNT; i++)
		g_free(merger.lanes[i].events);
	return is_read;
}
