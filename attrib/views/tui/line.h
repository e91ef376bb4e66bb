/* One line of styled text, before it is painted. All text is escaped on the way in, and what the
 * locale cannot show becomes "?", so a line's width is what the terminal will give it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "attrib/util/cleanup.h"
#include "attrib/util/error.h"

enum ink {
	INK_PLAIN,
	INK_DIM,
	INK_BOLD,
	INK_SITE,
	INK_WARM,
	INK_HOT,
	INK_WARNING,
	INK_KEY,
	INK_TAB,
	INK_KEYWORD,
	INK_LITERAL,
	INK_MATCH,
	INK_COUNT,
};

struct cell {
	gunichar character;
	uint8_t width; /* 0 for a combining mark */
	uint8_t ink;
};

struct line {
	GArray *cells;
	int width;
	int limit; /* text beyond it is dropped, and the line ends in an ellipsis */
	bool is_clipped;
};

struct line *line_create(int limit);
void line_destroy(struct line *line);
DEFINE_AUTO(line)

static inline int line_room(const struct line *line)
{
	return line->limit - line->width;
}

void line_put(struct line *line, enum ink ink, const char *text);
void line_putf(struct line *line, enum ink ink, const char *format, ...) PRINTF_LIKE(3);
void line_put_right(struct line *line, enum ink ink, const char *text, int width);
/* A name wider than `width` loses its outer scopes or its middle, since names often differ only at
 * the end. */
void line_put_name(struct line *line, enum ink ink, const char *name, int width);
void line_put_bar(struct line *line, enum ink ink, int64_t part, int64_t whole, int width);
/* "Enter:open|q:quit", as many of them as fit. */
void line_put_hints(struct line *line, const char *hints);
void line_append(struct line *line, const struct line *other);

void line_skip(struct line *line, int columns);
void line_skip_to(struct line *line, int column);
/* Draws a rule up to `column`. */
void line_rule_to(struct line *line, int column);

/* Inks each occurrence of `needle`, and tells whether there is one. Case matters only if the needle
 * has a capital. */
bool line_mark_matches(struct line *line, const char *needle);
bool text_has_match(const char *text, const char *needle);

/* Columns that outside text will take. */
int shown_width(const char *text);
const char *glyph(const char *unicode, const char *ascii);
/* Hot, warm or plain, by share. */
enum ink heat_ink(int64_t part, int64_t whole);
