/* Where a run's profile and spool go, and that nothing there is overwritten by accident. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "attrib/util/error.h"

#define PROFILE_SUFFIX ".attrib"
#define SPOOL_FOLDER_SUFFIX ".spool"

/* Expands %p, %h, %r, %q{VAR} and %%. In a job (`rank` is not -1), a pattern that does not tell
 * ranks apart gains ".rankN". Release with g_free. */
char *output_path_expand(const char *pattern, int64_t rank, struct error *err);

/* Makes the spool folder of `path`, which reserves that name: mkdir is atomic on network file
 * systems too, where locks are not to be trusted. */
bool output_path_claim(const char *path, bool replace, struct error *err);

/* Claims and returns PROGRAM.N.attrib or PROGRAM.N.rankR.attrib, for the first free N. */
char *output_path_claim_default(const char *program_name, int64_t rank, struct error *err);

/* Whether a profile could be written to `path`. */
bool output_path_check(const char *path, bool replace, struct error *err);

/* "job.rank*.attrib" for "job.rank3.attrib"; NULL for a path that names no rank. */
char *output_path_of_all_ranks(const char *path);

/* The path without SPOOL_FOLDER_SUFFIX, if it has that. Release with g_free. */
char *output_path_of_spool(const char *spool);
