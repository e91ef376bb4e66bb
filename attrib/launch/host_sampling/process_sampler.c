#include "attrib/launch/host_sampling/process_sampler.h"

#include <errno.h>
#include <fcntl.h>

#include "attrib/import/spool/spool_folder.h"
#include "attrib/import/spool/spool_pieces.h"
#include "attrib/launch/host_sampling/refusals.h"
#include "attrib/launch/host_sampling/spool_tail.h"
#include "attrib/launch/host_sampling/thread_sampler.h"

#define MAX_THREADS 64
#define TICKS_BETWEEN_SEARCHES 8
#define TICKS_BETWEEN_FLUSHES 128
#define PAUSED_POLL_US 50000

struct process_sampler {
	struct sampled_process *process;
	struct spool_tail tail;
	GHashTable *threads; /* by tid */
	bool knows_threads;  /* until then the main thread stands in */
	unsigned modules_searched;
	int map_fd; /* reads nothing once the process has ended, or become another program */
};

/* A pid from another host or container means another process here. */
static bool holds_spool(int pid, const char *spool)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
	g_autofree char *real = realpath(spool, NULL);
	g_autoptr(GDir) entries = real ? g_dir_open(folder, 0, NULL) : NULL;

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		g_autofree char *target = g_file_read_link(path, NULL);
		if (target && g_str_has_prefix(target, real))
			return true;
	}
	return false;
}

static uint64_t size_of(const char *spool)
{
	struct error ignored;
	AUTO(spool_pieces) *pieces = spool_pieces_open(spool, &ignored);

	return pieces ? spool_pieces_end(pieces) : 0;
}

/* One that has merely ended writes no more. */
static void note_if_out_of_reach(struct sample_writer *writer, const char *spool,
				 const atomic_bool *stop)
{
	enum {
		PAUSE_US = 10000,
		PAUSES = 100
	};
	uint64_t size = size_of(spool);

	for (int i = 0; i < PAUSES && !*stop && size_of(spool) == size; i++)
		g_usleep(PAUSE_US);
	if (size_of(spool) > size)
		sample_writer_note(writer,
				   "--cpu has no samples of a process that ran on another host, in "
				   "another container or as another user. Put `attrib run` inside "
				   "mpirun, srun, docker or sudo.");
}

static void add_thread(struct process_sampler *sampler, int tid)
{
	if (g_hash_table_contains(sampler->threads, GINT_TO_POINTER(tid)))
		return;
	if (g_hash_table_size(sampler->threads) < MAX_THREADS)
		g_hash_table_insert(sampler->threads, GINT_TO_POINTER(tid),
				    thread_sampler_create(sampler->process, tid));
	else
		sample_writer_note(sampler->process->writer,
				   "--cpu samples %d threads of a process at a time, so those that "
				   "came after them have no samples.",
				   MAX_THREADS);
}

/* `tids` may hold some already. */
static void find_threads(struct process_sampler *sampler, GArray *tids)
{
	int pid = sampler->process->pid;

	spool_tail_read(&sampler->tail, tids);
	if (tids->len && !sampler->knows_threads && g_array_index(tids, int, 0) != pid)
		g_hash_table_remove(sampler->threads, GINT_TO_POINTER(pid));
	sampler->knows_threads |= tids->len > 0;
	for (unsigned i = 0; i < tids->len; i++) {
		int tid = g_array_index(tids, int, i);
		g_autofree char *task = g_strdup_printf("/proc/%d/task/%d", pid, tid);
		if (access(task, F_OK) == 0)
			add_thread(sampler, tid);
	}
	g_array_set_size(tids, 0);
}

/* A program may load libpython late. */
static void find_python(struct process_sampler *sampler)
{
	struct sampled_process *process = sampler->process;
	unsigned modules = mapped_code_module_count(process->code);

	if (process->python_reader || !process->can_read_memory ||
	    modules == sampler->modules_searched)
		return;
	sampler->modules_searched = modules;
	if (remote_python_find(&process->python, process->pid, process->code))
		process->python_reader = python_reader_create(&process->python);
}

static gboolean tick_and_see_end(void *tid, void *thread, void *unused)
{
	(void)tid, (void)unused;
	return !thread_sampler_tick(thread);
}

static void flush_thread(void *tid, void *thread, void *unused)
{
	(void)tid, (void)unused;
	thread_sampler_flush(thread);
}

static void forget_stack(void *tid, void *thread, void *unused)
{
	(void)tid, (void)unused;
	thread_sampler_forget_stack(thread);
}

static bool is_alive(const struct process_sampler *sampler)
{
	char first;

	return pread(sampler->map_fd, &first, 1, 0) == 1;
}

static gboolean set_thread_aside(void *tid, void *thread, void *tids)
{
	int number = GPOINTER_TO_INT(tid);

	(void)thread;
	g_array_append_val(tids, number);
	return true;
}

