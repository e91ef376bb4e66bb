/* A report: a table, and which of its rows are shown in what order. */
#pragma once

#include "attrib/analysis/outlook.h"
#include "attrib/present/row_facts.h"

enum report_selection {
	SELECT_TOP,     /* exactly the first `top` rows */
	SELECT_NOTABLE, /* less those that hardly matter, plus any with much host time */
	SELECT_SUMMARY, /* likewise, but stricter; then further rows while they hold 1% */
};

struct report_options {
	struct key_list keys;
	enum sort_order order;
	bool keep_sequence; /* after choosing rows by `order`, list them by name */
	size_t top;         /* 0: all */
	enum report_selection selection;
	bool wants_medians;
	bool wants_outlook;   /* for loops and advice */
	bool leads_with_loop; /* the rows are the main loop's, if there is one; needs the outlook */
	bool is_per_step;     /* text: if the rows are a loop's, their figures are a step's */
	bool is_brief;        /* text: nothing under the rows */
	bool has_stats;       /* text: each kernel's statistics and shapes */
	bool is_whole;        /* text: fold nothing under the rows */
	size_t max_lines;     /* text: leave out what does not fit; 0 for no limit */
};

/* What `attrib run` prints. */
extern const struct report_options summary_options;

struct report_row {
	struct row *row;
	struct table *operations; /* the row BY_OPERATION */
};

struct report {
	const struct model *model; /* of the rows */
	struct outlook *outlook;   /* or NULL */
	int64_t steps;             /* that the rows' figures are divided by */
	struct report_options options;
	struct table *table;
	struct row_describer *describer;
	struct report_row *rows;
	size_t count;
	size_t omitted_count;
	struct metrics omitted;
};

/* Reads events only for medians and the outlook. */
struct report *report_create(const struct model *model, const struct report_options *options,
			     struct error *err);
void report_destroy(struct report *report);
DEFINE_AUTO(report)

static inline bool report_is_by(const struct report *report, enum group_key key)
{
	return key_list_find(&report->options.keys, key) >= 0;
}

static inline bool report_is_summary(const struct report *report)
{
	return report->options.selection == SELECT_SUMMARY;
}

static inline bool report_is_by_site_alone(const struct report_options *options)
{
	return options->keys.count == 1 && options->keys.keys[0] == BY_SITE;
}

#define FOLDING_HINT "* stands for any number; --unfold shows each"
/* A sentence for under the rows, if some of those shown stand for several names; or NULL. */
const char *report_folding_hint(const struct report *report);

/* A row's share of the GPU time or, if greater, of the host's: 0 to 1. */
double report_row_share(const struct report *report, const struct row *row);

/* How many operations or sites to list under a row before summing up the rest; 0 for all. */
size_t report_part_limit(const struct report_options *options);
