#include "attrib/import/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "attrib/import/notes.h"
#include "attrib/import/spool/output_path.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/import/spool/spool_relation.h"
#include "attrib/import/spool_import.h"
#include "attrib/profile/early_starts.h"
#include "attrib/util/interrupt.h"
#include "attrib/util/progress.h"
#include "attrib/util/text.h"

#define SPOOL_OF_PROFILE PROFILE_SUFFIX SPOOL_FOLDER_SUFFIX

static int is_named_like_input(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && (g_str_has_suffix(entry->d_name, PROFILE_SUFFIX) ||
					   g_str_has_suffix(entry->d_name, SPOOL_OF_PROFILE));
}

/* The profile that `attrib run` makes of this spool folder, or NULL if it is not named like one. */
static char *profile_of_spool(const char *path)
{
	g_autofree char *plain = g_canonicalize_filename(path, NULL);

	return g_str_has_suffix(plain, SPOOL_FOLDER_SUFFIX) ? output_path_of_spool(plain) : NULL;
}

static bool stands_for_its_name(const char *name)
{
	g_autofree char *profile = profile_of_spool(name);

	if (!profile)
		return spool_relation_of(name) != SPOOL_OF_LATER_RUN;
	return access(profile, F_OK) != 0 || spool_relation_of(profile) == SPOOL_OF_LATER_RUN;
}

/* Profiles, and the spools of runs that have none, in natural order. */
static GPtrArray *list_here(void)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	struct dirent **entries = NULL;
	int count = scandir(".", &entries, is_named_like_input, versionsort);

	for (int i = 0; i < count; i++) {
		if (stands_for_its_name(entries[i]->d_name))
			g_ptr_array_add(names, g_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return names;
}

static const char *newest_of(const GPtrArray *names)
{
	const char *newest = NULL;
	struct timespec newest_time = {0};
	struct stat info;

	for (unsigned i = 0; i < names->len; i++) {
		if (stat(names->pdata[i], &info) != 0)
			continue;
		if (!newest || info.st_mtim.tv_sec > newest_time.tv_sec ||
		    (info.st_mtim.tv_sec == newest_time.tv_sec &&
		     info.st_mtim.tv_nsec >= newest_time.tv_nsec)) {
			newest = names->pdata[i];
			newest_time = info.st_mtim;
		}
	}
	return newest;
}

/* One name for the profiles and spools of all of a job's ranks; NULL outside a job. */
static char *job_of(const char *name)
{
	g_autofree char *job = output_path_of_all_ranks(name);

	return job ? output_path_of_spool(job) : NULL;
}

static void announce(const GPtrArray *paths, const char *job)
{
	g_autofree char *name = text_visible(paths->len > 1 ? job : paths->pdata[0]);

	if (paths->len > 1)
		fprintf(stderr, "attrib: reading %s, the %u ranks of the newest job here\n", name,
			paths->len);
	else
		fprintf(stderr, "attrib: reading %s, the newest profile here\n", name);
}

static bool is_of_running_job(const char *path)
{
	struct error ignored;
	AUTO(profile) *profile = path_is_spool(path) ? NULL : profile_open(path, &ignored);

	return profile && profile_count(profile, TABLE_RUNS) &&
	       profile_run(profile, 1)->flags & RUN_RUNNING;
}

/* What `attrib save` wrote is newer than its job's spool, but the job goes on. */
static const char *job_before_its_copy(const GPtrArray *names, const char *newest)
{
	g_autoptr(GPtrArray) running = g_ptr_array_new();

	for (unsigned i = 0; i < names->len; i++)
		if (g_str_has_suffix(names->pdata[i], SPOOL_OF_PROFILE) &&
		    spool_folder_has_running_job(names->pdata[i]))
			g_ptr_array_add(running, names->pdata[i]);
	return running->len && is_of_running_job(newest) ? newest_of(running) : newest;
}

static GPtrArray *choose_newest(struct error *err)
{
	g_autoptr(GPtrArray) names = list_here();
	const char *newest = newest_of(names);
	if (!newest) {
		error_set(err,
			  "there is no profile (*" PROFILE_SUFFIX ") in this folder. Name one, or "
			  "record one with `attrib run PROGRAM`");
		return NULL;
	}
	newest = job_before_its_copy(names, newest);

	g_autofree char *job = job_of(newest);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < names->len; i++) {
		g_autofree char *its_job = job_of(names->pdata[i]);
		if (names->pdata[i] == newest || (job && g_strcmp0(its_job, job) == 0))
			g_ptr_array_add(paths, g_strdup(names->pdata[i]));
	}
	announce(paths, job);
	return paths;
}

