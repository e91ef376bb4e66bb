/* The function symbols of a module. Names last as long as the files that they were read from. */
#pragma once

#include "symbolizer/elf_file.h"

struct symbol {
	const char *name;
	uint64_t start;
	bool exported;
};

struct symbol_table;

/* Takes exports from `image`, and the full table from either file. Either may be NULL. */
struct symbol_table *symbol_table_create(const struct elf_file *image,
					 const struct elf_file *debug);
void symbol_table_destroy(struct symbol_table *table);

/* Whether there is more than the exports. */
bool symbol_table_is_full(const struct symbol_table *table);

/* The symbol whose extent covers `address`, never merely the nearest one. Of several names for one
 * function, the exported one. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* Whether the code at `address` is that of several functions, merged for being identical. */
bool symbol_table_is_folded(const struct symbol_table *table, uint64_t address);

/* NULL if there is none, or if static functions of several files share the name. */
const struct symbol *symbol_table_find_name(struct symbol_table *table, const char *name);

/* The function that the dynamic linker stores in the GOT slot at `address`, or NULL. */
const char *symbol_table_import(struct symbol_table *table, uint64_t address);

/* Whether `image` exports a function of this name. Builds no table, so it suits a single look. */
bool elf_file_exports(const struct elf_file *image, const char *name);
