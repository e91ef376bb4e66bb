/* Fits text to a number of lines by leaving out what is worth least.
 *
 * A sheet takes what is drawn on its screen, in pieces of whole lines. A piece stays unless it is
 * given a worth, and may have a shorter one to take its place:
 *
 *	sheet_piece(sheet, worth(WORTH_DETAIL, share));   draw the long form
 *	sheet_instead(sheet, WORTH_ALWAYS);               draw the short form
 *	sheet_piece(sheet, WORTH_ALWAYS);                 draw on
 *
 * Pieces go in the order of their worth, until the rest fits. */
#pragma once

#include <math.h>

#include "attrib/views/text/screen.h"

/* From what goes first to what goes last. */
enum worth_class {
	WORTH_DETAIL,  /* a line under a row */
	WORTH_OPENING, /* the callers or parts of a middling row */
	WORTH_SMALL_ROW,
	WORTH_ASIDE, /* advice after the first, and the like */
	WORTH_ROW,
};

#define WORTH_ALWAYS INFINITY

/* Within a class, the smaller `share` (0 to 1) goes first. */
static inline double worth(enum worth_class class, double share)
{
	return 2.0 * class + share;
}

struct sheet;

/* With a `max_lines` of 0 nothing is left out, and text is printed as it is drawn. In a pipe, a
 * line counts as the lines that it would take at 100 columns. */
struct sheet *sheet_create(struct screen *screen, size_t max_lines);
/* Prints what fits. */
void sheet_destroy(struct sheet *sheet);
DEFINE_AUTO(sheet)

/* Whether anything can be left out, so that shorter forms are worth drawing. */
bool sheet_is_limited(const struct sheet *sheet);

void sheet_piece(struct sheet *sheet, double worth);
/* Begins a piece that is shown only once the one before it has gone. Needs a limited sheet. */
void sheet_instead(struct sheet *sheet, double worth);
/* Begins a piece that is shown only if another is left out. */
void sheet_piece_if_cut(struct sheet *sheet);
