/* Text that came from outside (names, paths, source), made fit for a terminal. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Appends `text` as valid UTF-8 in which nothing acts on a terminal: control characters (newline
 * and tab too), bidirectional overrides and stray bytes become \xNN or \uNNNN. NULL is "". */
void text_append_visible(GString *out, const char *text);
/* The same as a new string. Release with g_free. */
char *text_visible(const char *text);

/* Columns that one character, or valid UTF-8 text, takes. */
unsigned text_char_width(gunichar character);
size_t text_width(const char *text);

/* Prints `text` wrapped at spaces to `width` columns, and a final newline. The cursor is at
 * `column`; later lines start at `indent`. Newlines in the text are kept. */
void text_print_wrapped(FILE *out, const char *text, size_t column, size_t indent, size_t width);

/* $COLUMNS, else the terminal's width; 0 if `stream` is no terminal and $COLUMNS is unset. */
size_t terminal_width(FILE *stream);
/* $LINES, else the terminal's height; 0 if `stream` is no terminal, whatever $LINES says. */
size_t terminal_height(FILE *stream);
/* False for pipes, TERM=dumb and $NO_COLOR; $FORCE_COLOR turns it on for pipes. */
bool terminal_wants_color(FILE *stream);
/* Whether the locale lets us draw with characters beyond ASCII. */
bool terminal_is_utf8(void);