static char *identity_of(const char *path)
{
	struct stat info;

	if (!path || stat(path, &info) != 0)
		return NULL;
	return g_strdup_printf("%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
}

/* A killed run leaves only its spool, which then answers to the profile's name. */
static char *existing_input(const char *operand, struct error *err)
{
	if (access(operand, F_OK) == 0)
		return g_strdup(operand);
	error_from_errno(err, "cannot open %s", operand);

	g_autofree char *spool = g_strconcat(operand, SPOOL_FOLDER_SUFFIX, NULL);
	return g_file_test(spool, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&spool) : NULL;
}

static bool is_among(GHashTable *identities, const char *path)
{
	g_autofree char *identity = identity_of(path);

	return identity && g_hash_table_contains(identities, identity);
}

/* `job.rank*` names a spool beside its profile, and only one of them must count. */
static bool gives_way(const char *path, GHashTable *named)
{
	g_autofree char *profile = profile_of_spool(path);
	if (profile && is_among(named, profile))
		return spool_relation_of(profile) != SPOOL_OF_LATER_RUN;
	if (spool_relation_of(path) != SPOOL_OF_LATER_RUN)
		return false;

	g_autofree char *spool = g_strconcat(path, SPOOL_FOLDER_SUFFIX, NULL);
	g_autofree char *name = text_visible(path);
	bool spool_is_named = is_among(named, spool);
	fprintf(stderr,
		"attrib: %s %s, which is from an earlier run than %s" SPOOL_FOLDER_SUFFIX "\n",
		spool_is_named ? "leaving out" : "reading", name, name);
	return spool_is_named;
}

static GPtrArray *without_repeats(int count, char *const *operands, struct error *err)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (int i = 0; i < count; i++) {
		g_autofree char *path = existing_input(operands[i], err);
		if (!path)
			return NULL;
		char *identity = identity_of(path);
		if (!identity || g_hash_table_add(seen, identity))
			g_ptr_array_add(paths, g_steal_pointer(&path));
	}

	GPtrArray *chosen = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < paths->len; i++)
		if (!gives_way(paths->pdata[i], seen) || paths->len == 1)
			g_ptr_array_add(chosen, g_strdup(paths->pdata[i]));
	return chosen;
}

GPtrArray *inputs_resolve(int operand_count, char *const *operands, struct error *err)
{
	return operand_count ? without_repeats(operand_count, operands, err) : choose_newest(err);
}

static struct profile *import_spool(const char *path, const struct import_options *options,
				    struct error *err)
{
	AUTO(profile_writer) *writer = profile_writer_create(NULL, err);

	spool_folder_await_end(path);
	return writer && spool_import(writer, path, options, NULL, err)
		       ? profile_writer_finish_and_open(writer, err)
		       : NULL;
}

/* A job that ends meanwhile saves its profile, and then removes the spool from under its reader. */
static struct profile *open_spool(const char *path, const struct import_options *options,
				  struct error *err)
{
	g_autofree char *output = profile_of_spool(path);
	g_autofree char *before = identity_of(output);
	AUTO(profile) *profile = import_spool(path, options, err);
	g_autofree char *after = identity_of(output);

	if (after && (g_strcmp0(before, after) != 0 || access(path, F_OK) != 0))
		return profile_open(output, err);
	return g_steal_pointer(&profile);
}

static bool add_one(struct profile_writer *writer, const char *path, int64_t recent_ns,
		    struct error *err)
{
	const struct import_options options = {.recent_ns = recent_ns, .is_copied = true};
	AUTO(profile) *profile =
		path_is_spool(path) ? open_spool(path, &options, err) : profile_open(path, err);

	return profile && (profile_add_profile(writer, profile, err) ||
			   error_wrap(err, "cannot merge %s", path));
}

/* As when `*.attrib` names a merged profile beside its ranks. */
static void note_repeated_processes(struct profile_writer *writer)
{
	const struct profile *rows = profile_writer_rows(writer);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (uint32_t id = 1; id <= profile_count(rows, TABLE_PROCESSES); id++) {
		const struct profile_process *process = profile_process(rows, id);
		/* Equal strings share one pointer. */
		char *identity =
			g_strdup_printf("%p %u %" PRId64 " %" PRId64, (const void *)process->host,
					process->pid, process->rank, process->start_ns);
		if (!g_hash_table_add(seen, identity))
			import_note(writer, id,
				    "The process is in more than one input, and counts each time. "
				    "Leave out a copy, or a merged profile that is named beside "
				    "its ranks.");
	}
}

static bool add_all(struct profile_writer *writer, const GPtrArray *paths, int64_t recent_ns,
		    struct error *err)
{
	bool added = true;

	for (unsigned i = 0; added && i < paths->len; i++) {
		progress_show("Merging", i, paths->len);
		added = interrupt_requested() ? error_set(err, "interrupted")
					      : add_one(writer, paths->pdata[i], recent_ns, err);
	}
	progress_clear();
	if (added && paths->len > 1)
		note_repeated_processes(writer);
	return added;
}

bool inputs_add(struct profile_writer *writer, const GPtrArray *paths, struct error *err)
{
	return add_all(writer, paths, 0, err);
}

/* A profile that counts early starts twice is read through a corrected copy. */
static struct profile *open_profile(const char *path, struct error *err)
{
	AUTO(profile) *stored = profile_open(path, err);
	if (!stored || !early_starts_are_uncharged(stored))
		return g_steal_pointer(&stored);

	AUTO(profile_writer) *writer = profile_writer_create(NULL, err);
	return writer && profile_add_profile(writer, stored, err)
		       ? profile_writer_finish_and_open(writer, err)
		       : NULL;
}

struct profile *inputs_open(int operand_count, char *const *operands, int64_t recent_ns,
			    char **label, struct error *err)
{
	g_autoptr(GPtrArray) paths = inputs_resolve(operand_count, operands, err);
	if (!paths)
		return NULL;

	const struct import_options options = {.recent_ns = recent_ns};
	const char *first = paths->pdata[0];
	struct profile *profile = NULL;
	if (paths->len == 1) {
		profile = path_is_spool(first) ? open_spool(first, &options, err)
					       : open_profile(first, err);
	} else {
		AUTO(profile_writer) *writer = profile_writer_create(NULL, err);
		if (writer && add_all(writer, paths, recent_ns, err))
			profile = profile_writer_finish_and_open(writer, err);
	}
	if (profile && label)
		*label = paths->len > 1 ? g_strdup_printf("%s and %u more", first, paths->len - 1)
					: g_strdup(first);
	return profile;
}
