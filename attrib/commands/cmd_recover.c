#include "attrib/commands/step_storing.h"
#include "attrib/commands/symbol_options.h"
#include "attrib/import/spool/output_path.h"
#include "attrib/import/spool/saved_stacks.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/util/interrupt.h"
#include "attrib/util/progress.h"
#include "attrib/views/text/run_summary.h"

struct recover_settings {
	const char *output;
	bool force;
	bool quiet;
	bool keep_spool;
	struct import_options import;
};

extern const struct command recover_command;

/* The operand without a final slash; or its spool, if it is the name of the missing profile. */
static char *find_spool(const char *operand, struct error *err)
{
	g_autofree char *path = g_strdup(operand);
	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';)
		path[--end] = '\0';

	g_autofree char *beside = g_strconcat(path, SPOOL_FOLDER_SUFFIX, NULL);
	if (path_is_spool(path))
		return g_steal_pointer(&path);
	if (path_is_spool(beside))
		return g_steal_pointer(&beside);
	if (access(path, R_OK) != 0)
		error_from_errno(err, "cannot open %s", path);
	else
		error_set(err,
			  "%s is not a spool. A spool is the folder NAME" PROFILE_SUFFIX
				  SPOOL_FOLDER_SUFFIX " that a killed run leaves",
			  path);
	return NULL;
}

static char *default_output(const char *spool)
{
	g_autofree char *stem = output_path_of_spool(spool);
	bool is_named = g_str_has_suffix(spool, PROFILE_SUFFIX SPOOL_FOLDER_SUFFIX);

	return g_strconcat(stem, is_named ? "" : PROFILE_SUFFIX, NULL);
}

/* A binary that gave no names here, and that the spool had not named before; or NULL. */
static const char *find_missing_binary(const struct profile *profile, const char *spool)
{
	g_autofree char *saved = g_build_filename(spool, SAVED_STACKS_NAME, NULL);

	if (access(saved, F_OK) == 0)
		return NULL;
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_MODULES); id++) {
		const struct profile_module *module = profile_module(profile, id);
		bool unread = module->debug == MODULE_DEBUG_CHANGED ||
			      module->debug == MODULE_DEBUG_UNREADABLE;
		if (unread && module->path && g_path_is_absolute(module->path))
			return module->path;
	}
	return NULL;
}

static void announce(const char *output, const char *spool, const char *missing_binary, bool whole)
{
	if (missing_binary)
		command_note(
			"saved %s, and kept %s: %s is missing here, or has changed. Where it is as "
			"it ran, `attrib recover -f` names its frames",
			output, spool, missing_binary);
	else if (!whole)
		command_note(
			"saved %s, and kept %s: it is damaged, or its run may have more to add",
			output, spool);
	else
		command_note("saved %s, and %s %s", output,
			     access(spool, F_OK) == 0 ? "kept" : "removed", spool);
}

static bool recover(const struct recover_settings *settings, const char *operand, bool is_only,
		    struct error *err)
{
	g_autofree char *spool = find_spool(operand, err);
	if (!spool)
		return false;

	g_autofree char *output =
		settings->output ? g_strdup(settings->output) : default_output(spool);
	if (!output_path_check(output, settings->force, err))
		return false;

	bool whole = false;
	AUTO(profile_writer) *writer = profile_writer_create(output, err);
	AUTO(profile) *profile = writer ? spool_convert(writer, spool, output, &settings->import,
							settings->force, &whole, err)
					: NULL;
	progress_clear();
	if (!profile)
		return false;

	/* Such a spool gains no stacks either, since they would stand in for better ones. */
	const char *missing = find_missing_binary(profile, spool);
	if (!missing)
		spool_retire(spool, profile, settings->keep_spool || !whole);
	store_steps(output);
	if (settings->quiet)
		return true;
	if (is_only && !run_summary_print(profile, stderr, err))
		return false;
	announce(output, spool, missing, whole);
	return true;
}

static int recover_main(void *options, int operand_count, char **operands)
{
	const struct recover_settings *settings = options;
	int status = STATUS_OK;
	struct error err;

	if (operand_count == 0)
		return command_misused(
			&recover_command,
			"name the spool: a folder NAME" PROFILE_SUFFIX SPOOL_FOLDER_SUFFIX);
	if (operand_count > 1 && settings->output)
		return command_misused(
			&recover_command,
			"-o takes one spool; `attrib merge` makes one profile of several");
	if (!symbol_options_check(&settings->import, &err))
		return command_fail(&err);

	progress_set_muted(settings->quiet);
	interrupt_catch();
	int done = 0;
	for (; done < operand_count && !interrupt_requested(); done++)
		if (!recover(settings, operands[done], operand_count == 1, &err))
			status = command_fail(&err);
	if (done < operand_count) {
		error_set(&err, "interrupted before %s", operands[done]);
		status = command_fail(&err);
	}
	interrupt_die_if_ctrl_c();
	return status;
}

#define AT(field) offsetof(struct recover_settings, field)

static const struct option_spec options[] = {
	{"output", 'o', OPTION_TEXT, AT(output), "FILE",
	 "the profile (default: the spool's name without .spool)", NULL},
	{"force", 'f', OPTION_FLAG, AT(force), NULL, "replace FILE if it exists", NULL},
	{"quiet", 'q', OPTION_FLAG, AT(quiet), NULL, "print nothing but errors", NULL},
	{"keep-spool", 0, OPTION_FLAG, AT(keep_spool), NULL, "do not remove the spool", NULL},
	{0},
};

static const struct option_group groups[] = {
	{"Output", options, 0},
	{"Sources", source_options, AT(import)},
	{"Debug information", debug_options, AT(import)},
	{0},
};

const struct command recover_command = {
	.name = "recover",
	.position = 90,
	.operands = "SPOOL...",
	.summary = "make the profile of a run that was killed",
	.details =
		"A run records into the folder NAME.attrib.spool, and makes the profile from it at "
		"the end. If attrib itself was killed, the folder is left, and this finishes the "
		"job.\n\n"
		"Run it before rebuilding the program, and on the machine that ran it if you can: "
		"the last few milliseconds of calls are in that machine's memory. The spool is "
		"removed once the profile holds all that it did.",
	.examples = "attrib recover softmax.1.attrib.spool\n"
		    "attrib recover job.rank*.attrib.spool",
	.groups = groups,
	.settings_size = sizeof(struct recover_settings),
	.main = recover_main,
};
