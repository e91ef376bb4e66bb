#include "attrib/import/spool/output_path.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "attrib/import/spool/liveness.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/util/job.h"

/* Sticky: where the umask lets others write there, they cannot replace the control file. */
#define SPOOL_MODE 01777

/* `*cursor` is at the q of %q{VAR}, and is left at the closing brace. */
static bool expand_variable(GString *path, const char **cursor, bool *names_rank, struct error *err)
{
	const char *end = strchr(*cursor, '}');
	if ((*cursor)[1] != '{' || !end)
		return error_set(err, "write a variable as %%q{NAME}");

	g_autofree char *name = g_strndup(*cursor + 2, end - *cursor - 2);
	const char *value = g_getenv(name);
	if (!value)
		return error_set(err, "the variable %s is not set", name);
	g_string_append(path, value);
	*names_rank |= job_variable_is_rank(name);
	*cursor = end;
	return true;
}

static bool expand(GString *path, const char *pattern, int64_t rank, bool *names_rank,
		   struct error *err)
{
	for (const char *c = pattern; *c; c++) {
		if (*c != '%' || *++c == '%') {
			g_string_append_c(path, *c);
		} else if (*c == 'p') {
			g_string_append_printf(path, "%d", getpid());
		} else if (*c == 'h') {
			g_string_append(path, g_get_host_name());
		} else if (*c == 'r') {
			g_string_append_printf(path, "%" PRId64, MAX(rank, 0));
			*names_rank = true;
		} else if (*c != 'q') {
			return error_set(err,
					 "after %% comes p (pid), h (host), r (rank), q{VAR} or "
					 "another %%");
		} else if (!expand_variable(path, &c, names_rank, err)) {
			return false;
		}
	}
	return path->len > 0 || error_set(err, "the name is empty");
}

static void insert_rank(GString *path, int64_t rank)
{
	g_autofree char *infix = g_strdup_printf(".rank%" PRId64, rank);
	size_t suffix = g_str_has_suffix(path->str, PROFILE_SUFFIX) ? strlen(PROFILE_SUFFIX) : 0;

	g_string_insert(path, path->len - suffix, infix);
}

char *output_path_expand(const char *pattern, int64_t rank, struct error *err)
{
	g_autoptr(GString) path = g_string_new(NULL);
	bool names_rank = false;

	if (!expand(path, pattern, rank, &names_rank, err)) {
		error_wrap(err, "-o %s", pattern);
		return NULL;
	}
	/* %h and %p are not enough: a host has many ranks, and two hosts can share a pid. */
	if (rank >= 0 && !names_rank && !g_file_test(path->str, G_FILE_TEST_IS_DIR))
		insert_rank(path, rank);
	return g_strdup(path->str);
}

bool output_path_check(const char *path, bool replace, struct error *err)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct stat info;

	if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
		return error_set(err, "%s is %s. Give -o the name of a file, such as run.attrib",
				 path, S_ISDIR(info.st_mode) ? "a folder" : "not a regular file");
	if (lstat(path, &info) == 0 && !replace)
		return error_set(err, "%s exists. Add -f to replace it, or choose another -o",
				 path);
	if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
		return error_set(err, "cannot write %s: there is no folder %s. Make it first", path,
				 folder);
	if (access(folder, W_OK | X_OK) != 0)
		return error_set(err, "cannot write %s: %s. Choose another place with -o", path,
				 g_strerror(errno));
	return true;
}

static bool clear_old_spool(const char *spool, bool replace, struct error *err)
{
	if (spool_folder_in_use(spool))
		return error_set(err,
				 "another run is recording into %s. Choose another -o; %%p in "
				 "it stands for the pid",
				 spool);
	if (!replace)
		return error_set(err,
				 "%s is left from an earlier run. `attrib recover %s` makes its "
				 "profile; -f discards it",
				 spool, spool);
	return spool_folder_remove(spool, err);
}

static bool cannot_make(const char *spool, struct error *err)
{
	return error_set(err, "cannot make %s: %s. Choose another place with -o", spool,
			 g_strerror(errno));
}

bool output_path_claim(const char *path, bool replace, struct error *err)
{
	g_autofree char *spool = g_strconcat(path, SPOOL_FOLDER_SUFFIX, NULL);

	if (!output_path_check(path, replace, err))
		return false;
	if (g_file_test(spool, G_FILE_TEST_IS_DIR) && !clear_old_spool(spool, replace, err))
		return false;
	return mkdir(spool, SPOOL_MODE) == 0 || cannot_make(spool, err);
}

static char *numbered_path(const char *program_name, unsigned number, int64_t rank)
{
	GString *path = g_string_new(NULL);

	g_string_printf(path, "%s.%u" PROFILE_SUFFIX, program_name, number);
	if (rank >= 0)
		insert_rank(path, rank);
	return g_string_free(path, false);
}

static bool older_than(const char *path, int64_t instant_ns)
{
	struct stat info;

	return lstat(path, &info) == 0 && info.st_mtim.tv_sec < instant_ns / 1000000000;
}

/* The ranks of a job must choose one number without talking, also when an earlier job had fewer
 * ranks. So each avoids the numbers that rank 0 had used before their launcher started. */
static bool number_is_taken(const char *program_name, unsigned number, int64_t rank)
{
	g_autofree char *own = numbered_path(program_name, number, rank);
	g_autofree char *plain = numbered_path(program_name, number, -1);
	g_autofree char *first_rank = numbered_path(program_name, number, 0);

	return older_than(own, INT64_MAX) || older_than(plain, INT64_MAX) ||
	       older_than(first_rank, rank < 0 ? INT64_MAX : process_start_ns(getppid()));
}

char *output_path_claim_default(const char *program_name, int64_t rank, struct error *err)
{
	for (unsigned number = 1;; number++) {
		if (number_is_taken(program_name, number, rank))
			continue;
		g_autofree char *path = numbered_path(program_name, number, rank);
		g_autofree char *spool = g_strconcat(path, SPOOL_FOLDER_SUFFIX, NULL);
		if (mkdir(spool, SPOOL_MODE) == 0) {
			/* Another run may have finished between the two looks. */
			if (!older_than(path, INT64_MAX))
				return g_steal_pointer(&path);
			rmdir(spool);
		} else if (errno != EEXIST) {
			cannot_make(spool, err);
			return NULL;
		}
	}
}

char *output_path_of_all_ranks(const char *path)
{
	const char *infix = g_strrstr(path, ".rank");
	if (!infix)
		return NULL;

	const char *digits = infix + strlen(".rank");
	const char *rest = digits + strspn(digits, "0123456789");
	if (rest == digits || (*rest && !g_str_equal(rest, PROFILE_SUFFIX) &&
			       !g_str_equal(rest, PROFILE_SUFFIX SPOOL_FOLDER_SUFFIX)))
		return NULL;
	return g_strdup_printf("%.*s*%s", (int)(digits - path), path, rest);
}

char *output_path_of_spool(const char *spool)
{
	bool has_suffix = g_str_has_suffix(spool, SPOOL_FOLDER_SUFFIX);

	return g_strndup(spool, strlen(spool) - (has_suffix ? strlen(SPOOL_FOLDER_SUFFIX) : 0));
}
