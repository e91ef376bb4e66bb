/* A profile's memory, seen through a model's rules and filter: its spaces, and the site of each
 * origin. Of the filter, --process and --device choose spaces, and --site chooses rows. */
#pragma once

#include "attrib/analysis/memory/kinds.h"
#include "attrib/model/keys.h"

/* An origin with its site. */
struct owner {
	const struct profile_memory_origin *origin;
	struct profile_key key;
	const struct site_chain *chain;
	const char *module; /* its path, folded as the filter asks; or NULL */
	const char *pool;   /* see kinds_find_pool */
	enum block_kind kind;
	bool is_small; /* it stands for all the tensors that were too small to get a stack */
	bool is_kept;
};

struct memory_book {
	const struct model *model;
	const struct profile *profile;
	/* Of uint32_t: those with a peak or a failure; by falling peak, pinned memory last. */
	GArray *spaces;
	/* Of those spaces, the last that was not retried, or else the last that was; or NULL. */
	const struct profile_memory_failure *failure;
};

/* Quick, since sites are found as they are asked for. It lasts until the model's rules change. */
struct memory_book *memory_book_create(const struct model *model);
void memory_book_destroy(struct memory_book *book);
DEFINE_AUTO(memory_book)

/* False for a profile of an older attrib, or of `run --no-memory`. */
bool memory_is_recorded(const struct profile *profile);
/* How many of the processes that used CUDA have no such record, as in a merge of unlike runs. */
int64_t memory_count_unrecorded(const struct profile *profile);
/* Whether the filter leaves the run whole, but for the choice of processes and devices. */
bool memory_is_unfiltered(const struct model *model);

/* The first of this kind of memory, or with MEMORY_UNKNOWN of any kind; 0 if there is none. */
uint32_t memory_book_space(const struct memory_book *book, enum memory_kind memory);
/* The one whose peak is shown beside the run's time; 0 if there is none, or the run is filtered. */
uint32_t memory_headline_space(const struct memory_book *book);
const struct owner *memory_book_owner(const struct memory_book *book, uint32_t origin);

/* As `failure`, among the spaces of this kind of memory, or with MEMORY_UNKNOWN of any kind. */
const struct profile_memory_failure *memory_book_failure(const struct memory_book *book,
							 enum memory_kind memory);
/* The book's failure, unless it was retried. */
static inline const struct profile_memory_failure *
memory_book_lasting_failure(const struct memory_book *book)
{
	return book->failure && !(book->failure->flags & FAILURE_RETRIED) ? book->failure : NULL;
}

/* The time that the filter keeps. */
struct time_window memory_window(const struct model *model);
