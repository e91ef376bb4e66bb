#include <string.h>
#include <unistd.h>

#include "attrib/analysis/headroom/peaks.h"
#include "attrib/analysis/headroom/planner.h"
#include "attrib/commands/reading.h"
#include "attrib/commands/step_storing.h"
#include "attrib/import/inputs.h"
#include "attrib/import/spool/output_path.h"
#include "attrib/launch/measure/matching.h"
#include "attrib/launch/measure/ncu_run.h"
#include "attrib/profile/additions.h"
#include "attrib/util/interrupt.h"
#include "attrib/util/progress.h"
#include "attrib/views/measure.h"

#define MEASURED ".measured"
#define CHANGED_CURE "If the program, its input or the GPU has changed, record it again"

struct settings {
	const char *output;
	bool force;
	const char *ncu;
	struct option_count top;
	struct reading_options reading;
};

extern const struct command measure_command;

static bool names_profile(const char *word)
{
	return g_str_has_suffix(word, PROFILE_SUFFIX) ||
	       g_str_has_suffix(word, SPOOL_FOLDER_SUFFIX) || profile_is_at(word);
}

/* app.1.attrib gives app.1.measured.attrib, and then app.1.measured.2.attrib. */
static char *default_output(const char *input)
{
	g_autofree char *stem = g_path_get_basename(input);
	char *end = g_strrstr(stem, MEASURED ".") ?: g_strrstr(stem, PROFILE_SUFFIX);

	if (end)
		*end = '\0';

	char *path = g_strconcat(stem, MEASURED PROFILE_SUFFIX, NULL);
	for (unsigned number = 2; g_file_test(path, G_FILE_TEST_EXISTS); number++) {
		g_free(path);
		path = g_strdup_printf("%s" MEASURED ".%u" PROFILE_SUFFIX, stem, number);
	}
	return path;
}

/* A profile can be anyone's, so its command runs only once a person has seen it and agreed. */
static char **confirm_recorded_command(const struct profile_run *run, struct error *err)
{
	g_auto(GStrv) words = NULL;
	char answer[16] = "";

	if (!run->command || !g_shell_parse_argv(run->command, NULL, &words, NULL)) {
		error_set(err, "the profile has no command; give one after --");
		return NULL;
	}
	command_note("the profile's command is: %s", run->command);
	command_note("it ran in %s", run->directory ?: "an unknown folder");
	if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO)) {
		error_set(err, "there is no terminal on which to ask before running that. Give the "
			       "command yourself: attrib measure FILE -- COMMAND");
		return NULL;
	}
	fputs("Run it there again, under Nsight Compute? [y/N] ", stderr);
	if (fgets(answer, sizeof answer, stdin) &&
	    (!g_ascii_strcasecmp(g_strstrip(answer), "y") || !g_ascii_strcasecmp(answer, "yes")))
		return g_steal_pointer(&words);
	error_set(err, "nothing was run");
	return NULL;
}

static struct ncu_log *run_plan(const struct settings *settings, const struct profile *profile,
				const struct launch_plan *plan, char **command, struct error *err)
{
	uint32_t summary = g_array_index(plan->wanted, struct wanted_launch, 0).summary;
	uint32_t process = profile_summary(profile, summary)->key.process;
	const struct profile_run *run =
		profile_run(profile, profile_process(profile, process)->run);
	g_autofree char *ncu = ncu_find(settings->ncu, err);
	g_auto(GStrv) recorded = ncu && !*command ? confirm_recorded_command(run, err) : NULL;

	if (!ncu || (!*command && !recorded))
		return NULL;
	command_note("counting %s of %s; the program is ended after the last",
		     format_counted(plan->total, "launch", "launches").text,
		     format_counted(plan->symbols->len, "kernel", "kernels").text);
	return ncu_run(ncu, plan, recorded ?: command, recorded ? run->directory : NULL, err);
}

/* One line for each kernel of each site. */
static void note_mismatches(const struct model *model, const struct matching *matching)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < matching->mismatches->len; i++) {
		const struct mismatch *mismatch =
			&g_array_index(matching->mismatches, struct mismatch, i);
		const struct profile_key *key =
			&profile_summary(model_profile(model), mismatch->summary)->key;
		char *name = g_strdup_printf(
			"%s at %s", site_kernel_name(model_resolver(model), key->kernel),
			site_resolve(model_resolver(model), key)->sites[0]->label);

		if (g_hash_table_add(seen, name))
			command_note("warning: %s: %s, and is left out", name, mismatch->reason);
	}
}

static bool keep_matches(struct reading *reading, const struct launch_plan *plan,
			 const struct ncu_log *log, struct error *err)
{
	AUTO(matching) *matching = matching_create(reading->profile, plan, log);

	note_mismatches(reading->model, matching);
	for (guint i = 0; matching->mismatches->len && i < log->errors->len; i++)
		command_note("ncu said: %s", (const char *)log->errors->pdata[i]);
	if (matching->measurements->len == 0)
		return error_set(err, "no launch was as recorded. " CHANGED_CURE);
	if (matching->mismatches->len)
		command_note("%u of %u launches were as recorded. " CHANGED_CURE,
			     matching->measurements->len, plan->wanted->len);
	for (guint i = 0; i < matching->measurements->len; i++)
		profile_attach_measurement(
			reading->profile,
			&g_array_index(matching->measurements, struct profile_measurement, i));
	return true;
}

