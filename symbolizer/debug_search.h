/* Finds the file that holds a module's DWARF. A candidate counts only if its build id, or failing
 * that the debug link's checksum, proves that it belongs to the module. */
#pragma once

#include "symbolizer/elf_file.h"

struct debug_search;

/* `directories` is NULL-terminated, or NULL. */
struct debug_search *debug_search_create(const char *const *directories, bool use_debuginfod);
void debug_search_destroy(struct debug_search *search);

/* Tries the module itself, build-id folders, its debug link and then debuginfod. `image` is NULL
 * if the module's file is gone, `build_id` if it has none. The caller closes the result. */
struct elf_file *debug_search_find(struct debug_search *search, const struct elf_file *image,
				   const char *build_id);

/* The file into which dwz moved what `debug` shares with other modules. */
struct elf_file *debug_search_find_shared(struct debug_search *search, const struct elf_file *debug,
					  const char *link, const char *build_id);

/* Why debuginfod, though asked for, cannot be used; otherwise NULL. */
const char *debug_search_debuginfod_problem(const struct debug_search *search);
