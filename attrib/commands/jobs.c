#include "attrib/commands/jobs.h"

#include <dirent.h>

#include "attrib/import/spool/output_path.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/launch/control.h"
#include "attrib/util/number_format.h"

#define ANSWER_PATIENCE_US 10000000
#define MIN_ANSWER_POLL_US 5000

static char *folder_named_by(const char *operand, struct error *err)
{
	g_autofree char *path = g_strdup(operand);
	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';)
		path[--end] = '\0';

	g_autofree char *beside = g_strconcat(path, SPOOL_FOLDER_SUFFIX, NULL);
	int64_t pid;
	if (g_file_test(beside, G_FILE_TEST_IS_DIR))
		return g_steal_pointer(&beside);
	if (g_str_has_suffix(path, SPOOL_FOLDER_SUFFIX) && g_file_test(path, G_FILE_TEST_IS_DIR))
		return g_steal_pointer(&path);
	if (g_ascii_string_to_signed(path, 10, 1, INT32_MAX, &pid, NULL)) {
		error_set(err,
			  "process %s is not part of a job of yours under `attrib run`. Start the "
			  "program with `attrib run --paused` to profile it later",
			  path);
		return control_find_folder(pid);
	}
	if (access(path, F_OK) == 0)
		error_set(err, "the run of %s has ended. `attrib report %s` reads it", path, path);
	else
		error_set(err, "no job is recording into %s. Name its -o file, or its pid", path);
	return NULL;
}

static bool add_named(GPtrArray *folders, GHashTable *seen, const char *operand, struct error *err)
{
	g_autofree char *folder = folder_named_by(operand, err);

	if (!folder)
		return false;
	if (!spool_folder_has_running_job(folder))
		return error_set(
			err, "the run of %s has ended or was killed. `attrib report %s` reads it",
			folder, folder);
	if (g_hash_table_add(seen, realpath(folder, NULL) ?: strdup(folder)))
		g_ptr_array_add(folders, g_steal_pointer(&folder));
	return true;
}

static int is_running_job(const struct dirent *entry)
{
	return g_str_has_suffix(entry->d_name, SPOOL_FOLDER_SUFFIX) &&
	       spool_folder_has_running_job(entry->d_name);
}

static bool add_those_here(GPtrArray *folders, struct error *err)
{
	struct dirent **entries = NULL;
	int count = scandir(".", &entries, is_running_job, versionsort);

	for (int i = 0; i < count; i++) {
		g_ptr_array_add(folders, g_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	if (folders->len == 0)
		return error_set(err, "no job is running in this folder. Name its -o file or its "
				      "pid, or start one with `attrib run PROGRAM`");

	g_autofree char *job = output_path_of_all_ranks(folders->pdata[0]);
	for (guint i = 1; i < folders->len; i++) {
		g_autofree char *its_job = output_path_of_all_ranks(folders->pdata[i]);
		g_autofree char *first = output_path_of_spool(folders->pdata[0]);
		g_autofree char *other = output_path_of_spool(folders->pdata[i]);

		if (!job || g_strcmp0(job, its_job) != 0)
			return error_set(
				err, "several jobs are running here, such as %s and %s. Name one",
				first, other);
	}
	return true;
}

GPtrArray *jobs_find(int operand_count, char *const *operands, struct error *err)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);

	for (int i = 0; i < operand_count; i++)
		if (!add_named(folders, seen, operands[i], err))
			return NULL;
	return operand_count || add_those_here(folders, err) ? g_steal_pointer(&folders) : NULL;
}

char *jobs_label(const GPtrArray *folders)
{
	g_autofree char *first = output_path_of_spool(folders->pdata[0]);

	return folders->len > 1 ? g_strdup_printf("%s and %u more", first, folders->len - 1)
				: g_steal_pointer(&first);
}

static struct control_answers await_answers(const GPtrArray *folders, const uint32_t *numbers)
{
	int64_t start_us = g_get_monotonic_time();

	for (;;) {
		struct control_answers answers = {0};

		for (guint i = 0; i < folders->len; i++)
			control_count_answers(folders->pdata[i], numbers[i], &answers);

		int64_t waited_us = g_get_monotonic_time() - start_us;
		if (!answers.missing || waited_us > ANSWER_PATIENCE_US)
			return answers;
		g_usleep(MAX(MIN_ANSWER_POLL_US, waited_us / 10));
	}
}

static struct number_text processes(unsigned count)
{
	return format_counted(count, "process", "processes");
}

static void announce(const char *label, const struct control_answers *answers, bool records)
{
	static const char *const reasons[CONTROL_BROKEN] = {
		[CONTROL_OFF_BUT_TRACED] = "before CUDA 13.0 Update 1, or under --lines",
		[CONTROL_OFF_BUT_NESTED] = "where kernels launch kernels",
		[CONTROL_OFF_BUT_GRAPHS] = "once CUDA graphs have been used",
		[CONTROL_OFF_BUT_THREADS] = "while several threads launch work",
	};
	const unsigned *count = answers->by_state;
	unsigned switched = records ? count[CONTROL_ON] : 0;

	for (enum control_state state = CONTROL_OFF; !records && state < CONTROL_BROKEN; state++)
		switched += count[state];
	if (switched)
		command_note("%s: %s %s", label, records ? "recording" : "stopped recording",
			     processes(switched).text);
	else if (!answers->missing && !count[CONTROL_BROKEN])
		command_note("%s: no process uses CUDA yet; those that do will %sbe recorded",
			     label, records ? "" : "not ");
	for (size_t state = 0; state < G_N_ELEMENTS(reasons); state++)
		if (reasons[state] && count[state])
			command_note("launches stay slower in %s: CUPTI is not safe to turn off %s",
				     processes(count[state]).text, reasons[state]);
}

static bool check_answers(const char *label, const struct control_answers *answers, bool records,
			  struct error *err)
{
	if (records && answers->by_state[CONTROL_BROKEN])
		return error_set(err, "%s cannot record. `attrib report %s` says why",
				 processes(answers->by_state[CONTROL_BROKEN]).text, label);
	return !answers->missing ||
	       error_set(
		       err,
		       "%s gave no answer in %d s, as happens when one is suspended%s. The request "
		       "stands, and is obeyed as soon as it can be",
		       processes(answers->missing).text, ANSWER_PATIENCE_US / G_USEC_PER_SEC,
		       records ? ", or its GPU has long work to finish first" : "");
}

int jobs_switch(const struct switch_settings *settings, int operand_count, char *const *operands,
		bool records)
{
	struct error err;
	g_autoptr(GPtrArray) folders = jobs_find(operand_count, operands, &err);
	if (!folders)
		return command_fail(&err);

	g_autofree uint32_t *numbers = g_new(uint32_t, folders->len);
	for (guint i = 0; i < folders->len; i++)
		if (!control_request(folders->pdata[i], records, &numbers[i], &err))
			return command_fail(&err);

	struct control_answers answers = await_answers(folders, numbers);
	g_autofree char *label = jobs_label(folders);
	if (!settings->quiet)
		announce(label, &answers, records);
	return check_answers(label, &answers, records, &err) ? STATUS_OK : command_fail(&err);
}

static const struct option_spec switch_options[] = {
	{"quiet", 'q', OPTION_FLAG, offsetof(struct switch_settings, quiet), NULL,
	 "print nothing but errors", NULL},
	{0},
};

const struct option_group switch_option_groups[] = {{"Options", switch_options, 0}, {0}};