/* The threads' clocks go meanwhile, so that a paused job pays nothing. */
static void wait_while_paused(struct process_sampler *sampler, GArray *tids,
			      const atomic_bool *stop)
{
	g_autofree char *folder = g_path_get_dirname(sampler->tail.path);

	if (!spool_folder_is_paused(folder))
		return;
	g_hash_table_foreach_remove(sampler->threads, set_thread_aside, tids);
	if (!sampler->knows_threads)
		g_array_set_size(tids, 0);
	sample_writer_flush(sampler->process->writer);
	while (!*stop && is_alive(sampler) && spool_folder_is_paused(folder)) {
		spool_tail_read(&sampler->tail, tids);
		g_usleep(PAUSED_POLL_US);
	}
	if (!sampler->knows_threads)
		add_thread(sampler, sampler->process->pid);
}

/* False if samples can no longer be written. */
static bool write_samples(struct process_sampler *sampler, GArray *tids, const atomic_bool *stop)
{
	struct sample_writer *writer = sampler->process->writer;

	g_hash_table_foreach(sampler->threads, flush_thread, NULL);
	wait_while_paused(sampler, tids, stop);
	if (sample_writer_turn_file(writer))
		g_hash_table_foreach(sampler->threads, forget_stack, NULL);
	return sample_writer_flush(writer);
}

static void sample_until_end(struct process_sampler *sampler, const atomic_bool *stop)
{
	struct sampled_process *process = sampler->process;
	g_autoptr(GRand) jitter = g_rand_new();
	g_autoptr(GArray) tids = g_array_new(false, false, sizeof(int));

	add_thread(sampler, process->pid);
	for (unsigned tick = 0; !*stop; tick++) {
		int64_t start_us = g_get_monotonic_time();

		mapped_code_begin_round(process->code, start_us * 1000);
		if (tick % TICKS_BETWEEN_SEARCHES == 0) {
			if (!is_alive(sampler))
				return;
			find_threads(sampler, tids);
			find_python(sampler);
		}
		g_hash_table_foreach_remove(sampler->threads, tick_and_see_end, NULL);
		if (tick % TICKS_BETWEEN_FLUSHES == 0 && !write_samples(sampler, tids, stop))
			return;
		int64_t busy_us = g_get_monotonic_time() - start_us;
		double period_us =
			HOST_SAMPLE_PERIOD_NS / 1e3 * g_rand_double_range(jitter, 0.8, 1.1);
		/* However many threads there are, it rests for half of the time. */
		g_usleep(MAX((int64_t)period_us - busy_us, MIN(busy_us, (int64_t)period_us)));
	}
}

/* Address 0 is not mapped, so a process that may be read says EFAULT. */
static bool check_memory(int pid, struct sample_writer *writer)
{
	char byte;

	if (remote_read(pid, 0, &byte, 1) || errno == EFAULT)
		return true;
	if (errno != ESRCH)
		refusal_note_memory(writer, errno);
	return false;
}

static void sample_with(int pid, const char *spool, struct sample_writer *writer,
			const atomic_bool *stop)
{
	g_autofree struct sampled_process *process = g_new0(struct sampled_process, 1);
	g_autofree char *map = g_strdup_printf("/proc/%d/maps", pid);
	AUTO_CLOSE int map_fd = open(map, O_RDONLY | O_CLOEXEC);
	struct process_sampler sampler = {
		.process = process,
		.tail = {spool, sizeof(struct spool_header)},
		.threads = g_hash_table_new_full(NULL, NULL, NULL,
						 (GDestroyNotify)thread_sampler_destroy),
		.map_fd = map_fd,
	};

	process->pid = pid;
	process->writer = writer;
	process->can_read_memory = check_memory(pid, writer);
	process->code = mapped_code_create(pid, process->can_read_memory);
	sample_until_end(&sampler, stop);
	g_hash_table_unref(sampler.threads);
	python_reader_destroy(process->python_reader);
	mapped_code_destroy(process->code);
}

static bool await_header(int spool, struct spool_header *header, const atomic_bool *stop)
{
	enum {
		PAUSE_US = 2000,
		PAUSES = 1000
	};

	for (int i = 0; i < PAUSES && !*stop; i++, g_usleep(PAUSE_US))
		if (pread(spool, header, sizeof *header, 0) == sizeof *header)
			return memcmp(header->magic, SPOOL_MAGIC, sizeof header->magic) == 0;
	return false;
}

void process_sample(const char *spool_path, const atomic_bool *stop)
{
	int spool = open(spool_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct spool_header header;
	bool has_header = spool >= 0 && await_header(spool, &header, stop);

	auto_close(&spool); /* or its room would stay taken once it is trimmed */
	if (!has_header)
		return;

	AUTO(sample_writer) *writer = sample_writer_create(spool_path, &header);
	if (writer && (int)header.pid != getpid() && holds_spool((int)header.pid, spool_path))
		sample_with((int)header.pid, spool_path, writer, stop);
	else if (writer)
		note_if_out_of_reach(writer, spool_path, stop);
}
