/* HOST.PID.N.cpu: the samples that `run --cpu` took of the process that wrote HOST.PID.N.spool.
 *
 * The launcher writes it with a spool's framing, so it may be cut at any byte, and spool_reader.h
 * reads it. Its header has the pid and start of that spool. Modules, codes and stacks each count
 * from 1 in the order of the file, and come before their first use.
 *
 * A long run goes on in HOST.PID.N.part1.cpu and so on. Each file stands by itself, so that the old
 * ones can go (sample_files.h). */
#pragma once

#include <glib.h>
#include <string.h>

#include "cupti_hooks/format/spool.h"

#define HOST_SAMPLE_SUFFIX ".cpu"

enum host_record_kind {
	HOST_RECORD_MODULE = 1,
	HOST_RECORD_CODE,
	HOST_RECORD_STACK, /* a spool_stack */
	HOST_RECORD_STRETCH,
	HOST_RECORD_NOTE,
};

/* A module (its path and build id), Python code (its file and name) or a note. */
struct host_record_texts {
	struct spool_record head;
	int64_t file_bytes; /* these two are a module's */
	int64_t modified_ns;
	uint32_t first_line; /* of code */
	uint32_t unused;
	char texts[]; /* two, each with its NUL */
};

/* A thread's stretches are in order, and do not overlap. */
struct host_record_stretch {
	struct spool_record head; /* flags: HOST_SAMPLE_* */
	int64_t start_ns;
	int64_t end_ns;
	uint32_t tid;
	uint32_t stack;
};

/* A spool's path or name without its suffix. Release with g_free. */
static inline char *host_sample_stem_of(const char *spool_file)
{
	size_t suffix = g_str_has_suffix(spool_file, SPOOL_SUFFIX) ? strlen(SPOOL_SUFFIX) : 0;

	return g_strndup(spool_file, strlen(spool_file) - suffix);
}
