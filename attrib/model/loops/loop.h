/* One loop of a run: where it is, and its steps. */
#pragma once

#include "attrib/model/loops/steps.h"
#include "attrib/sites/resolver.h"

struct loop {
	uint32_t process;
	char *label;    /* "train.py:52"; a function or a range's name without a line */
	char *path;     /* or NULL */
	uint32_t line;  /* or 0 */
	char *function; /* or NULL */

	GArray *steps;      /* of struct step, the warm-up first */
	guint first_steady; /* an index of those */
	int64_t count;      /* of all steps */
	int64_t steady_count;
	int64_t steady_ns;
	int64_t steady_events;
	int64_t median_ns; /* of the steady steps */

	int64_t lead_in_ns;        /* its first call */
	struct time_window steady; /* holds the starts of the steady steps' calls */
	uint64_t digest;           /* of the marks that gave its steps */
};

/* Takes the list, which is not empty. Only the site's file, line, function and label are read. */
struct loop *loop_create(uint32_t process, struct step_list *list, const struct site *place,
			 struct site_resolver *resolver);
void loop_destroy(struct loop *loop);

static inline const struct step *loop_step(const struct loop *loop, guint index)
{
	return &g_array_index(loop->steps, struct step, index);
}

static inline int64_t loop_end_ns(const struct loop *loop)
{
	return loop_step(loop, loop->steps->len - 1)->end_ns;
}

static inline int64_t loop_step_ns(const struct loop *loop)
{
	return loop->steady_ns / loop->steady_count;
}

/* When the first steady step began; the last ends at its `end_ns`. */
static inline int64_t loop_steady_start_ns(const struct loop *loop)
{
	const struct step *step = loop_step(loop, loop->first_steady);
	int64_t before_ns = loop->first_steady ? step[-1].end_ns : 0;

	/* Its duration leaves out a pause, which may lie before it or within it. */
	return MIN(step->end_ns - step->duration_ns, MAX(step->first_call_ns, before_ns));
}

/* Holds the starts of the calls of the elements from `first` up to, but not with, `end`. */
struct time_window loop_calls_of(const struct loop *loop, guint first, guint end);
/* The number, from 1, of an element's first step. */
int64_t loop_step_number(const struct loop *loop, guint index);
/* A steady element whose time is near the median and whose calls are as many as most have. */
guint loop_typical_step(const struct loop *loop);
