#include "attrib/import/neighbours.h"

#include "attrib/import/notes.h"
#include "attrib/util/number_format.h"

/* The pids of the run's processes that could have been on a GPU of the launcher's host. */
static GHashTable *own_pids(const struct profile *rows, uint32_t run, const char *host)
{
	GHashTable *pids = g_hash_table_new(NULL, NULL);

	for (uint32_t id = 1; id <= profile_count(rows, TABLE_PROCESSES); id++) {
		const struct profile_process *process = profile_process(rows, id);

		if (process->run == run && process->cupti_version &&
		    g_strcmp0(process->host, host) == 0)
			g_hash_table_add(pids, GUINT_TO_POINTER(process->pid));
	}
	return pids;
}

static GHashTable *used_devices(const struct profile *rows, uint32_t run)
{
	GHashTable *devices = g_hash_table_new(NULL, NULL);

	for (uint32_t id = 1; id <= profile_count(rows, TABLE_STREAMS); id++) {
		const struct profile_stream *stream = profile_stream(rows, id);

		if (profile_process(rows, stream->process)->run == run)
			g_hash_table_add(devices, GUINT_TO_POINTER(stream->device));
	}
	return devices;
}

/* In a container NVML may give the host's pids, among which the run's own cannot be told. Then
 * only the processes beyond their number are surely others. Some drivers do so in their samples,
 * and list only the container's processes. */
static int64_t count_others(const GArray *users, const char *device, GHashTable *own,
			    struct time_window work)
{
	int64_t listed = 0, unlisted = 0, own_count = g_hash_table_size(own);
	bool knows_pids = false;

	for (unsigned i = 0; i < users->len; i++) {
		const struct gpu_user *user = &g_array_index(users, struct gpu_user, i);

		if (g_strcmp0(user->device, device) != 0)
			continue;
		if (g_hash_table_contains(own, GUINT_TO_POINTER(user->pid)))
			knows_pids |= user->is_listed;
		else if (!user->is_idle && user->active.from_ns <= work.to_ns &&
			 user->active.to_ns >= work.from_ns)
			++*(user->is_listed ? &listed : &unlisted);
	}
	return MAX(knows_pids ? listed : listed - own_count, unlisted - own_count);
}

void neighbours_note(struct profile_writer *writer, uint32_t run,
		     const struct run_description *description, struct time_window work)
{
	if (!description->gpu_users->len)
		return;

	const struct profile *rows = profile_writer_rows(writer);
	g_autoptr(GHashTable) own = own_pids(rows, run, description->run.host);
	g_autoptr(GHashTable) used = used_devices(rows, run);

	for (uint32_t id = 1; id <= profile_count(rows, TABLE_DEVICES); id++) {
		const struct profile_device *device = profile_device(rows, id);
		int64_t others =
			g_hash_table_contains(used, GUINT_TO_POINTER(id))
				? count_others(description->gpu_users, device->uuid, own, work)
				: 0;

		if (others > 0)
			import_note(
				writer, 0,
				"GPU %u was shared with %s. A kernel's time includes the turns "
				"of others, so it may be too long. For true times, use a GPU "
				"that nvidia-smi shows to be free.",
				device->ordinal,
				format_counted(others, "other process", "other processes").text);
	}
}
