/* A file's DWARF, opened in libdw, with the file that dwz moved shared parts into. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>

#include "symbolizer/debug_search.h"

struct debug_file {
	struct elf_file *file;
	Dwarf *dwarf;
	struct debug_file *shared; /* dwz's; NULL without one */
	struct bytes lines;        /* .debug_line */
	struct bytes line_strings; /* .debug_line_str */
	struct bytes strings;      /* .debug_str */
	GPtrArray *inflated;       /* the contents of compressed sections */
};

/* `file` must outlive the result. On failure returns NULL, and a phrase for g_free in `why`. */
struct debug_file *debug_file_open(struct elf_file *file, struct debug_search *search, char **why);
void debug_file_close(struct debug_file *debug);
