#include "attrib/util/progress.h"

#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

#include "attrib/util/text.h"

enum {
	QUIET_START_US = 400000,
	REDRAW_US = 100000,
};

static struct {
	bool muted;
	bool drawn;
	int64_t next_draw_us; /* 0 while no work is under way */
} progress;

static bool owns_terminal(void)
{
	return tcgetpgrp(STDERR_FILENO) == getpgrp() && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

static void draw(const char *step, uint64_t done, uint64_t total)
{
	g_autoptr(GString) line = g_string_new("attrib: ");

	text_append_visible(line, step);
	if (total)
		g_string_append_printf(line, " %.0f%%",
				       100.0 * (double)MIN(done, total) / (double)total);
	/* A line that wrapped could not be erased. */
	while (text_width(line->str) >= terminal_width(stderr) && line->len)
		g_string_truncate(line, g_utf8_prev_char(line->str + line->len) - line->str);
	fprintf(stderr, "\r%s\033[K", line->str);
	progress.drawn = true;
}

void progress_show(const char *step, uint64_t done, uint64_t total)
{
	int64_t now_us = g_get_monotonic_time();

	if (!progress.next_draw_us)
		progress.next_draw_us = now_us + QUIET_START_US;
	if (progress.muted || now_us < progress.next_draw_us)
		return;
	progress.next_draw_us = now_us + REDRAW_US;
	if (owns_terminal())
		draw(step, done, total);
}

void progress_clear(void)
{
	if (progress.drawn)
		fputs("\r\033[K", stderr);
	progress.drawn = false;
	progress.next_draw_us = 0;
}

void progress_set_muted(bool muted)
{
	progress_clear();
	progress.muted = muted;
}
