#include <errno.h>
#include <signal.h>

#include "attrib/commands/step_storing.h"
#include "attrib/commands/symbol_options.h"
#include "attrib/import/spool/output_path.h"
#include "attrib/import/spool/run_description.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/import/spool/spool_relation.h"
#include "attrib/launch/child.h"
#include "attrib/launch/descriptors.h"
#include "attrib/launch/gpu_watch.h"
#include "attrib/launch/hook_environment.h"
#include "attrib/launch/host_sampling/host_sampler.h"
#include "attrib/launch/injected_libraries.h"
#include "attrib/launch/long_run.h"
#include "attrib/util/interrupt.h"
#include "attrib/util/job.h"
#include "attrib/util/out_of_memory.h"
#include "attrib/util/progress.h"
#include "attrib/util/text.h"
#include "attrib/views/text/run_summary.h"

struct run_settings {
	const char *output;
	bool force;
	bool quiet;
	bool keep_spool;
	const char *cupti;
	int nested;
	bool lines;
	bool cpu;
	bool memory;
	bool no_memory;
	const char *capture_range;
	struct option_count capture_count;
	GPtrArray *library;
	GPtrArray *user;
	const char *sites;
	struct long_run_options long_run;
	struct import_options import;
};

/* All that is found out and reserved before the program starts. */
struct plan {
	struct program *program;
	struct run_description *description;
	char *output;
	char *spool; /* as the user would name it */
	char **environment;
	struct long_run *long_run;
	struct gpu_watch *watch;
	bool samples_host;
	struct host_sampler *sampler;
};

extern const struct command run_command;

static const char *const nested_choices[] = {"auto", "always", "never", NULL};

static void plan_deinit(struct plan *plan)
{
	long_run_destroy(plan->long_run);
	program_destroy(plan->program);
	run_description_destroy(plan->description);
	g_free(plan->output);
	g_free(plan->spool);
	g_strfreev(plan->environment);
}

static int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool describe(struct run_description *description, const struct run_settings *settings,
		     char **argv, struct error *err)
{
	g_autofree char *name = g_path_get_basename(argv[0]);
	g_autofree char *command = run_description_quote(argv);
	g_autofree char *directory = g_get_current_dir();
	const GPtrArray *debug_directories = settings->import.debug_directories;

	description->run.program = run_description_keep(description, name);
	description->run.command = run_description_keep(description, command);
	description->run.directory = run_description_keep(description, directory);
	description->run.host = g_get_host_name();
	description->run.rank = job_rank();
	description->launcher_pid = getpid();
	description->without_source = settings->import.without_source;
	description->debuginfod = settings->import.debuginfod;
	description->capture_range = settings->capture_range;
	for (unsigned i = 0; debug_directories && i < debug_directories->len; i++) {
		g_autofree char *absolute =
			g_canonicalize_filename(debug_directories->pdata[i], NULL);
		g_ptr_array_add(description->debug_directories,
				(char *)run_description_keep(description, absolute));
	}
	return site_rules_add_attribrc(description->rules, NULL, err) &&
	       site_rules_add_options(description->rules, settings->library, settings->user,
				      settings->import.source_maps, err) &&
	       site_rules_add_sites_option(description->rules, settings->sites, err);
}

static bool claim_output(struct plan *plan, const struct run_settings *settings, struct error *err)
{
	const struct profile_run *run = &plan->description->run;

	plan->output = settings->output ? output_path_expand(settings->output, run->rank, err)
					: output_path_claim_default(run->program, run->rank, err);
	if (!plan->output ||
	    (settings->output && !output_path_claim(plan->output, settings->force, err)))
		return false;
	plan->spool = g_strconcat(plan->output, SPOOL_FOLDER_SUFFIX, NULL);
	return true;
}

static bool prepare(struct plan *plan, const struct run_settings *settings, char **argv,
		    struct error *err)
{
	if (!hook_environment_check_free(err))
		return false;

	g_autofree char *hook = libraries_find_hook(err);
	g_autoptr(GPtrArray) cupti =
		hook ? libraries_find_cupti(settings->cupti, plan->program, argv, err) : NULL;
	plan->description = run_description_create();
	if (!cupti || !symbol_options_check(&settings->import, err) ||
	    !describe(plan->description, settings, argv, err) || !claim_output(plan, settings, err))
		return false;

