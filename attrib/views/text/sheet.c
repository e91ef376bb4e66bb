#include "attrib/views/text/sheet.h"

#include <float.h>

#define PIPE_COLUMNS 100

/* Shown while the worth of what has been left out is at least `from` and below `until`. */
struct piece {
	double from;
	double until;
	size_t start; /* in the sheet's text */
	size_t lines;
};

struct sheet {
	struct screen *screen;
	size_t max_lines;
	GString *text;
	GArray *pieces;
};

static struct piece *piece_at(const struct sheet *sheet, size_t index)
{
	return &g_array_index(sheet->pieces, struct piece, index);
}

static void take_line(void *context, const struct screen *screen)
{
	struct sheet *sheet = context;
	size_t width = screen->column - screen->pending_spaces;

	g_string_append_len(sheet->text, screen->line->str, (gssize)screen->line->len);
	piece_at(sheet, sheet->pieces->len - 1)->lines +=
		screen_is_pipe(screen) && width > 0 ? (width - 1) / PIPE_COLUMNS + 1 : 1;
}

static void begin_piece(struct sheet *sheet, double from, double until)
{
	struct piece piece = {from, until, sheet->text->len, 0};

	if (sheet_is_limited(sheet))
		g_array_append_val(sheet->pieces, piece);
}

static bool is_shown(const struct piece *piece, double left_out)
{
	return piece->from <= left_out && left_out < piece->until;
}

/* The least worth to leave out so that the rest fits; failing that, all that can go. */
static double find_worth_to_leave_out(const struct sheet *sheet)
{
	for (double left_out = -INFINITY;;) {
		double next = WORTH_ALWAYS;
		size_t lines = 0;

		for (guint i = 0; i < sheet->pieces->len; i++) {
			const struct piece *piece = piece_at(sheet, i);

			if (is_shown(piece, left_out)) {
				lines += piece->lines;
				next = MIN(next, piece->until);
			}
		}
		if (lines <= sheet->max_lines || next == WORTH_ALWAYS)
			return left_out;
		left_out = next;
	}
}

static void print_what_fits(const struct sheet *sheet)
{
	double left_out = find_worth_to_leave_out(sheet);

	for (guint i = 0; i < sheet->pieces->len; i++) {
		const struct piece *piece = piece_at(sheet, i);
		size_t end = i + 1 < sheet->pieces->len ? piece[1].start : sheet->text->len;

		if (is_shown(piece, left_out))
			fwrite(sheet->text->str + piece->start, 1, end - piece->start,
			       sheet->screen->out);
	}
}

struct sheet *sheet_create(struct screen *screen, size_t max_lines)
{
	struct sheet *sheet = g_new(struct sheet, 1);

	*sheet = (struct sheet){screen, max_lines, g_string_new(NULL),
				g_array_new(false, false, sizeof(struct piece))};
	sheet_piece(sheet, WORTH_ALWAYS);
	if (sheet_is_limited(sheet)) {
		screen->take_line = take_line;
		screen->taker = sheet;
	}
	return sheet;
}

void sheet_destroy(struct sheet *sheet)
{
	if (!sheet)
		return;
	print_what_fits(sheet);
	sheet->screen->take_line = NULL;
	g_string_free(sheet->text, true);
	g_array_unref(sheet->pieces);
	g_free(sheet);
}

bool sheet_is_limited(const struct sheet *sheet)
{
	return sheet->max_lines > 0;
}

void sheet_piece(struct sheet *sheet, double worth)
{
	begin_piece(sheet, -INFINITY, worth);
}

void sheet_instead(struct sheet *sheet, double worth)
{
	const struct piece *longer = piece_at(sheet, sheet->pieces->len - 1);

	begin_piece(sheet, MAX(longer->from, longer->until), worth);
}

void sheet_piece_if_cut(struct sheet *sheet)
{
	begin_piece(sheet, -DBL_MAX, WORTH_ALWAYS);
}
