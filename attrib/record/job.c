#include "attrib/record/job.h"

#include <glib.h>

struct launcher {
	const char *rank;
	const char *proof; /* a variable that must be set too */
	int least_size;    /* if not 0, `proof` is the job's size and must reach this */
};

/* Innermost first: srun starts torchrun or mpirun, whose workers inherit Slurm's variables. A
 * batch script and `srun --pty bash` have a SLURM_PROCID too, but are no job. */
static const struct launcher launchers[] = {
	{"RANK", "TORCHELASTIC_RUN_ID", 0},
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", 0},
	{"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", 0},
	{"PMI_RANK", "PMI_SIZE", 2},
	{"PALS_RANKID", "PALS_RANKID", 0},
	{"FLUX_TASK_RANK", "FLUX_JOB_SIZE", 2},
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", 2},
	{"RANK", "WORLD_SIZE", 2},
};

static int64_t number_in(const char *variable)
{
	const char *text = g_getenv(variable);
	gint64 number = 0;

	return text && g_ascii_string_to_signed(text, 10, 0, INT32_MAX, &number, NULL) ? number
										       : -1;
}

int64_t job_rank(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
		const struct launcher *launcher = &launchers[i];
		if (number_in(launcher->rank) >= 0 && g_getenv(launcher->proof) &&
		    MAX(number_in(launcher->proof), 0) >= launcher->least_size)
			return number_in(launcher->rank);
	}
	return -1;
}

bool job_variable_is_rank(const char *name)
{
	bool known = g_str_equal(name, "PMIX_RANK");

	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++)
		known |= g_str_equal(name, launchers[i].rank);
	return known && number_in(name) == job_rank();
}
