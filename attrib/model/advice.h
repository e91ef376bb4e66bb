/* The largest avoidable costs, and helpers that hide their callers. */
#pragma once

#include "attrib/model/table.h"

enum advice_kind {
	ADVICE_TINY_COPIES,
	ADVICE_ALLOCATION_LOOP,
	ADVICE_SYNC_LOOP,
	ADVICE_SMALL_LAUNCHES,
};

struct advice {
	enum advice_kind kind;
	const struct site *site;
	int64_t count;
	int64_t cost_ns; /* measured: host time, or for the last two kinds the GPU's idle time */
	char *text;      /* what happens there and what to try; it does not name the site */
};

/* Of struct advice *, costliest first; empty when there is nothing to gain. Release with
 * g_ptr_array_unref. */
GPtrArray *advice_collect(const struct model *model);
/* "tiny-copies" */
const char *advice_kind_name(enum advice_kind kind);

/* For a BY_SITE row that is reached from several lines, its breakdown BY_CALLER; else NULL. */
struct table *row_callers_if_shared(const struct model *model, const struct row *row);
