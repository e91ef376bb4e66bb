/* run.json in a spool folder: what the launcher knew. It is written before the program starts and
 * again when it ends, so that a profile made later, by anyone, equals the one `run` would make. */
#pragma once

#include "attrib/sites/rules.h"

#define RUN_DESCRIPTION_NAME "run.json"

#define RUN_MAX_GPU_USERS 1024 /* of one GPU */

/* A process that NVML showed on a GPU during the run, under a pid that may be another namespace's.
 */
struct gpu_user {
	const char *device; /* its UUID */
	uint32_t pid;
	bool is_listed; /* as having a compute context; else it is only in the samples of use */
	bool is_idle;
	struct time_window active; /* when it may have worked, unless it is idle */
};

/* Under --keep, what is old goes a file at a time. */
#define FILES_IN_KEPT_TIME 8

/* How much a run may store. All are 0 for a run that is imported only at its end. */
struct storage_limits {
	int64_t keep_ns;         /* 0: all */
	int64_t reserve_bytes;   /* of the disk, to be left free */
	int64_t allowance_bytes; /* what was free beyond that at the start */
	int64_t segment_bytes;   /* the import deletes the spool behind it after each so many */
};

struct run_description {
	struct profile_run run;
	int64_t launcher_pid;
	int64_t program_pid;       /* 0 until it has ended */
	int signal;                /* that ended the program, or 0 */
	bool without_source;       /* --no-source */
	const char *capture_range; /* or NULL */
	bool is_running;           /* not stored: whoever reads the spool finds it out */
	bool is_stopped;           /* likewise: it is running, but paused */
	bool debuginfod;
	bool starts_paused;
	struct storage_limits storage;
	struct site_rules *rules;
	GPtrArray *debug_directories;
	GArray *gpu_users; /* struct gpu_user; empty until the program has ended */
	GStringChunk *strings;
};

/* Of a run that nothing is known about. */
struct run_description *run_description_create(void);
void run_description_destroy(struct run_description *description);
DEFINE_AUTO(run_description)

/* A copy of `text` that lasts as long as the description. NULL stays NULL. */
const char *run_description_keep(struct run_description *description, const char *text);

/* A NULL-terminated argv as one would type it. Release with g_free. */
char *run_description_quote(char *const *argv);

struct run_description *run_description_read(const char *spool, struct error *err);
bool run_description_write(const struct run_description *description, const char *spool,
			   struct error *err);
