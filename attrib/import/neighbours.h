/* Other programs on the GPUs that a run used. A GPU takes turns between processes, and a kernel's
 * time includes the turns of the others. */
#pragma once

#include "attrib/import/spool/run_description.h"
#include "attrib/profile/writer.h"

/* Adds a note for each such GPU. `run` is the description's row, and has its processes by now.
 * Only those count that were at work during `work`. */
void neighbours_note(struct profile_writer *writer, uint32_t run,
		     const struct run_description *description, struct time_window work);
