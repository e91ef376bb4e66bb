#include "attrib/launch/gpu_watch.h"

#include "attrib/launch/nvml.h"

#define SECOND_US INT64_C(1000000)
#define SHORTEST_PAUSE_US (SECOND_US / 10)
#define LONGEST_PAUSE_US (2 * SECOND_US)
/* A sample covers up to a second before its time. On an H200 it covers a fifth of one, and gives
 * nearly all of that to one of the busy processes, so a lack of samples says little at first. */
#define SAMPLE_PERIOD_US SECOND_US
#define IDLE_AFTER_US (3 * SECOND_US)
/* Making a context, or drawing a desktop, takes less. */
#define BUSY_PERCENT 20
#define MAX_AT_ONCE 512

struct process {
	uint32_t pid;
	int64_t first_listed_us;
	int64_t last_listed_us;
	int64_t first_busy_us;
	int64_t last_busy_us;
	uint64_t bytes;
	bool was_at_rest; /* there from the start on a quiet GPU, and with the same memory since */
	bool is_mps_server;
};

struct device {
	struct nvml_device *handle;
	char uuid[NVML_UUID_BYTES];
	uint64_t sampled_until_us;
	int64_t first_read_us;
	int64_t last_read_us;
	int64_t last_quiet_us;
	bool has_samples;
	GHashTable *processes; /* by pid */
};

struct gpu_watch {
	struct nvml nvml;
	int64_t start_us;
	bool is_rank;
	GThread *thread;
	GAsyncQueue *finishing; /* gets an item when the program has ended */
	GPtrArray *devices;     /* the thread's, until it is joined */
};

/* One look at a device. */
struct reading {
	bool is_quiet;
	bool has_samples;
	unsigned process_count, sample_count;
	struct nvml_process processes[MAX_AT_ONCE];
	struct nvml_sample samples[MAX_AT_ONCE];
};

static void device_free(void *pointer)
{
	struct device *device = pointer;

	g_hash_table_unref(device->processes);
	g_free(device);
}

static void find_devices(struct gpu_watch *watch, const struct nvml *nvml)
{
	unsigned count = 0;

	nvml->DeviceGetCount_v2(&count);
	for (unsigned i = 0; i < count; i++) {
		struct device device = {.sampled_until_us = watch->start_us - SAMPLE_PERIOD_US};

		if (nvml->DeviceGetHandleByIndex_v2(i, &device.handle) != 0 ||
		    nvml->DeviceGetUUID(device.handle, device.uuid, sizeof device.uuid - 1) != 0)
			continue;
		device.processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		g_ptr_array_add(watch->devices, g_memdup2(&device, sizeof device));
	}
}

static void read_device(const struct nvml *nvml, const struct device *device,
			struct reading *reading)
{
	struct nvml_utilization use;

	reading->is_quiet = nvml->DeviceGetUtilizationRates(device->handle, &use) == 0 &&
			    use.percent < BUSY_PERCENT;
	reading->process_count = reading->sample_count = MAX_AT_ONCE;
	if (nvml->DeviceGetComputeRunningProcesses_v3(device->handle, &reading->process_count,
						      reading->processes) != 0)
		reading->process_count = 0;

	int result = nvml->DeviceGetProcessUtilization(
		device->handle, reading->samples, &reading->sample_count, device->sampled_until_us);
	reading->has_samples = result == 0 || result == NVML_NOT_FOUND;
	if (result != 0)
		reading->sample_count = 0;
}

/* It stands for its clients, the program among them. */
static bool is_mps_server(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/comm", pid);
	g_autofree char *name = NULL;

	return g_file_get_contents(path, &name, NULL, NULL) &&
	       g_str_has_prefix(name, "nvidia-cuda-mps");
}

/* NULL once the table is full. */
static struct process *process_of(struct device *device, uint32_t pid)
{
	struct process *process = g_hash_table_lookup(device->processes, GUINT_TO_POINTER(pid));

	if (!process && g_hash_table_size(device->processes) < RUN_MAX_GPU_USERS) {
		process = g_new(struct process, 1);
		*process = (struct process){.pid = pid, .is_mps_server = is_mps_server(pid)};
		g_hash_table_insert(device->processes, GUINT_TO_POINTER(pid), process);
	}
	return process;
}

static void take_reading(struct device *device, const struct reading *reading, int64_t now_us)
{
	bool is_quiet_start = reading->is_quiet && !device->first_read_us;

	device->first_read_us = device->first_read_us ?: now_us;
	device->last_read_us = now_us;
	if (reading->is_quiet)
		device->last_quiet_us = now_us;
	device->has_samples |= reading->has_samples;
	for (unsigned i = 0; i < reading->process_count; i++) {
		const struct nvml_process *listed = &reading->processes[i];
		struct process *process = process_of(device, listed->pid);

		if (!process)
			continue;
		if (!process->first_listed_us) {
			process->first_listed_us = now_us;
			process->bytes = listed->bytes;
			process->was_at_rest = is_quiet_start;
		}
		process->last_listed_us = now_us;
		process->was_at_rest &= process->bytes == listed->bytes;
	}
	for (unsigned i = 0; i < reading->sample_count; i++) {
		const struct nvml_sample *sample = &reading->samples[i];
		struct process *process =
			sample->percent >= BUSY_PERCENT ? process_of(device, sample->pid) : NULL;

		device->sampled_until_us = MAX(device->sampled_until_us, sample->time_us);
		if (!process)
			continue;
		process->first_busy_us =
			MIN(process->first_busy_us ?: INT64_MAX, (int64_t)sample->time_us);
		process->last_busy_us = MAX(process->last_busy_us, (int64_t)sample->time_us);
	}
}

