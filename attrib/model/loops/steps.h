/* The steps of one loop, and their times.
 *
 * A step is over once the host has made its last call and the GPU has finished its work. It lasts
 * from the end of the step before, so the time of a deep queue and of a slow loader both count. */
#pragma once

#include "attrib/profile/profile.h"

/* Past 65,536 of these, neighbours are joined, so that memory stays flat. */
struct step {
	int64_t first_call_ns;
	int64_t end_ns;
	int64_t duration_ns;
	int64_t longest_ns; /* of the steps that it stands for */
	int64_t events;
	uint32_t count;    /* of those */
	bool has_new_work; /* one of the loop's regular calls is made for the first time */
};

static inline int64_t step_mean_ns(const struct step *step)
{
	return step->duration_ns / step->count;
}

/* What an event means for the steps. */
enum {
	ROLE_REGULAR = 1 << 0,   /* nearly every step has it */
	ROLE_IN_BODY = 1 << 1,   /* it is made by the loop's code, in whichever step */
	ROLE_ANCHOR = 1 << 2,    /* it comes once a step, */
	ROLE_SEPARATOR = 1 << 3, /* or once after one of these, if any has this role */
	ROLE_RANGE = 1 << 4,     /* a range that is one step; then no other role is given */
	ROLE_ANY_WORK = 1 << 5,  /* with ranges: everything but a range */
	ROLE_IN_STREAM = 1 << 6, /* an operation in a stream of the regulars, which it delays */
};

struct step_marks {
	uint32_t process;
	struct time_window window;
	const uint8_t *roles;        /* by summary */
	const uint32_t *position_of; /* by summary */
	uint32_t position_limit;
	bool has_separator;
};

struct step_list {
	GArray *steps;      /* of struct step */
	int64_t lead_in_ns; /* the first call of the loop's code, which may precede the first step
			     */
	int64_t last_call_ns;
	uint64_t digest; /* of the marks */
};

/* Equal for marks that give the same steps of one profile. */
uint64_t step_marks_digest(const struct profile *profile, const struct step_marks *marks);

/* Reads every event of the window. Leaves the digest to the caller. */
bool steps_measure(const struct profile *profile, const struct step_marks *marks,
		   struct step_list *list, struct error *err);

/* How many of the first elements are warm-up: unlike the later ones, and at most half of all. */
guint steps_find_warmup(const GArray *steps);
/* Of the mean durations of the elements from `first` on; `part` is 0.5 for the median. */
int64_t steps_quantile_ns(const GArray *steps, guint first, double part);
