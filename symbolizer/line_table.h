/* The line table of one unit, DWARF 2 to 5.
 *
 * libdw's own reader merges all sequences into one sorted list. The rows of code that the linker
 * discarded start at address 0, so in a position-independent file they end up among those of live
 * code, and give wrong lines. It also keeps every row, and decodes them all to name one file. This
 * reader keeps sequences apart and stores a checkpoint every few dozen rows. */
#pragma once

#include "symbolizer/debug_file.h"
#include "symbolizer/pool.h"

struct source_position {
	const char *file; /* the pool's; NULL if unknown */
	uint32_t line;
	uint32_t column;
	uint32_t discriminator;
};

struct line_table;

/* `directory` is where the unit was compiled, or NULL. A damaged table acts as an empty one. */
struct line_table *line_table_create(const struct debug_file *debug, uint64_t offset,
				     const char *directory, struct pool *pool);
void line_table_destroy(struct line_table *table);

/* The path for a DW_AT_decl_file or DW_AT_call_file; NULL if there is none. */
const char *line_table_file(struct line_table *table, uint64_t index);

/* Zeroed if no row covers the address. */
struct source_position line_table_find(struct line_table *table, uint64_t address);
