/* The way of memory records into the spool. They share one ring, under a lock, so that the file has
 * them in the order in which they happened, whichever threads made and freed the blocks.
 *
 * Outside a capture range, a new block is held back until recording is on, and is never written if
 * it is freed before then. So totals are whole, and the spool does not grow meanwhile. */
#pragma once

#include "cupti_hooks/format/spool.h"
#include "cupti_hooks/support/base.h"

enum memory_mode {
	MEMORY_OFF,
	MEMORY_LARGE_TENSORS,
	MEMORY_ALL_TENSORS,
};

extern enum memory_mode memory_mode;

void journal_read_environment(void);

/* False if memory is not recorded, and once Python has begun to shut down: what a script holds at
 * its end is of more use than the little that the interpreter leaves. */
bool journal_is_open(void);

/* The id of a device for these records, found without a lock after the first time. */
uint16_t journal_device(uint32_t ordinal);

void journal_set_detail(enum spool_detail detail);
void journal_add_block(const struct spool_block *block);
void journal_free_block(const struct spool_block_freed *freed);
/* While new blocks are left out: only the first free at an address can be of a recorded one. */
bool journal_is_first_free(uint64_t address);
/* Any other record. The blocks that are held back go first. */
void journal_write(const struct spool_record *head);

/* For a feature's `flush`. */
void journal_flush(bool is_last);
