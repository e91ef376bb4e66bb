#include "attrib/launch/control.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "attrib/import/spool/spool_folder.h"
#include "attrib/import/spool/spool_reader.h"
#include "cupti_hooks/format/environment.h"

static char *path_in(const char *folder)
{
	return g_build_filename(folder, CONTROL_NAME, NULL);
}

static bool write_message(int fd, struct control_message message)
{
	/* Closing a duplicate sends it to a network file system. */
	return pwrite(fd, &message, sizeof message, 0) == sizeof message && close(dup(fd)) == 0;
}

int control_create(const char *folder, bool is_paused, struct error *err)
{
	g_autofree char *path = path_in(folder);
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd >= 0 &&
	    write_message(fd, (struct control_message){0, is_paused ? CONTROL_OFF : CONTROL_ON}))
		return fd;
	error_from_errno(err, "cannot write %s", path);
	auto_close(&fd);
	return -1;
}

void control_remove(const char *folder)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (g_str_equal(name, CONTROL_NAME) ||
		    g_str_has_suffix(name, CONTROL_ANSWER_SUFFIX))
			unlink(path);
	}
}

static char *folder_in_descriptors(int64_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%" PRId64 "/fd", pid);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *link = g_build_filename(folder, name, NULL);
		g_autofree char *target = g_file_read_link(link, NULL);

		if (target && g_str_has_suffix(target, SPOOL_SUFFIX "/" CONTROL_NAME))
			return g_path_get_dirname(target);
	}
	return NULL;
}

static char *folder_in_environment(int64_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%" PRId64 "/environ", pid);
	g_autofree char *text = NULL;
	size_t size = 0;

	g_file_get_contents(path, &text, &size, NULL);
	for (size_t at = 0; at < size; at += strlen(text + at) + 1)
		if (g_str_has_prefix(text + at, HOOK_ENV_SPOOL "="))
			return g_strdup(text + at + strlen(HOOK_ENV_SPOOL "="));
	return NULL;
}

char *control_find_folder(int64_t pid)
{
	return folder_in_descriptors(pid) ?: folder_in_environment(pid);
}

bool control_request(const char *folder, bool records, uint32_t *number, struct error *err)
{
	g_autofree char *path = path_in(folder);
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct control_message request = {0};

	if (fd < 0 && errno == EACCES)
		return error_set(err, "only the owner of %s can start and stop its recording",
				 folder);
	if (fd < 0 || read(fd, &request, sizeof request) < 0)
		return error_from_errno(err, "cannot open %s", path);
	*number = request.number + 1;
	return write_message(
		       fd, (struct control_message){*number, records ? CONTROL_ON : CONTROL_OFF}) ||
	       error_from_errno(err, "cannot write %s", path);
}

/* Only a process that has initialised CUDA has a file of answers. */
static void count_answer(const char *spool, uint32_t number, struct control_answers *answers)
{
	g_autofree char *path = g_strconcat(spool, CONTROL_ANSWER_SUFFIX, NULL);
	struct control_message answer = {0};
	struct error ignored;

	if (access(path, F_OK) != 0)
		return;
	/* A later request has overtaken this one. */
	if (spool_folder_read_message(path, &answer) && (int32_t)(answer.number - number) >= 0 &&
	    answer.state <= CONTROL_BROKEN) {
		answers->by_state[answer.state]++;
		return;
	}

	AUTO(spool_reader) *reader = spool_reader_open_lasting(spool, &ignored);
	g_autofree char *name = g_path_get_basename(spool);
	g_autofree char *here = g_strconcat(g_get_host_name(), ".", NULL);
	answers->missing +=
		reader && (spool_reader_is_running(reader) ||
			   !spool_reader_header(reader)->rings[0] || !g_str_has_prefix(name, here));
}

void control_count_answers(const char *folder, uint32_t number, struct control_answers *answers)
{
	struct error ignored;
	g_autoptr(GPtrArray) spools = spool_folder_list(folder, &ignored);

	for (guint i = 0; spools && i < spools->len; i++)
		count_answer(spools->pdata[i], number, answers);
}
