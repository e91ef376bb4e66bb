/* The columns of a list view: which fit the width, and how each item is drawn in them. */
#pragma once

#include "attrib/views/tui/browser.h"
#include "attrib/views/tui/outline.h"

#define MAX_NUMBER_COLUMNS 16
#define MAX_NAME_COLUMNS (2 * BY_COUNT + 1)

struct columns {
	const struct browser *browser;
	const struct outline *outline;
	int width;
	bool is_exact;
	int number_widths[MAX_NUMBER_COLUMNS]; /* 0: not shown */
	int name_widths[MAX_NAME_COLUMNS];
};

/* For the items that are shown now. */
void columns_fit(struct columns *columns, const struct browser *browser,
		 const struct outline *outline, int width);
void columns_draw_heading(const struct columns *columns, struct line *line);
void columns_draw(const struct columns *columns, const struct item *item, struct line *line);

/* An item's names in one string, for titles and searches. Release with g_free. */
char *item_name(const struct item *item, bool with_function);
