#include "attrib/util/text.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	NARROWEST_TERMINAL = 20,
	WIDEST_TERMINAL = 10000,
	USUAL_TERMINAL = 80,
	USUAL_HEIGHT = 24,
};

static bool rearranges_text(gunichar character)
{
	return (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

void text_append_visible(GString *out, const char *text)
{
	while (text && *text) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (character == (gunichar)-1 || character == (gunichar)-2) {
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		const char *next = g_utf8_next_char(text);
		if (character < 0x20 || character == 0x7f)
			g_string_append_printf(out, "\\x%02x", character);
		else if ((character >= 0x80 && character < 0xa0) || rearranges_text(character))
			g_string_append_printf(out, "\\u%04x", character);
		else
			g_string_append_len(out, text, next - text);
		text = next;
	}
}

char *text_visible(const char *text)
{
	GString *out = g_string_new(NULL);

	text_append_visible(out, text);
	return g_string_free(out, false);
}

unsigned text_char_width(gunichar character)
{
	if (character < 0x80)
		return 1;
	if (g_unichar_iszerowidth(character))
		return 0;
	return g_unichar_iswide(character) ? 2 : 1;
}

static size_t span_width(const char *text, size_t length)
{
	size_t width = 0;

	for (const char *at = text; at < text + length; at = g_utf8_next_char(at))
		width += text_char_width(g_utf8_get_char(at));
	return width;
}

size_t text_width(const char *text)
{
	return span_width(text, strlen(text));
}

void text_print_wrapped(FILE *out, const char *text, size_t column, size_t indent, size_t width)
{
	bool line_started = false;

	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		size_t length = strcspn(text, " \n");
		size_t word_width = span_width(text, length);

		if (!length || (line_started && column + 1 + word_width > width)) {
			fputc('\n', out);
			column = 0;
			line_started = false;
		}
		if (!length) {
			text++;
			continue;
		}
		size_t gap = line_started ? 1 : (column ? 0 : indent);
		fprintf(out, "%*s%.*s", (int)gap, "", (int)length, text);
		column += gap + word_width;
		line_started = true;
		text += length;
	}
	fputc('\n', out);
}

size_t terminal_width(FILE *stream)
{
	const char *columns = getenv("COLUMNS");
	long wanted = columns ? strtol(columns, NULL, 10) : 0;
	struct winsize size;

	if (wanted > 0)
		return CLAMP(wanted, NARROWEST_TERMINAL, WIDEST_TERMINAL);
	if (!isatty(fileno(stream)))
		return 0;
	if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || !size.ws_col)
		return USUAL_TERMINAL;
	return MAX(size.ws_col, NARROWEST_TERMINAL);
}

size_t terminal_height(FILE *stream)
{
	long wanted = strtol(getenv("LINES") ?: "", NULL, 10);
	struct winsize size;

	if (!isatty(fileno(stream)))
		return 0;
	if (wanted > 0)
		return wanted;
	if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || !size.ws_row)
		return USUAL_HEIGHT;
	return size.ws_row;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

bool terminal_wants_color(FILE *stream)
{
	if (is_set("NO_COLOR"))
		return false;
	if (is_set("FORCE_COLOR"))
		return true;
	return isatty(fileno(stream)) && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

bool terminal_is_utf8(void)
{
	return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}
