/* Turns the files that `run --cpu` wrote into rows of the profile's `host_samples` table. */
#pragma once

#include "attrib/import/stack_namer.h"

enum {
	HOST_SAMPLES_MAX_ROWS = 500000, /* of one run */
};

/* Call it once the processes of these files are in the profile, as rows from `first_process` on.
 * Their calls' stacks are then named as they would be without samples. Those before `from_ns` are
 * left out. A cut or damaged file gives what can be read. Fails only if the profile cannot be
 * written, or the user interrupts. */
bool host_samples_import(struct profile_writer *writer, struct stack_namer *namer,
			 const GPtrArray *paths, uint32_t first_process, int64_t from_ns,
			 struct error *err);
