/* The main loops of two runs side by side: whether a step got faster, by more than its noise. */
#pragma once

#include "attrib/analysis/comparison.h"

struct step_side {
	const struct loop *loop;    /* the main one; or NULL, and the rest is empty */
	const struct model *steady; /* its steady steps */
	int64_t step_ns;            /* these two are means of a step */
	int64_t idle_ns;
	struct model *own_steady;
};

enum step_trend {
	TREND_NONE, /* any change is within the noise */
	TREND_FASTER,
	TREND_SLOWER,
};

struct step_comparison {
	struct step_side before;
	struct step_side after;
	/* NULL unless both runs have a main loop and it is the same one. The rest needs it. */
	struct comparison *sites;
	int64_t change_ns;
	int64_t noise_ns; /* a change up to this, either way, could come from running again */
	enum step_trend trend;
	bool has_too_few; /* there is no trend, but more steps might show one */
};

/* Reads the events of both. The models must outlast the result. */
struct step_comparison *step_comparison_create(const struct model *before,
					       const struct model *after, struct error *err);
void step_comparison_destroy(struct step_comparison *steps);
DEFINE_AUTO(step_comparison)
