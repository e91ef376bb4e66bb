/* What can be learnt about a program before it runs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "attrib/util/cleanup.h"
#include "attrib/util/error.h"

struct program {
	char *path;        /* contains a slash */
	char *real_path;   /* as the hook names it; may be NULL */
	char *interpreter; /* a script's, through env(1) if need be; else NULL */
	GStrv run_paths;   /* where it looks for its libraries; never NULL */
	int cuda_major;    /* of the toolkit that built it; 0 if unknown */
	/* Open, so that the file can still be read if a rebuild replaces it while it runs; or -1.
	 */
	int fd;
	bool is_elf;
	bool has_kernels;
	bool is_static;    /* cannot load the driver, nor so the hook */
	bool changes_user; /* set-user-ID or set-group-ID */
};

/* Looks `name` up as the shell does. On failure, `*exists` tells a file that cannot be run from
 * one that is missing. */
struct program *program_find(const char *name, bool *exists, struct error *err);
void program_destroy(struct program *program);
DEFINE_AUTO(program)

/* A path that leads to the file that was found, whatever takes its place, for as long as this
 * process lives; or NULL. Release with g_free. */
char *program_lasting_path(const struct program *program);

bool program_is_python(const char *path);