	if (hook_environment_displaced_tool())
		command_note("NVTX takes only one tool, so %s will not start in this run. Run the "
			     "program without attrib for that tool's results",
			     hook_environment_displaced_tool());

	plan->samples_host = settings->cpu;
	g_autofree char *spool = realpath(plan->spool, NULL);
	struct hook_settings hook_settings = {
		.hook = hook,
		.cupti = cupti,
		.spool = spool,
		.nested = settings->nested ? nested_choices[settings->nested] : NULL,
		.capture_range = settings->capture_range,
		.capture_count = settings->capture_count.value,
		.memory = settings->memory      ? "all"
			  : settings->no_memory ? "none"
						: NULL,
		.lines = settings->lines,
	};
	struct error ignored;
	plan->long_run = long_run_create(&settings->long_run, settings->keep_spool, plan->program,
					 plan->description, &hook_settings, err);
	if (!plan->long_run) {
		spool_folder_remove(plan->spool, &ignored);
		return false;
	}
	plan->environment = hook_environment_create(&hook_settings);
	return true;
}

static void begin_chores(void *context, int pid)
{
	struct plan *plan = context;

	long_run_begin(plan->long_run, pid);
	plan->watch = gpu_watch_start(&plan->description->run);
	plan->sampler = plan->samples_host ? host_sampler_start(plan->spool) : NULL;
}

static void do_chores(void *context)
{
	const struct plan *plan = context;

	long_run_tend(plan->long_run);
}

static int failure_status(int program_status)
{
	return program_status ? program_status : STATUS_RUN_FAILED;
}

static void advise_recovery(const struct plan *plan, int program_status)
{
	out_of_memory_set_ending(failure_status(program_status),
				 "The recording is kept: run `attrib recover %s`", plan->spool);
}

static bool record(struct plan *plan, char **argv, struct child_outcome *outcome, struct error *err)
{
	struct run_description *description = plan->description;
	struct error ignored;

	outcome->status = STATUS_RUN_FAILED;
	description->run.start_ns = clock_ns(CLOCK_REALTIME);
	bool described = run_description_write(description, plan->spool, err);
	advise_recovery(plan, 0);
	int64_t started_ns = clock_ns(CLOCK_MONOTONIC);
	if (!described ||
	    !child_run(plan->program->path, argv, plan->environment,
		       (struct child_chore){begin_chores, do_chores, plan}, outcome, err)) {
		spool_folder_remove(plan->spool, &ignored);
		return false;
	}
	advise_recovery(plan, outcome->status);
	description->run.elapsed_ns = clock_ns(CLOCK_MONOTONIC) - started_ns;
	description->run.exit_status = outcome->status;
	description->signal = outcome->signal;
	description->program_pid = outcome->pid;
	g_clear_pointer(&plan->long_run, long_run_destroy);
	host_sampler_finish(plan->sampler);
	gpu_watch_finish(plan->watch, description);
	/* On a full disk the first description stands. */
	run_description_write(description, plan->spool, &ignored);
	return true;
}

static void announce(const struct plan *plan, const struct profile *profile)
{
	g_autofree char *all_ranks = output_path_of_all_ranks(plan->output);
	int64_t rank = plan->description->run.rank;
	struct error err;

	/* Without the suffix it matches the spools of killed ranks too. */
	if (all_ranks && g_str_has_suffix(all_ranks, PROFILE_SUFFIX))
		all_ranks[strlen(all_ranks) - strlen(PROFILE_SUFFIX)] = '\0';
	if (rank >= 0)
		run_summary_print_failure(profile, stderr);
	if (rank == 0)
		command_note("saved %s, and each other rank saves its own. Next: attrib report %s",
			     plan->output, all_ranks ? all_ranks : "FILE...");
	if (rank >= 0)
		return;
	/* The terminal has echoed ^C, and left the cursor after it. */
	if (plan->description->signal == SIGINT && isatty(STDERR_FILENO))
		fputc('\n', stderr);
	if (!run_summary_print(profile, stderr, &err))
		command_fail(&err);
	g_autofree char *name = text_visible(plan->output);
	if (g_file_test(plan->spool, G_FILE_TEST_IS_DIR))
		fprintf(stderr, "Kept %s" SPOOL_FOLDER_SUFFIX ".\n", name);
	fprintf(stderr, "Saved %s.%s\n", name,
		profile_count(profile, TABLE_SUMMARIES)
			? " Next: attrib browse | attrib annotate | attrib export"
			: "");
}

