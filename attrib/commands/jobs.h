/* What the commands for running jobs share: finding the job, and switching its recording. */
#pragma once

#include "attrib/commands/command.h"

#define JOB_OPERANDS "[JOB...]"
#define JOB_HELP                                                                                   \
	"JOB is the profile that the run is to write, or the pid of `attrib run` or of one of "    \
	"its "                                                                                     \
	"processes. With none, it is the job that is running in the current folder, with all its " \
	"ranks."

/* The spool folders of the running jobs that the operands name; never none. */
GPtrArray *jobs_find(int operand_count, char *const *operands, struct error *err);

/* The name of the first one's profile, and how many more there are. Release with g_free. */
char *jobs_label(const GPtrArray *folders);

struct switch_settings {
	bool quiet;
};

extern const struct option_group switch_option_groups[];

/* All of `start` or `stop`. Returns the exit status. */
int jobs_switch(const struct switch_settings *settings, int operand_count, char *const *operands,
		bool records);
