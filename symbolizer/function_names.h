/* Names the functions that DWARF describes. A linkage name is used where there is one. gcc gives
 * none to what has internal linkage, which includes every template instantiated with a lambda, and
 * there the name is put together from the scopes around the declaration. */
#pragma once

#include "symbolizer/symbol_table.h"
#include "symbolizer/units.h"

struct function_names;

struct function_names *function_names_create(struct units *units, struct pool *pool);
void function_names_destroy(struct function_names *names);

/* `die` is a function or an inlined call of one, `symbol` its own ELF symbol or NULL, and `inside`
 * a position in its body. NULL if it has no name. */
const struct symbolizer_function *function_from_die(struct function_names *names, Dwarf_Die *die,
						    const struct symbol *symbol,
						    struct source_position inside);

/* NULL gives NULL. */
const struct symbolizer_function *function_from_symbol(struct pool *pool,
						       const struct symbol *symbol);
