/* A run's spool into a profile. */
#pragma once

#include "attrib/profile/writer.h"

/* What may be added to the run's own settings. Zeros add nothing. */
struct import_options {
	bool without_source;
	bool debuginfod;
	GPtrArray *debug_directories; /* of const char * */
	GPtrArray *source_maps;       /* of "OLD=NEW" */
	/* Of a running job, the host samples before this last span may be left out. So may its
	 * single events, where they would be copied: those of a job that is read alone stay in
	 * their files. */
	int64_t recent_ns;
	bool is_copied;
	/* A binary that may be replaced, and where the one that ran can still be read. */
	const char *replaced_binary;
	const char *original_binary;
};

/* `path` is a spool folder, or one file of one. It is left unchanged, and its run may be going on.
 * The writer must be empty, since a checkpoint's rows keep their ids. `*whole`, unless NULL, tells
 * whether the profile now has all that the spool holds or is going to hold. */
bool spool_import(struct profile_writer *writer, const char *path,
		  const struct import_options *options, bool *whole, struct error *err);

/* Salvages the folder's rings, and writes its profile into `writer`, which this finishes. Returns
 * the profile, which is at `output`. */
struct profile *spool_convert(struct profile_writer *writer, const char *folder, const char *output,
			      const struct import_options *options, bool replace, bool *whole,
			      struct error *err);

/* Removes a converted folder; with `keep`, it stays and gains the profile's symbolized stacks. */
void spool_retire(const char *folder, const struct profile *profile, bool keep);
