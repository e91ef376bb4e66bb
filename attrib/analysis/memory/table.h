/* One state of a memory space, added up: the program's blocks in rows, and an account of all that
 * is in use. */
#pragma once

#include "attrib/analysis/memory/account.h"
#include "attrib/analysis/memory/book.h"
#include "attrib/analysis/memory/state.h"

enum memory_key {
	MEMORY_BY_SITE,
	MEMORY_BY_CALLER,
	MEMORY_BY_FUNCTION,
	MEMORY_BY_FILE,
	MEMORY_BY_MODULE,
	MEMORY_BY_KIND,
};

/* In the enum's order, NULL-terminated. */
extern const char *const memory_key_names[];

#define SMALL_TENSORS_LABEL "(tensors under 1 MiB)"

struct memory_row {
	const void *identity; /* the same for this row in all tables of one book and key */
	const char *label;
	const struct site *site; /* by site or caller, unless `is_small` */
	int64_t bytes;
	int64_t blocks;
	int64_t lifetime_ns; /* the mean of its blocks' */
	int64_t kind_bytes[KIND_COUNT];
	const char *pool; /* if any of it is a pool: see kinds_find_pool */
	bool is_small;
	bool is_approximate;
};

struct memory_table {
	uint32_t space;
	int64_t time_ns;
	enum memory_key key;
	GPtrArray *rows; /* of struct memory_row *, the largest first; those that --site keeps */
	struct memory_row sum; /* of the rows */

	struct use_account account;
	int64_t kind_bytes[KIND_COUNT];
	bool was_paused; /* so the rest of the account may hold blocks too */
};

struct memory_table *memory_table_create(const struct memory_book *book,
					 const struct memory_state *state, enum memory_key key);
/* Likewise, for a moment that the profile has stored. */
struct memory_table *memory_table_of(const struct memory_book *book, uint32_t space,
				     enum memory_moment moment, enum memory_key key);
void memory_table_destroy(struct memory_table *table);
DEFINE_AUTO(memory_table)

/* Whether the kinds of its blocks are worth showing. */
bool memory_table_has_model(const struct memory_table *table);

/* The largest first. */
void memory_rows_sort(GPtrArray *rows);
/* That of the row which has this owner's blocks. */
const void *memory_row_identity(const struct memory_book *book, const struct owner *owner,
				enum memory_key key);
/* The kind that most of a row is of. */
enum block_kind memory_row_kind(const struct memory_row *row);
