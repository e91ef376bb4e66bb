/* Two runs' peaks side by side, site by site. */
#pragma once

#include "attrib/analysis/memory/table.h"

struct held_change {
	const struct memory_row *before; /* NULL if the site held nothing at that peak */
	const struct memory_row *after;
	int64_t change_bytes;
};

static inline const struct memory_row *held_latest(const struct held_change *change)
{
	return change->after ?: change->before;
}

struct peak_side {
	struct memory_book *book;
	struct memory_table *table; /* by site; NULL if the profile does not say who held memory */
	int64_t peak_bytes;
};

struct peak_comparison {
	struct peak_side before, after;
	/* Of struct held_change, the largest either way first; empty if a peak is unknown. */
	GArray *changes;
};

/* Of each model's highest peak on a device or in managed memory, within its time window. */
struct peak_comparison *peak_comparison_create(const struct model *before,
					       const struct model *after, struct error *err);
void peak_comparison_destroy(struct peak_comparison *comparison);
DEFINE_AUTO(peak_comparison)

static inline bool peak_comparison_is_known(const struct peak_comparison *comparison)
{
	return comparison->before.table && comparison->after.table;
}

/* Only the later run was refused memory, so it wanted more than its peak shows. */
static inline bool peak_was_cut_short(const struct peak_comparison *comparison)
{
	return memory_book_lasting_failure(comparison->after.book) &&
	       !memory_book_lasting_failure(comparison->before.book);
}

static inline bool peak_grew_over(const struct peak_comparison *comparison, double percent)
{
	return (double)(comparison->after.peak_bytes - comparison->before.peak_bytes) >
	       (double)comparison->before.peak_bytes * percent / 100;
}
