#include "attrib/import/spool/sample_files.h"

#include <dirent.h>
#include <sys/stat.h>

#include "attrib/import/spool/host_sample_file.h"

#define SECOND_NS INT64_C(1000000000)
#define MIN_SPAN_NS (SECOND_NS / 4)
/* The sampler writes several times a second, so a file that has rested this long is finished. */
#define REST_NS SECOND_NS
/* A file server dates files by its own clock. */
#define CLOCK_SLACK_NS (60 * SECOND_NS)

int64_t sample_files_span_ns(const struct storage_limits *limits)
{
	return limits->keep_ns ? MAX(limits->keep_ns / FILES_IN_KEPT_TIME, MIN_SPAN_NS) : INT64_MAX;
}

int64_t sample_files_bytes(const struct storage_limits *limits)
{
	return limits->segment_bytes ?: INT64_MAX;
}

/* INT64_MAX for one that is gone. */
static int64_t changed_ns(const char *path)
{
	struct stat info;

	if (stat(path, &info) != 0)
		return INT64_MAX;
	return CLAMP(info.st_mtim.tv_sec, 0, INT64_MAX / SECOND_NS - 1) * SECOND_NS +
	       info.st_mtim.tv_nsec;
}

GPtrArray *sample_files_list(const char *folder, const char *spool_file, int64_t from_ns)
{
	g_autofree char *spool_name = spool_file ? g_path_get_basename(spool_file) : NULL;
	g_autofree char *stem = spool_name ? host_sample_stem_of(spool_name) : NULL;
	g_autofree char *prefix = stem ? g_strconcat(stem, ".", NULL) : g_strdup("");
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, versionsort);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (g_str_has_prefix(name, prefix) && g_str_has_suffix(name, HOST_SAMPLE_SUFFIX) &&
		    (!from_ns || changed_ns(path) >= from_ns - CLOCK_SLACK_NS))
			g_ptr_array_add(paths, g_steal_pointer(&path));
		free(entries[i]);
	}
	free(entries);
	return paths;
}

void sample_files_keep_recent(const char *folder, const struct storage_limits *limits,
			      int64_t last_work_ns, int64_t now_ns)
{
	g_autoptr(GPtrArray) paths = sample_files_list(folder, NULL, 0);

	for (guint i = 0; i < paths->len; i++) {
		int64_t end_ns = changed_ns(paths->pdata[i]);
		bool is_before_work = last_work_ns - end_ns > limits->keep_ns;
		bool is_after_work = end_ns - last_work_ns > sample_files_span_ns(limits) + REST_NS;

		if (now_ns - end_ns > MAX(limits->keep_ns, REST_NS) &&
		    (is_before_work || is_after_work))
			unlink(paths->pdata[i]);
	}
}

bool sample_files_drop_oldest(const char *folder, int64_t before_ns)
{
	g_autoptr(GPtrArray) paths = sample_files_list(folder, NULL, 0);
	int64_t oldest_ns = MIN(before_ns, g_get_real_time() * 1000 - REST_NS);
	const char *oldest = NULL;

	for (guint i = 0; i < paths->len; i++) {
		int64_t end_ns = changed_ns(paths->pdata[i]);

		if (end_ns < oldest_ns) {
			oldest_ns = end_ns;
			oldest = paths->pdata[i];
		}
	}
	return oldest && unlink(oldest) == 0;
}
