/* The files of host samples in a spool folder (host_sample_file.h), and how the old ones go. A file
 * is dated by its last change. */
#pragma once

#include <glib.h>

#include "attrib/import/spool/run_description.h"

/* When the sampler goes on in a new file: after this long, or so many bytes of stretches. */
int64_t sample_files_span_ns(const struct storage_limits *limits);
int64_t sample_files_bytes(const struct storage_limits *limits);

/* The paths of those that may reach `from_ns`, each process's in order. `spool_file`, unless NULL,
 * names the one process that is wanted. */
GPtrArray *sample_files_list(const char *folder, const char *spool_file, int64_t from_ns);

/* Leaves those of the kept time up to the last work, and up to now, when work may go on. */
void sample_files_keep_recent(const char *folder, const struct storage_limits *limits,
			      int64_t last_work_ns, int64_t now_ns);
/* Removes the oldest, if it is finished and ends before this instant. Returns whether it did. */
bool sample_files_drop_oldest(const char *folder, int64_t before_ns);
