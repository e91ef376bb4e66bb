/* A module: one program or library, with its symbols and DWARF, which are loaded when needed. */
#pragma once

#include "symbolizer/function_names.h"

struct symbolizer_module {
	struct pool *pool;
	struct debug_search *search;
	GPtrArray *siblings; /* all modules of the symbolizer, this one included */
	const char *path;
	const char *build_id;
	int64_t modified_ns;

	struct elf_file *image;    /* NULL if the file cannot be read or is another build */
	const char *image_problem; /* why it cannot be read */

	bool loaded; /* whether the rest is set */
	struct symbol_table *symbols;
	struct elf_file *debug_elf;
	struct debug_file *debug; /* these three are NULL without usable DWARF */
	struct units *units;
	struct function_names *names;
	const char *debug_problem; /* why `debug_elf` is of no use */

	GHashTable *frames;        /* return address -> its inline chain */
	struct unit *poorest_used; /* of the units that held an address */
};

/* Adds the module to `siblings`. */
struct symbolizer_module *module_create(const char *path, const char *build_id, struct pool *pool,
					struct debug_search *search, GPtrArray *siblings);
void module_destroy(struct symbolizer_module *module);

/* Returns its argument. */
struct symbolizer_module *module_load(struct symbolizer_module *module);

/* The function, not inlined, whose code holds `address`. */
bool module_find_function(struct symbolizer_module *module, uint64_t address, Dwarf_Die *function);
