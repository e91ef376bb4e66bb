#include "attrib/views/tui/line.h"

#include <string.h>
#include <wchar.h>

#include "attrib/util/text.h"
#include "attrib/views/text/screen.h"

/* Combining marks take no room, so the limit alone would not bound a line's cells. */
#define MAX_MARKS 3

struct line *line_create(int limit)
{
	struct line *line = g_new0(struct line, 1);

	line->cells = g_array_new(false, false, sizeof(struct cell));
	line->limit = MAX(limit, 0);
	return line;
}

void line_destroy(struct line *line)
{
	if (!line)
		return;
	g_array_unref(line->cells);
	g_free(line);
}

const char *glyph(const char *unicode, const char *ascii)
{
	return terminal_is_utf8() ? unicode : ascii;
}

static struct cell *cell_at(const struct line *line, guint index)
{
	return &g_array_index(line->cells, struct cell, index);
}

static struct cell cell_for(gunichar character, enum ink ink)
{
	int width = wcwidth((wchar_t)character);

	return width < 0 ? (struct cell){'?', 1, ink} : (struct cell){character, width, ink};
}

static void push(struct line *line, struct cell cell)
{
	g_array_append_val(line->cells, cell);
	line->width += cell.width;
}

static void end_in_ellipsis(struct line *line)
{
	line->is_clipped = true;
	while (line->cells->len > 0 && line_room(line) < 1) {
		line->width -= cell_at(line, line->cells->len - 1)->width;
		g_array_set_size(line->cells, line->cells->len - 1);
	}
	if (line_room(line) > 0)
		push(line, cell_for(g_utf8_get_char(glyph("…", ">")), INK_DIM));
}

static bool takes_a_mark(const struct line *line)
{
	for (guint back = 1; back <= MIN(MAX_MARKS, line->cells->len); back++) {
		if (cell_at(line, line->cells->len - back)->width > 0)
			return true;
	}
	return false;
}

static void add(struct line *line, struct cell cell)
{
	if (line->is_clipped || (cell.width == 0 && !takes_a_mark(line)))
		return;
	if (cell.width <= line_room(line))
		push(line, cell);
	else if (cell.character != ' ')
		end_in_ellipsis(line);
}

void line_put(struct line *line, enum ink ink, const char *text)
{
	g_autofree char *visible = text_visible(text);

	for (const char *at = visible; *at && !line->is_clipped; at = g_utf8_next_char(at))
		add(line, cell_for(g_utf8_get_char(at), ink));
}

void line_putf(struct line *line, enum ink ink, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	line_put(line, ink, text);
}

int shown_width(const char *text)
{
	g_autofree char *visible = text_visible(text);
	int width = 0;

	for (const char *at = visible; *at; at = g_utf8_next_char(at))
		width += cell_for(g_utf8_get_char(at), INK_PLAIN).width;
	return width;
}

void line_put_right(struct line *line, enum ink ink, const char *text, int width)
{
	line_skip(line, width - shown_width(text));
	line_put(line, ink, text);
}

/* The longest ending of a plain qualified name, from a "::" on, that fits; else NULL. */
static const char *inner_scopes(const char *name, int width)
{
	const char *scope = strpbrk(name, "<( /") ? NULL : strstr(name, "::");

	while (scope && shown_width(scope) > width)
		scope = strstr(scope + 2, "::");
	return scope;
}

void line_put_name(struct line *line, enum ink ink, const char *name, int width)
{
	AUTO(line) *whole = line_create(G_MAXINT);
	const char *ellipsis = glyph("…", "..");

	line_put(whole, ink, name);
	width = MIN(width, line_room(line));
	if (whole->width <= width) {
		line_append(line, whole);
		return;
	}

	int kept = width - shown_width(ellipsis);
	const char *inner = inner_scopes(name, kept);
	if (inner) {
		line_put(line, INK_DIM, ellipsis);
		line_put(line, ink, inner);
		return;
	}

	int tail = kept * 2 / 5;
	int column = 0;
	for (guint i = 0; kept >= 0 && i < whole->cells->len; i++) {
		struct cell cell = *cell_at(whole, i);

		if (column + cell.width <= kept - tail || column >= whole->width - tail)
			add(line, cell);
		else if (ellipsis)
			line_put(line, INK_DIM, g_steal_pointer(&ellipsis));
		column += cell.width;
	}
}

void line_put_bar(struct line *line, enum ink ink, int64_t part, int64_t whole, int width)
{
	struct screen screen = {.has_unicode = terminal_is_utf8()};
	g_autofree char *bar = screen_bar(&screen, part, whole, (size_t)width);
	int end = line->width + width;

	line_put(line, ink, bar);
	line_skip_to(line, end);
}

void line_put_hints(struct line *line, const char *hints)
{
	g_auto(GStrv) items = g_strsplit(hints, "|", 0);

	for (char **item = items; *item && shown_width(*item) <= line_room(line); item++) {
		char *meaning = strchr(*item, ':');

		*meaning++ = '\0';
		line_put(line, INK_KEY, *item);
		line_putf(line, INK_DIM, " %s  ", meaning);
	}
}

void line_append(struct line *line, const struct line *other)
{
	for (guint i = 0; i < other->cells->len; i++)
		add(line, *cell_at(other, i));
}

static void fill_to(struct line *line, int column, struct cell cell)
{
	while (!line->is_clipped && line->width < MIN(column, line->limit))
		push(line, cell);
}

void line_skip(struct line *line, int columns)
{
	line_skip_to(line, line->width + columns);
}

void line_skip_to(struct line *line, int column)
{
	fill_to(line, column, (struct cell){' ', 1, INK_PLAIN});
}

void line_rule_to(struct line *line, int column)
{
	fill_to(line, column, (struct cell){g_utf8_get_char(glyph("─", "-")), 1, INK_DIM});
}

static bool has_capital(const char *text)
{
	for (; *text; text = g_utf8_next_char(text)) {
		if (g_unichar_isupper(g_utf8_get_char(text)))
			return true;
	}
	return false;
}

/* The cell after the match that starts at `index`, or 0 if none starts there. */
static guint match_end(const struct line *line, guint index, const char *needle, bool minds_case)
{
	for (; *needle; needle = g_utf8_next_char(needle), index++) {
		if (index == line->cells->len)
			return 0;

		gunichar character = cell_at(line, index)->character;
		if ((minds_case ? character : g_unichar_tolower(character)) !=
		    g_utf8_get_char(needle))
			return 0;
	}
	return index;
}

bool line_mark_matches(struct line *line, const char *needle)
{
	bool minds_case = has_capital(needle);
	bool found = false;

	for (guint start = 0; start < line->cells->len; start++) {
		guint end = match_end(line, start, needle, minds_case);

		for (guint i = start; i < end; i++) {
			cell_at(line, i)->ink = INK_MATCH;
			found = true;
		}
	}
	return found;
}

bool text_has_match(const char *text, const char *needle)
{
	g_autofree char *visible = text_visible(text);

	/* This runs for every row at each key of a search. */
	if (g_str_is_ascii(needle))
		return (has_capital(needle) ? strstr(visible, needle)
					    : strcasestr(visible, needle)) != NULL;

	AUTO(line) *line = line_create(G_MAXINT);
	line_put(line, INK_PLAIN, text);
	return line_mark_matches(line, needle);
}

enum ink heat_ink(int64_t part, int64_t whole)
{
	enum style style = heat_style(part, whole);

	if (style == STYLE_HOT)
		return INK_HOT;
	return style == STYLE_WARM ? INK_WARM : INK_PLAIN;
}
