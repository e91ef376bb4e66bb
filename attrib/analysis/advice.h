/* The changes that the replay shows would gain most. */
#pragma once

#include "attrib/analysis/headroom/product_rates.h"
#include "attrib/analysis/replay/replay.h"
#include "attrib/model/table.h"

enum advice_kind {
	ADVICE_TINY_COPIES,
	ADVICE_PAGEABLE_COPIES,
	ADVICE_ALLOCATION_LOOP,
	ADVICE_POOL_LOOP,
	ADVICE_HOST_FUNCTIONS,
	ADVICE_SYNC_LOOP,
	ADVICE_SMALL_LAUNCHES,
	ADVICE_HOST_CODE,
	ADVICE_ODD_SIZE,
	ADVICE_KIND_COUNT,
};

struct advice_site {
	const struct site *site;
	int64_t count;
	int64_t cost_ns; /* measured: host or GPU time, or the idle time that it causes */
};

struct advice {
	enum advice_kind kind;
	GArray *sites; /* of struct advice_site, costliest first */
	int64_t count; /* these two, and the sites' figures, are of the whole model */
	int64_t cost_ns;
	int64_t period_count;         /* of the calls that it changes, */
	int64_t period_sites;         /* and of their sites */
	const struct replay *replay;  /* of the period that it is for */
	int64_t gain_ns;              /* over the period */
	const struct cause_row *code; /* for ADVICE_HOST_CODE */
	struct odd_size odd;          /* for ADVICE_ODD_SIZE */
	enum change_kind change;
	struct changes *changes;
};

struct advice_evidence {
	const struct model *model;
	const struct replay *replay;
	const struct causes *causes; /* of the replay's period */
	int64_t least_gain_ns;       /* that is worth a mention */
};

/* Of struct advice *. Release with g_ptr_array_unref. */
GPtrArray *advice_list_create(void);
/* Appends, the greatest gain first; nothing if the replay cannot tell. */
void advice_collect(const struct advice_evidence *evidence, GPtrArray *all);
int64_t advice_least_gain_ns(const struct replay *main);
/* "tiny-copies" */
const char *advice_kind_name(enum advice_kind kind);