/* Returns whether to go on. A long run needs few readings, and each takes the driver's lock. */
static bool pause_watch(struct gpu_watch *watch)
{
	int64_t pause_us = (g_get_real_time() - watch->start_us) / 16;

	return !g_async_queue_timeout_pop(watch->finishing,
					  CLAMP(pause_us, SHORTEST_PAUSE_US, LONGEST_PAUSE_US));
}

static void read_devices(struct gpu_watch *watch)
{
	struct reading reading;

	for (unsigned i = 0; i < watch->devices->len; i++) {
		read_device(&watch->nvml, watch->devices->pdata[i], &reading);
		take_reading(watch->devices->pdata[i], &reading, g_get_real_time());
	}
}

/* Starting NVML takes a tenth of a second, or seconds on GPUs that nothing has open. */
static void *watch_devices(void *pointer)
{
	struct gpu_watch *watch = pointer;

	if (watch->nvml.Init_v2() != 0)
		return NULL;
	find_devices(watch, &watch->nvml);
	do
		read_devices(watch);
	while (pause_watch(watch));
	return NULL;
}

struct gpu_watch *gpu_watch_start(const struct profile_run *run)
{
	const char *library = g_getenv("ATTRIB_NVML") ?: "libnvidia-ml.so.1";
	struct nvml nvml;

	if (!*library || !nvml_load(&nvml, library))
		return NULL;

	struct gpu_watch *watch = g_new(struct gpu_watch, 1);
	*watch = (struct gpu_watch){
		.nvml = nvml,
		.start_us = run->start_ns / 1000,
		.is_rank = run->rank >= 0,
		.finishing = g_async_queue_new(),
		.devices = g_ptr_array_new_with_free_func(device_free),
	};
	watch->thread = g_thread_try_new("gpu-watch", watch_devices, watch, NULL);
	return watch;
}

static bool may_have_worked(const struct gpu_watch *watch, const struct device *device,
			    const struct process *process)
{
	int64_t listed_us = process->last_listed_us - process->first_listed_us;

	if (process->is_mps_server)
		return false;
	/* An earlier sample of one that is hardly listed may be of a program that has ended. */
	if (process->last_busy_us)
		return listed_us > 0 || process->last_busy_us > watch->start_us + SAMPLE_PERIOD_US;
	/* The other ranks of a job often hold a context on a GPU that they never use. */
	return listed_us > 0 && !process->was_at_rest && !watch->is_rank &&
	       !(device->has_samples && listed_us >= IDLE_AFTER_US);
}

static int64_t active_from_us(const struct device *device, const struct process *process)
{
	bool came_later = process->first_listed_us > device->first_read_us;

	return MAX(came_later ? process->first_listed_us : 0,
		   process->first_busy_us - IDLE_AFTER_US);
}

/* Samples are sparse, so one that was busy counts as such until there is a sign that it stopped. */
static int64_t active_until_us(const struct device *device, const struct process *process)
{
	bool has_left = process->last_listed_us < device->last_read_us;
	int64_t listed_us = has_left ? process->last_listed_us : INT64_MAX;

	if (!process->last_busy_us)
		return listed_us;
	if (!process->first_listed_us)
		return process->last_busy_us - SAMPLE_PERIOD_US;
	if (device->last_quiet_us > process->last_busy_us)
		return MIN(listed_us, process->last_busy_us);
	return MIN(listed_us, process->last_busy_us + IDLE_AFTER_US);
}

static int64_t instant_ns(int64_t instant_us)
{
	return CLAMP(instant_us, 1, PROFILE_MAX_INSTANT / 1000) * 1000;
}

static void add_users(const struct gpu_watch *watch, const struct device *device,
		      struct run_description *description)
{
	GHashTableIter each;
	void *value;

	g_hash_table_iter_init(&each, device->processes);
	while (g_hash_table_iter_next(&each, NULL, &value)) {
		const struct process *process = value;
		struct gpu_user user = {
			.device = run_description_keep(description, device->uuid),
			.pid = process->pid,
			.is_listed = process->first_listed_us != 0,
			.is_idle = !may_have_worked(watch, device, process),
			.active = {instant_ns(active_from_us(device, process)),
				   instant_ns(active_until_us(device, process))},
		};

		g_array_append_val(description->gpu_users, user);
	}
}

void gpu_watch_finish(struct gpu_watch *watch, struct run_description *description)
{
	if (!watch)
		return;
	g_async_queue_push(watch->finishing, watch);
	if (watch->thread)
		g_thread_join(watch->thread);
	for (unsigned i = 0; i < watch->devices->len; i++)
		add_users(watch, watch->devices->pdata[i], description);
	g_async_queue_unref(watch->finishing);
	g_ptr_array_unref(watch->devices);
	g_free(watch);
}
