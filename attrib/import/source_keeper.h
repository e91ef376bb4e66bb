/* Source files as they are at the run: found, hashed, and kept in the profile. */
#pragma once

#include "attrib/import/spool/run_description.h"
#include "attrib/profile/writer.h"

struct source_keeper;

/* Both arguments must outlast it. */
struct source_keeper *source_keeper_create(struct profile_writer *writer,
					   const struct run_description *run);
void source_keeper_destroy(struct source_keeper *keeper);

/* The writer's files, from a checkpoint, are this run's: they keep the text that they have. */
void source_keeper_resume(struct source_keeper *keeper);

/* Returns the file's row, or 0 for a NULL path. `binary` (may be NULL) was built from the file at
 * `built_ns` (may be 0). A relative path is looked for from the run's folder, then from the
 * binary's and its parents. A file that cannot be read gets a row without text.
 *
 * A file keeps the text that it had at first. If that has changed, and `built_ns` is not before the
 * run, the code may be of the new text, and the row is marked. */
uint32_t source_keeper_add(struct source_keeper *keeper, const char *path, const char *binary,
			   int64_t built_ns);
/* Likewise for what is on no disk, such as a notebook's cell. */
uint32_t source_keeper_add_text(struct source_keeper *keeper, const char *name, const char *text);

/* Reads the files of those installed packages that the stacks so far show to be the user's. */
void source_keeper_add_packages(struct source_keeper *keeper);

/* False if some text could not be written to the profile. */
bool source_keeper_check(const struct source_keeper *keeper, struct error *err);
