#include "attrib/commands/command.h"
#include "attrib/commands/step_storing.h"
#include "attrib/import/inputs.h"
#include "attrib/import/spool/output_path.h"
#include "attrib/util/interrupt.h"
#include "attrib/util/progress.h"

struct merge_settings {
	const char *output;
	bool force;
	bool quiet;
};

extern const struct command merge_command;

/* `attrib merge -f -o all.attrib *.attrib`, run a second time, would count every rank twice. */
static bool check_not_an_input(const char *output, const GPtrArray *paths, struct error *err)
{
	g_autofree char *target = realpath(output, NULL);

	for (unsigned i = 0; target && i < paths->len; i++) {
		g_autofree char *input = realpath(paths->pdata[i], NULL);
		if (g_strcmp0(input, target) == 0)
			return error_set(
				err,
				"%s is one of the inputs too. Leave it out, or choose another -o",
				output);
	}
	return true;
}

static bool merge(const struct merge_settings *settings, const GPtrArray *paths, struct error *err)
{
	if (!check_not_an_input(settings->output, paths, err) ||
	    !output_path_check(settings->output, settings->force, err))
		return false;

	AUTO(profile_writer) *writer = profile_writer_create(settings->output, err);
	return writer && inputs_add(writer, paths, err) &&
	       profile_writer_finish(writer, settings->force, err);
}

static int merge_main(void *options, int operand_count, char **operands)
{
	const struct merge_settings *settings = options;
	struct error err;

	if (!settings->output)
		return command_misused(&merge_command, "name the merged profile with -o");
	if (operand_count == 0)
		return command_misused(&merge_command, "name the profiles to merge");

	progress_set_muted(settings->quiet);
	interrupt_catch();
	g_autoptr(GPtrArray) paths = inputs_resolve(operand_count, operands, &err);
	bool merged = paths && merge(settings, paths, &err);
	progress_clear();
	if (!merged)
		command_fail(&err);
	else if (!settings->quiet)
		command_note("merged %u profile%s into %s", paths->len, paths->len == 1 ? "" : "s",
			     settings->output);
	if (merged)
		store_steps(settings->output);
	interrupt_die_if_ctrl_c();
	return merged ? STATUS_OK : STATUS_FAILURE;
}

#define AT(field) offsetof(struct merge_settings, field)

static const struct option_spec options[] = {
	{"output", 'o', OPTION_TEXT, AT(output), "FILE", "the merged profile", NULL},
	{"force", 'f', OPTION_FLAG, AT(force), NULL, "replace FILE if it exists", NULL},
	{"quiet", 'q', OPTION_FLAG, AT(quiet), NULL, "print nothing but errors", NULL},
	{0},
};

static const struct option_group groups[] = {{"Output", options, 0}, {0}};

const struct command merge_command = {
	.name = "merge",
	.position = 80,
	.operands = "-o FILE FILE...",
	.summary = "make one profile of many, such as the ranks of a job",
	.details =
		"Every process, event and source is kept, so the result reads just as its inputs "
		"do together. Sites join by source position, whatever the load addresses and "
		"pids.\n\n"
		"An input may be the spool of a killed rank. Inputs are left unchanged.",
	.examples = "attrib merge -o job.attrib job.rank*",
	.groups = groups,
	.settings_size = sizeof(struct merge_settings),
	.main = merge_main,
};
