#include "attrib/import/spool/spool_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "attrib/import/spool/host_sample_file.h"
#include "attrib/import/spool/liveness.h"
#include "attrib/import/spool/ring_salvage.h"
#include "attrib/import/spool/saved_stacks.h"
#include "attrib/import/spool/spool_pieces.h"
#include "attrib/import/spool/spool_reader.h"
#include "attrib/profile/checkpoint_files.h"
#include "cupti_hooks/format/control.h"

#define DYING_WAIT_US 2000000
#define DYING_POLL_US 20000

bool path_is_spool(const char *path)
{
	char magic[sizeof SPOOL_MAGIC] = "";

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return g_file_test(path, G_FILE_TEST_IS_DIR);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && read(fd, magic, sizeof magic - 1) > 0 && g_str_equal(magic, SPOOL_MAGIC);
}

GPtrArray *spool_folder_list(const char *folder, struct error *err)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, versionsort);
	if (count < 0) {
		error_from_errno(err, "cannot list %s", folder);
		return NULL;
	}

	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		g_autofree char *path = g_build_filename(folder, name, NULL);
		/* A Mac adds ._NAME files to what it copies. */
		if (g_str_has_suffix(name, SPOOL_SUFFIX) && !g_str_has_prefix(name, "._") &&
		    !g_file_test(path, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(paths, g_steal_pointer(&path));
		free(entries[i]);
	}
	free(entries);
	return paths;
}

static bool has_other_launcher(const char *folder)
{
	struct error ignored;
	AUTO(run_description) *description = run_description_read(folder, &ignored);

	return description && description->launcher_pid != getpid() &&
	       process_is_alive(description->run.host, description->launcher_pid,
				description->run.start_ns);
}

/* Of another host's launcher, there is only the sign of life that it gives now and then. */
static bool has_recent_sign_of_life(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, CONTROL_NAME, NULL);
	struct stat info;

	return stat(path, &info) == 0 &&
	       time(NULL) - info.st_mtim.tv_sec < (time_t)3 * SIGN_OF_LIFE_PERIOD_S;
}

bool spool_folder_is_running(const char *folder, const struct run_description *description)
{
	const struct profile_run *run = &description->run;

	if (run->exit_status >= 0 || !description->launcher_pid)
		return false;
	return host_is_another(run->host)
		       ? has_recent_sign_of_life(folder)
		       : process_is_alive(run->host, description->launcher_pid, run->start_ns);
}

bool spool_folder_has_running_job(const char *folder)
{
	struct error ignored;
	AUTO(run_description) *description = run_description_read(folder, &ignored);

	return description && spool_folder_is_running(folder, description);
}

bool spool_folder_read_message(const char *path, struct control_message *message)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd >= 0 && read(fd, message, sizeof *message) == sizeof *message;
}

bool spool_folder_is_paused(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, CONTROL_NAME, NULL);
	struct control_message request;

	return spool_folder_read_message(path, &request) && request.state == CONTROL_OFF;
}

static bool has_running_process(const char *folder)
{
	struct error ignored;
	g_autoptr(GPtrArray) paths = spool_folder_list(folder, &ignored);

	for (unsigned i = 0; paths && i < paths->len; i++) {
		AUTO(spool_reader) *reader = spool_reader_open(paths->pdata[i], &ignored);
		if (reader && spool_reader_is_running(reader))
			return true;
	}
	return false;
}

bool spool_folder_in_use(const char *folder)
{
	return has_other_launcher(folder) || has_running_process(folder);
}

void spool_folder_await_end(const char *folder)
{
	if (has_other_launcher(folder))
		return;
	for (int waited_us = 0; waited_us < DYING_WAIT_US && has_running_process(folder);
	     waited_us += DYING_POLL_US)
		g_usleep(DYING_POLL_US);
}

void spool_folder_salvage(const char *folder)
{
	struct error ignored;
	g_autoptr(GPtrArray) paths = spool_folder_list(folder, &ignored);

	for (unsigned i = 0; paths && i < paths->len; i++)
		ring_salvage(paths->pdata[i], &ignored);
}

/* By the pid, since a process that is only starting does not hold its rings yet. */
static bool writer_has_ended(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct spool_header header;

	return fd >= 0 && read(fd, &header, sizeof header) == sizeof header &&
	       process_start_ns(header.pid) == 0;
}

void spool_folder_salvage_ended(const char *folder, GHashTable *done)
{
	struct error ignored;
	g_autoptr(GPtrArray) paths = spool_folder_list(folder, &ignored);

	for (unsigned i = 0; paths && i < paths->len; i++) {
		const char *path = paths->pdata[i];
		if (!g_hash_table_contains(done, path) && writer_has_ended(path) &&
		    ring_salvage(path, &ignored))
			g_hash_table_add(done, g_strdup(path));
	}
}

static bool is_numbered(const char *name, const char *prefix)
{
	return g_str_has_prefix(name, prefix) &&
	       g_ascii_string_to_unsigned(name + strlen(prefix), 10, 1, UINT64_MAX, NULL, NULL);
}

static bool belongs_in_spool(const char *name)
{
	return g_str_has_prefix(name, PROFILE_DRAFT_PREFIX) || spool_pieces_is_name(name) ||
	       is_numbered(name, EVENT_FILE_PREFIX) || is_numbered(name, CHANGE_FILE_PREFIX) ||
	       g_str_equal(name, CHECKPOINT_NAME) || g_str_has_suffix(name, HOST_SAMPLE_SUFFIX) ||
	       g_str_equal(name, CONTROL_NAME) || g_str_has_suffix(name, CONTROL_ANSWER_SUFFIX);
}

static void add_others(GPtrArray *paths, const char *folder)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));)
		if (belongs_in_spool(name))
			g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
}

uint64_t spool_folder_bytes(const char *folder)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	uint64_t bytes = 0;
	struct stat info;

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if ((g_str_has_suffix(name, SPOOL_SUFFIX) || spool_pieces_is_name(name)) &&
		    stat(path, &info) == 0)
			bytes += info.st_size;
	}
	return bytes;
}

bool spool_folder_remove(const char *folder, struct error *err)
{
	g_autoptr(GPtrArray) paths = spool_folder_list(folder, err);
	if (!paths)
		return false;

	for (unsigned i = 0; i < paths->len; i++)
		ring_discard(paths->pdata[i]);
	add_others(paths, folder);
	g_ptr_array_add(paths, g_build_filename(folder, SAVED_STACKS_NAME, NULL));
	g_ptr_array_add(paths, g_build_filename(folder, RUN_DESCRIPTION_NAME, NULL));
	for (unsigned i = 0; i < paths->len; i++)
		if (unlink(paths->pdata[i]) != 0 && errno != ENOENT)
			return error_from_errno(err, "cannot remove %s", (char *)paths->pdata[i]);
	return rmdir(folder) == 0 || error_from_errno(err, "cannot remove %s", folder);
}