static bool save(const struct plan *plan, const struct run_settings *settings, struct error *err)
{
	if (access(plan->spool, F_OK) != 0 && errno == ENOENT)
		return error_set(
			err,
			"the recording is lost, because %s was removed or moved while the program "
			"ran. Give -o a place that the program leaves alone",
			plan->spool);

	g_autofree char *original = program_lasting_path(plan->program);
	/* The other options are in the run's description. */
	struct import_options options = {
		.debuginfod = settings->import.debuginfod,
		.replaced_binary = plan->program->real_path,
		.original_binary = original,
	};
	/* `recover` may have made a profile of the run so far. */
	bool replace = settings->force || spool_relation_of(plan->output) == SPOOL_OF_SAME_RUN;
	bool whole = false;
	/* A scheduler often kills attrib here, and what is left then goes with the spool. */
	AUTO(profile_writer) *writer = profile_writer_create_in(plan->spool, plan->output, err);
	AUTO(profile) *profile = writer ? spool_convert(writer, plan->spool, plan->output, &options,
							replace, &whole, err)
					: NULL;

	progress_clear();
	if (!profile)
		return false;
	out_of_memory_set_ending(failure_status(plan->description->run.exit_status),
				 "The profile is saved: run `attrib report %s`", plan->output);
	spool_retire(plan->spool, profile, settings->keep_spool || !whole);
	if (!settings->quiet)
		announce(plan, profile);
	/* A rank's profile is read together with the others, which makes a new one. */
	if (plan->description->run.rank < 0)
		store_steps(plan->output);
	return true;
}

static int refuse(const struct error *err, int status)
{
	command_fail(err);
	return status;
}

static int fail_to_save(const struct plan *plan, const struct error *err, int program_status)
{
	command_fail(err);
	if (g_file_test(plan->spool, G_FILE_TEST_IS_DIR))
		command_note(
			"the recording is kept. `attrib recover %s` makes its profile; add -o to "
			"put that elsewhere",
			plan->spool);
	return failure_status(program_status);
}

static int run_main(void *options, int operand_count, char **argv)
{
	const struct run_settings *settings = options;
	__attribute__((cleanup(plan_deinit))) struct plan plan = {0};
	struct child_outcome outcome;
	struct error err;
	bool exists;

	if (operand_count == 0)
		return command_misused(&run_command, "name the program to run");
	if (settings->memory && settings->no_memory)
		return command_misused(&run_command, "give --memory or --no-memory, not both");
	if (settings->capture_count.given &&
	    (!settings->capture_range || !settings->capture_count.value))
		return command_misused(
			&run_command, "--capture-count takes 1 or more, and needs --capture-range");
	if (!hook_environment_check_capture_range(settings->capture_range, &err) ||
	    !long_run_check(&settings->long_run, settings->keep_spool, &err))
		return command_misused(&run_command, "%s", err.message);
	out_of_memory_set_ending(STATUS_RUN_FAILED, "The program was not started: run this again");
	descriptors_reserve_standard();
	if (!(plan.program = program_find(argv[0], &exists, &err)))
		return refuse(&err, exists ? STATUS_CANNOT_EXECUTE : STATUS_NOT_FOUND);
	if (!prepare(&plan, settings, argv, &err))
		return refuse(&err, STATUS_RUN_FAILED);
	if (!record(&plan, argv, &outcome, &err))
		return refuse(&err, outcome.status);

	progress_set_muted(settings->quiet || plan.description->run.rank >= 0);
	int status = save(&plan, settings, &err) ? outcome.status
						 : fail_to_save(&plan, &err, outcome.status);
	interrupt_die_if_ctrl_c();
	return status;
}

#define AT(field) offsetof(struct run_settings, field)

static const char *const capture_choices[] = {"profiler-api", "nvtx:", NULL};

static const struct option_spec output_options[] = {
	{"output", 'o', OPTION_TEXT, AT(output), "FILE",
	 "the profile; %p is the pid, %h the host, %r the rank and %q{VAR} a variable (default: "
	 "PROGRAM.N.attrib)",
	 NULL},
	{"force", 'f', OPTION_FLAG, AT(force), NULL, "replace FILE if it exists", NULL},
	{"quiet", 'q', OPTION_FLAG, AT(quiet), NULL, "print nothing but errors", NULL},
	{"keep-spool", 0, OPTION_FLAG, AT(keep_spool), NULL,
	 "keep the raw recording too, in FILE.spool", NULL},
	{0},
};

