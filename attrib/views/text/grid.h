/* Aligned columns that fit the screen: numbers on the left, then names. A name that does not fit
 * goes on a line of its own. Rows are printed one by one, so that other lines can go between. */
#pragma once

#include "attrib/views/text/screen.h"

enum column_kind {
	GRID_NUMBER,
	GRID_SPARE_NUMBER, /* left out, with the other spares, if that keeps many rows to one line
			    */
	GRID_EXTRA_NUMBER, /* shown only on a terminal with room to spare, the leftmost first */
	GRID_EXTRA_BAR,
	GRID_NAME,
};

struct grid;

struct grid *grid_create(struct screen *screen);
void grid_destroy(struct grid *grid);
DEFINE_AUTO(grid)

/* Add all columns, then their cells row by row. A column with only empty cells is left out. */
void grid_add_column(struct grid *grid, enum column_kind kind, const char *title);
void grid_add_cell(struct grid *grid, enum style style, const char *text);

/* Settles the layout. */
void grid_print_header(struct grid *grid);
/* After that. */
bool grid_shows(const struct grid *grid, const char *title);
void grid_print_row(struct grid *grid, size_t row);
