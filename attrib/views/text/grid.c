#include "attrib/views/text/grid.h"

#define GAP 2
#define MAX_ALIGNED_NAME 48

struct cell {
	char *text;
	size_t width;
	enum style style;
};

struct grid_column {
	enum column_kind kind;
	struct cell title;
	size_t width; /* 0: it has no text */
	size_t start;
	bool is_shown;
};

struct grid {
	struct screen *screen;
	GArray *columns;
	GArray *cells;
};

static void cell_clear(void *cell)
{
	g_free(((struct cell *)cell)->text);
}

static void column_clear(void *column)
{
	cell_clear(&((struct grid_column *)column)->title);
}

struct grid *grid_create(struct screen *screen)
{
	struct grid *grid = g_new(struct grid, 1);

	grid->screen = screen;
	grid->columns = g_array_new(false, false, sizeof(struct grid_column));
	grid->cells = g_array_new(false, false, sizeof(struct cell));
	g_array_set_clear_func(grid->columns, column_clear);
	g_array_set_clear_func(grid->cells, cell_clear);
	return grid;
}

void grid_destroy(struct grid *grid)
{
	if (!grid)
		return;
	g_array_unref(grid->columns);
	g_array_unref(grid->cells);
	g_free(grid);
}

static struct cell cell_of(enum style style, const char *text)
{
	return (struct cell){g_strdup(text ? text : ""), screen_text_width(text), style};
}

static struct grid_column *column_at(const struct grid *grid, size_t index)
{
	return &g_array_index(grid->columns, struct grid_column, index);
}

/* Row -1 is the header. */
static const struct cell *cell_at(const struct grid *grid, ssize_t row, size_t column)
{
	if (row < 0)
		return &column_at(grid, column)->title;
	return &g_array_index(grid->cells, struct cell, (size_t)row * grid->columns->len + column);
}

void grid_add_column(struct grid *grid, enum column_kind kind, const char *title)
{
	struct grid_column column = {.kind = kind, .title = cell_of(STYLE_BOLD, title)};

	g_array_append_val(grid->columns, column);
}

void grid_add_cell(struct grid *grid, enum style style, const char *text)
{
	struct grid_column *column = column_at(grid, grid->cells->len % grid->columns->len);
	struct cell cell = cell_of(style, text);
	size_t limit = MIN(MAX_ALIGNED_NAME, grid->screen->width / 3);

	g_array_append_val(grid->cells, cell);
	if (cell.width == 0)
		return;
	/* One very long name should not push all the others aside. */
	if (column->kind != GRID_NAME || cell.width <= limit)
		column->width = MAX(column->width, cell.width);
	column->width = MAX(column->width, MAX(column->title.width, 1));
}

static void place_columns(struct grid *grid)
{
	size_t start = 0;

	for (size_t i = 0; i < grid->columns->len; i++) {
		struct grid_column *column = column_at(grid, i);

		column->start = start;
		if (column->is_shown)
			start += column->width + GAP;
	}
}

static size_t row_width(const struct grid *grid, ssize_t row)
{
	size_t end = 0;

	for (size_t i = 0; i < grid->columns->len; i++) {
		const struct grid_column *column = column_at(grid, i);
		size_t width = cell_at(grid, row, i)->width;

		if (column->is_shown && width > 0)
			end = MAX(column->start, end ? end + GAP : 0) + width;
	}
	return end;
}

static size_t row_count(const struct grid *grid)
{
	return grid->cells->len / grid->columns->len;
}

static size_t count_overflows(struct grid *grid)
{
	size_t count = 0;

	place_columns(grid);
	for (ssize_t row = -1; row < (ssize_t)row_count(grid); row++)
		count += row_width(grid, row) > grid->screen->width;
	return count;
}

static void show_kind(struct grid *grid, enum column_kind kind, bool is_shown)
{
	for (size_t i = 0; i < grid->columns->len; i++) {
		if (column_at(grid, i)->kind == kind)
			column_at(grid, i)->is_shown = is_shown && column_at(grid, i)->width > 0;
	}
}

static void add_extras(struct grid *grid, enum column_kind kind)
{
	for (size_t i = 0; i < grid->columns->len; i++) {
		struct grid_column *column = column_at(grid, i);

		if (column->kind != kind || column->width == 0)
			continue;
		column->is_shown = true;
		if (count_overflows(grid) > 0) {
			column->is_shown = false;
			return;
		}
	}
}

static void lay_out(struct grid *grid)
{
	show_kind(grid, GRID_NAME, true);
	show_kind(grid, GRID_NUMBER, true);

	size_t without_spares = count_overflows(grid);
	show_kind(grid, GRID_SPARE_NUMBER, true);

	size_t with_spares = count_overflows(grid);
	if ((with_spares - without_spares) * 8 > row_count(grid)) {
		show_kind(grid, GRID_SPARE_NUMBER, false);
	} else if (with_spares == 0 && !screen_is_pipe(grid->screen)) {
		add_extras(grid, GRID_EXTRA_BAR);
		add_extras(grid, GRID_EXTRA_NUMBER);
	}
	place_columns(grid);
}

static void print_name(struct screen *screen, const struct grid_column *column,
		       const struct cell *cell)
{
	if (screen->column > 0)
		screen_skip(screen, GAP);
	if (cell->width > screen_room(screen)) {
		screen_end_line(screen);
		screen_skip(screen, GAP);
	}

	size_t room = screen_room(screen);
	screen_skip_to(screen, MIN(column->start, screen->width - MIN(cell->width, room)));
	screen_put_name(screen, cell->style, cell->text, room);
}

static void print_cells(struct grid *grid, ssize_t row)
{
	for (size_t i = 0; i < grid->columns->len; i++) {
		const struct grid_column *column = column_at(grid, i);
		const struct cell *cell = cell_at(grid, row, i);

		if (!column->is_shown || cell->width == 0)
			continue;
		if (column->kind == GRID_NAME) {
			print_name(grid->screen, column, cell);
			continue;
		}
		screen_skip_to(grid->screen, column->start);
		screen_put_right(grid->screen, cell->style, cell->text,
				 column->kind == GRID_EXTRA_BAR ? 0 : column->width);
	}
	screen_end_line(grid->screen);
}

void grid_print_header(struct grid *grid)
{
	lay_out(grid);
	print_cells(grid, -1);
}

bool grid_shows(const struct grid *grid, const char *title)
{
	for (size_t i = 0; i < grid->columns->len; i++)
		if (g_str_equal(column_at(grid, i)->title.text, title))
			return column_at(grid, i)->is_shown;
	return false;
}

void grid_print_row(struct grid *grid, size_t row)
{
	print_cells(grid, (ssize_t)row);
}