static const struct option_spec recording_options[] = {
	{"capture-range", 0, OPTION_TEXT, AT(capture_range), "RANGE",
	 "record only from cudaProfilerStart to Stop (profiler-api), or inside an NVTX range "
	 "(nvtx:NAME or nvtx:NAME@DOMAIN)",
	 capture_choices},
	{"capture-count", 0, OPTION_COUNT, AT(capture_count), "N",
	 "record only the first N such ranges, and then give the speed back as `attrib stop` does",
	 NULL},
	{"nested", 0, OPTION_CHOICE, AT(nested), NULL,
	 "when to time the kernels that a kernel launches: auto does so where that kernel runs "
	 "alone; always makes it run alone, and may hang one that waits for other work",
	 nested_choices},
	{"lines", 0, OPTION_FLAG, AT(lines), NULL,
	 "also sample which lines of each kernel take its time; needs -lineinfo and permission for "
	 "GPU counters, and slows the program",
	 NULL},
	{"cpu", 0, OPTION_FLAG, AT(cpu), NULL,
	 "also sample host stacks, native and Python, to name what keeps the GPU idle", NULL},
	{"memory", 0, OPTION_FLAG, AT(memory), NULL,
	 "put every PyTorch tensor on its line, and not only those of 1 MiB or more", NULL},
	{"no-memory", 0, OPTION_FLAG, AT(no_memory), NULL, "do not record who holds memory", NULL},
	{"cupti", 0, OPTION_TEXT, AT(cupti), "FILE",
	 "the libcupti to use, or a folder that holds it", NULL},
	{0},
};

static const struct option_spec long_run_options[] = {
	{"keep", 0, OPTION_TEXT, AT(long_run.keep), "TIME",
	 "keep single events for only the last TIME (30s, 10min, 2h); totals stay whole", NULL},
	{"reserve", 0, OPTION_TEXT, AT(long_run.reserve), "SIZE",
	 "leave this much of the disk and /dev/shm free: 20G, or a share of what is free at the "
	 "start (default: 50%)",
	 NULL},
	{"paused", 0, OPTION_FLAG, AT(long_run.paused), NULL,
	 "record nothing, and cost nothing, until `attrib start`", NULL},
	{"delay", 0, OPTION_TEXT, AT(long_run.delay), "TIME", "stay paused for this long", NULL},
	{"duration", 0, OPTION_TEXT, AT(long_run.duration), "TIME",
	 "stop recording after this long; the program runs on", NULL},
	{0},
};

static const struct option_spec rule_options[] = {
	{"library", 0, OPTION_LIST, AT(library), "PATTERN",
	 "a path, module, namespace or function that is not your code", NULL},
	{"user", 0, OPTION_LIST, AT(user), "PATTERN", "one that is", NULL},
	{"sites", 0, OPTION_TEXT, AT(sites), "RULE",
	 "auto: the line that chose the work; innermost: your innermost line", SITES_CHOICES},
	{0},
};

static const struct option_group groups[] = {
	{"Output", output_options, 0},
	{"Recording", recording_options, 0},
	{"Long runs", long_run_options, 0},
	{"User code (stored in the profile)", rule_options, 0},
	{"Sources", source_options, AT(import)},
	{"Debug information", debug_options, AT(import)},
	{0},
};

const struct command run_command = {
	.name = "run",
	.position = 10,
	.operands = "[--] PROGRAM [ARG...]",
	.summary = "record a program, and show which lines cost GPU time",
	.details =
		"Runs PROGRAM and the processes that it starts, saves a profile, and prints the "
		"top of the report on stderr. Build with -g to get lines; optimisation can stay "
		"on.\n\n"
		"The program's input, output, signals and exit status are its own (128+N for "
		"signal N). attrib's own failures exit with 125, or with 126 and 127 for a program "
		"that cannot be run or found.\n\n"
		"As a rank under mpirun, srun or torchrun, it adds .rankN to the file's name and "
		"prints no table.",
	.examples = "attrib run ./softmax\n"
		    "attrib run -o step.attrib --capture-range nvtx:step python train.py\n"
		    "mpirun -n 8 attrib run -o job.attrib -- ./solver",
	.groups = groups,
	.settings_size = sizeof(struct run_settings),
	.runs_program = true,
	.main = run_main,
};
