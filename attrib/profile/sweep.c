#include "attrib/profile/sweep.h"

struct device_state {
	int64_t covered_ns; /* the latest end so far */
	uint32_t before;    /* the summary of the operation that has it */
	uint32_t latest_run;
	GHashTable *runs; /* those that have used the device */
};

struct device_sweep {
	const struct profile *profile;
	struct device_state *devices;
	int64_t idle_ns;
};

struct device_sweep *device_sweep_create(const struct profile *profile)
{
	struct device_sweep *sweep = g_new0(struct device_sweep, 1);

	sweep->profile = profile;
	sweep->devices = g_new0(struct device_state, profile_count(profile, TABLE_DEVICES) + 1);
	return sweep;
}

void device_sweep_destroy(struct device_sweep *sweep)
{
	if (!sweep)
		return;
	for (uint32_t id = 0; id <= profile_count(sweep->profile, TABLE_DEVICES); id++)
		g_clear_pointer(&sweep->devices[id].runs, g_hash_table_unref);
	g_free(sweep->devices);
	g_free(sweep);
}

/* The time between two merged runs is nobody's idle time. */
static bool is_first_of_run(struct device_state *device, uint32_t run)
{
	if (device->runs && device->latest_run == run)
		return false;
	if (!device->runs)
		device->runs = g_hash_table_new(NULL, NULL);
	device->latest_run = run;
	return g_hash_table_add(device->runs, GUINT_TO_POINTER(run));
}

struct sweep_step device_sweep_advance(struct device_sweep *sweep,
				       const struct profile_event *event)
{
	const struct profile *profile = sweep->profile;
	struct sweep_step step = {0};

	if (!event->start_ns)
		return step;
	const struct profile_key *key = &profile_summary(profile, event->summary)->key;
	struct device_state *device = &sweep->devices[profile_stream(profile, key->stream)->device];
	bool first = is_first_of_run(device, profile_process(profile, key->process)->run);
	int64_t gap_ns = event->start_ns - device->covered_ns;
	int64_t end_ns = event->start_ns + event->gpu_ns;

	if (!first && gap_ns > 0 && amount_add(&sweep->idle_ns, gap_ns)) {
		step.idle_ns = gap_ns;
		step.before = device->before;
	}
	if (end_ns >= device->covered_ns) {
		step.busy_ns = end_ns - MAX(event->start_ns, device->covered_ns);
		device->covered_ns = end_ns;
		device->before = event->summary;
	}
	return step;
}