/* Lost records shift the launches' numbers, and a shared GPU stretches their times. */
static void note_gaps(const struct reading *reading, const struct launch_plan *plan)
{
	uint32_t summary = g_array_index(plan->wanted, struct wanted_launch, 0).summary;
	const struct profile_key *key = &profile_summary(reading->profile, summary)->key;

	reading_note_warnings(reading);
	if (!device_of_key(reading->profile, key)->limits.multiprocessors)
		command_note("warning: the profile lacks the GPU's limits, as one from an older "
			     "attrib does, so low occupancy and small grids will not be named. "
			     "Record it again for those");
}

static bool measure(const struct settings *settings, struct reading *reading, const char *output,
		    char **command, struct error *err)
{
	size_t sites = settings->top.given              ? settings->top.value
		       : settings->reading.filter.sites ? SIZE_MAX
							: PLAN_DEFAULT_SITES;
	AUTO(launch_plan) *plan = plan_launches(reading->model, sites, err);
	if (!plan || !output_path_check(output, settings->force, err))
		return false;

	note_gaps(reading, plan);

	AUTO(ncu_log) *log = run_plan(settings, reading->profile, plan, command, err);
	if (!log || !keep_matches(reading, plan, log, err))
		return false;

	AUTO(profile_writer) *writer = profile_writer_create(output, err);
	return writer && profile_add_profile(writer, reading->profile, err) &&
	       profile_writer_finish(writer, settings->force, err);
}

static int measure_main(void *pointer, int operand_count, char **operands)
{
	const struct settings *settings = pointer;
	AUTO(reading) *reading = NULL;
	struct error err;
	int files = 0;

	if (settings->top.given && settings->top.value == 0)
		return command_misused(&measure_command, "--top needs at least 1 site");
	/* Or a shell pattern could name a program that came with the profile. */
	for (; files < operand_count && !g_str_equal(operands[files], "--"); files++) {
		if (!names_profile(operands[files]))
			return command_misused(&measure_command,
					       "%s is no profile; a COMMAND goes after --",
					       operands[files]);
	}

	char **command = operands + MIN(files + 1, operand_count);
	g_autoptr(GPtrArray) paths = inputs_resolve(files, operands, &err);
	if (!paths)
		return command_fail(&err);

	int status = reading_open(&measure_command, &settings->reading, (int)paths->len,
				  (char **)paths->pdata, &reading);
	if (status != STATUS_OK)
		return status;

	g_autofree char *output =
		settings->output ? g_strdup(settings->output) : default_output(paths->pdata[0]);
	bool is_measured = measure(settings, reading, output, command, &err);
	progress_clear();
	if (is_measured) {
		measure_print_text(reading->model, stderr);
		command_note("saved as %s, whose every view has these figures", output);
		store_steps(output);
	} else {
		command_fail(&err);
	}
	interrupt_die_if_ctrl_c();
	return is_measured ? STATUS_OK : STATUS_FAILURE;
}

#define AT(field) offsetof(struct settings, field)

static const struct option_spec options[] = {
	{"top", 0, OPTION_COUNT, AT(top), "N",
	 "measure the N costliest sites (default " G_STRINGIFY(
		 PLAN_DEFAULT_SITES) ", or all that --site names)",
	 NULL},
	{"output", 'o', OPTION_TEXT, AT(output), "FILE",
	 "the new profile (default NAME" MEASURED PROFILE_SUFFIX ")", NULL},
	{"force", 'f', OPTION_FLAG, AT(force), NULL, "replace FILE if it exists", NULL},
	{"ncu", 0, OPTION_TEXT, AT(ncu), "FILE", "Nsight Compute's ncu, if it is not on the PATH",
	 NULL},
	{0},
};

const struct command measure_command = {
	.name = "measure",
	.position = 27,
	.operands = "[FILE] [-- COMMAND...]",
	.summary = "say how near the top lines are to the GPU's limits",
	.details =
		"Runs the program again under Nsight Compute, for a few steady launches of each "
		"site. "
		"Their shares of peak memory bandwidth and peak compute, and their achieved "
		"occupancy, "
		"go into a new profile. The program is ended after the last of those launches. The "
		"GPU's clocks are left alone.\n\n"
		"The recorded command is shown, and runs in its recorded folder only if you agree. "
		"A "
		"COMMAND runs here, with no question, and must make the same launches.",
	.examples = "attrib measure\n"
		    "attrib measure --site solver.cu:120\n"
		    "attrib measure train.1.attrib -- python train.py\n",
	.groups = (const struct option_group[]){{"Options", options, 0},
						READING_GROUPS(struct settings, reading),
						{0}},
	.settings_size = sizeof(struct settings),
	.keeps_dashes = true,
	.main = measure_main,
};
