#include "attrib/launch/importer.h"

#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "attrib/import/live_import.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/import/spool/storage.h"
#include "attrib/util/out_of_memory.h"
#include "attrib/util/progress.h"
#include "attrib/util/text.h"

#define NICENESS 10
/* From then on, somebody may want to look at the run, or edit its sources. */
#define LONG_RUN_US 3000000
#define MIN_RETRY_US 100000
#define MAX_RETRY_US 600000000
#define LOOK_PERIOD_US 100000

enum {
	FOLDER = 1,
	PROGRAM_PID,
	LAUNCHER_PID,
	HAS_FAILED_BEFORE,
	REPLACED_BINARY, /* these two may be left out */
	ORIGINAL_BINARY,
	MAX_ARGUMENTS,
};

struct importer {
	const char *folder;
	const struct run_description *description;
	const struct program *program;
	int64_t program_pid;
	int64_t created_us;
	pid_t child; /* or 0 */
	int64_t next_try_us;
	int64_t retry_us;
	int64_t started_us;
	bool has_failed;
};

struct importer *importer_create(const char *folder, const struct run_description *description,
				 const struct program *program, int64_t program_pid)
{
	struct importer importer = {folder, description, program, program_pid,
				    .created_us = g_get_monotonic_time()};

	return g_memdup2(&importer, sizeof importer);
}

void importer_destroy(struct importer *importer)
{
	if (importer && importer->child) {
		kill(importer->child, SIGKILL);
		waitpid(importer->child, NULL, 0);
	}
	g_free(importer);
}

/* It inherits the launcher's mask, which blocks all signals, and has a process group of its own, so
 * that Ctrl-Z and mpirun leave it alone. */
static void spawn(struct importer *importer)
{
	const struct program *program = importer->program;
	g_autofree char *program_pid = g_strdup_printf("%" PRId64, importer->program_pid);
	g_autofree char *launcher_pid = g_strdup_printf("%d", getpid());
	g_autofree char *original = program_lasting_path(program);
	const char *argv[MAX_ARGUMENTS + 1] = {
		IMPORTER_NAME,
		[FOLDER] = importer->folder,
		[PROGRAM_PID] = program_pid,
		[LAUNCHER_PID] = launcher_pid,
		[HAS_FAILED_BEFORE] = importer->has_failed ? "1" : "0",
		[REPLACED_BINARY] = original ? program->real_path : NULL,
		[ORIGINAL_BINARY] = original,
	};
	posix_spawnattr_t attributes;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
	if (posix_spawn(&importer->child, "/proc/self/exe", NULL, &attributes, (char **)argv,
			environ) != 0)
		importer->child = 0;
	posix_spawnattr_destroy(&attributes);
	importer->started_us = g_get_monotonic_time();
}

/* A child that keeps failing is tried ever more rarely. */
static void plan_retry(struct importer *importer, int64_t now_us)
{
	bool failed_soon = now_us - importer->started_us < 2 * importer->retry_us;

	importer->child = 0;
	importer->retry_us = failed_soon ? MIN(2 * importer->retry_us, MAX_RETRY_US) : MIN_RETRY_US;
	importer->next_try_us = now_us + importer->retry_us;
}

static bool is_due(const struct importer *importer, int64_t now_us)
{
	uint64_t bytes = spool_folder_bytes(importer->folder);

	return bytes >= (uint64_t)importer->description->storage.segment_bytes / 2 ||
	       (bytes > 0 && (storage_is_tight(&importer->description->storage) ||
			      now_us - importer->created_us >= LONG_RUN_US));
}

bool importer_tend(struct importer *importer)
{
	int64_t now_us = g_get_monotonic_time();
	int status = 0;

	if (importer->child && waitpid(importer->child, &status, WNOHANG) == 0)
		return true;
	if (importer->child) {
		importer->has_failed |= WIFEXITED(status);
		plan_retry(importer, now_us);
	}
	if (now_us < importer->next_try_us)
		return false;
	importer->next_try_us =
		now_us + (now_us - importer->created_us < LONG_RUN_US ? LOOK_PERIOD_US / 2
								      : 5 * LOOK_PERIOD_US);
	if (is_due(importer, now_us))
		spawn(importer);
	return importer->child != 0;
}

static void import_until_failure(char **argv, struct error *err)
{
	struct import_options options = {
		.replaced_binary = argv[REPLACED_BINARY],
		.original_binary = argv[REPLACED_BINARY] ? argv[ORIGINAL_BINARY] : NULL,
	};
	AUTO(live_import) *live = live_import_create(
		argv[FOLDER], g_ascii_strtoll(argv[PROGRAM_PID], NULL, 10), &options, err);

	for (int64_t rest_us; live && live_import_step(live, &rest_us, err);)
		if (rest_us)
			g_usleep(rest_us);
}

int importer_main(int argc, char **argv)
{
	struct error err;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if ((argc != REPLACED_BINARY && argc != MAX_ARGUMENTS) ||
	    getppid() != g_ascii_strtoll(argv[LAUNCHER_PID], NULL, 10))
		return EXIT_FAILURE;
	prctl(PR_SET_NAME, IMPORTER_NAME);
	(void)!nice(NICENESS);
	progress_set_muted(true);
	out_of_memory_set_ending(EXIT_FAILURE, "The program runs on, but its import needs a run");
	import_until_failure(argv, &err);

	g_autofree char *cause = text_visible(err.message);
	if (g_str_equal(argv[HAS_FAILED_BEFORE], "0") && access(argv[FOLDER], F_OK) == 0)
		fprintf(stderr, "attrib: the spool grows for now, because its import failed: %s\n",
			cause);
	return EXIT_FAILURE;
}
