#include "attrib/commands/jobs.h"
#include "attrib/import/inputs.h"
#include "attrib/import/spool/output_path.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/import/spool_import.h"
#include "attrib/util/interrupt.h"
#include "attrib/util/progress.h"

struct save_settings {
	const char *output;
	bool force;
	bool quiet;
};

/* NAME.saved1.attrib, here, for NAME.attrib.spool and for NAME.rank0.attrib.spool. */
static char *default_output(const char *folder)
{
	g_autofree char *name = g_path_get_basename(folder);
	g_autofree char *all_ranks = output_path_of_all_ranks(name);
	char *end = all_ranks ? g_strrstr(name, ".rank") : g_strrstr(name, PROFILE_SUFFIX ".");

	if (end || (end = strrchr(name, '.')))
		*end = '\0';
	for (unsigned number = 1;; number++) {
		g_autofree char *path = g_strdup_printf("%s.saved%u" PROFILE_SUFFIX, name, number);

		if (access(path, F_OK) != 0)
			return g_steal_pointer(&path);
	}
}

static bool save(const GPtrArray *folders, const char *output, bool replace, struct error *err)
{
	g_autofree char *its_spool = g_strconcat(output, SPOOL_FOLDER_SUFFIX, NULL);
	if (spool_folder_has_running_job(its_spool))
		return error_set(err,
				 "a running job is to write %s, and commands would then read this "
				 "copy in its place. Give -o another name",
				 output);

	AUTO(profile_writer) *writer =
		output_path_check(output, replace, err) ? profile_writer_create(output, err) : NULL;
	if (!writer)
		return false;

	/* One run's events can be copied as they are packed. */
	bool added = folders->len == 1 ? spool_import(writer, folders->pdata[0],
						      &(struct import_options){0}, NULL, err)
				       : inputs_add(writer, folders, err);
	/* Its launcher may have begun to remove the spool. */
	if (folders->len == 1 && !spool_folder_has_running_job(folders->pdata[0])) {
		g_autofree char *label = jobs_label(folders);

		return error_set(err, "the run of %s has just ended. `attrib report %s` reads it",
				 label, label);
	}
	return added && profile_writer_finish(writer, replace, err);
}

static int save_main(void *options, int operand_count, char **operands)
{
	const struct save_settings *settings = options;
	struct error err;
	g_autoptr(GPtrArray) folders = jobs_find(operand_count, operands, &err);
	if (!folders)
		return command_fail(&err);

	g_autofree char *output =
		settings->output ? g_strdup(settings->output) : default_output(folders->pdata[0]);
	progress_set_muted(settings->quiet);
	interrupt_catch();

	bool saved = save(folders, output, settings->force, &err);
	progress_clear();
	if (!saved)
		command_fail(&err);
	else if (!settings->quiet)
		command_note("saved %s; the job runs on. Next: attrib report %s", output, output);
	interrupt_die_if_ctrl_c();
	return saved ? STATUS_OK : STATUS_FAILURE;
}

#define AT(field) offsetof(struct save_settings, field)

static const struct option_spec options[] = {
	{"output", 'o', OPTION_TEXT, AT(output), "FILE",
	 "the profile (default: NAME.savedN.attrib, in the current folder)", NULL},
	{"force", 'f', OPTION_FLAG, AT(force), NULL, "replace FILE if it exists", NULL},
	{"quiet", 'q', OPTION_FLAG, AT(quiet), NULL, "print nothing but errors", NULL},
	{0},
};

const struct command save_command = {
	.name = "save",
	.position = 84,
	.operands = JOB_OPERANDS,
	.summary = "write the profile of a running job so far",
	.details = "Writes one profile of all that has been recorded until now, and leaves the job "
		   "as it is.\n\n" JOB_HELP,
	.examples = "attrib save\n"
		    "attrib save -o monday.attrib job.rank*",
	.groups = (const struct option_group[]){{"Output", options, 0}, {0}},
	.settings_size = sizeof(struct save_settings),
	.main = save_main,
};
