/* A file that replaces its namesake only once it is whole. "-" is stdout, and a pipe or device is
 * written directly. */
#pragma once

#include <stdio.h>

#include "attrib/util/cleanup.h"
#include "attrib/util/error.h"

struct output_file {
	FILE *stream;
	char *path;
	char *temporary_path; /* NULL where it is written directly */
};

struct output_file *output_file_create(const char *path, struct error *err);
/* Without a commit, leaves things as they were. */
void output_file_destroy(struct output_file *file);
DEFINE_AUTO(output_file)

/* Fails if any write failed. */
bool output_file_commit(struct output_file *file, struct error *err);
