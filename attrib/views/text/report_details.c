#include "attrib/views/text/report_details.h"

#include <string.h>

#include "attrib/present/hint.h"
#include "attrib/present/report_lines.h"
#include "attrib/views/text/stack_listing.h"

#define INDENT 3
#define TIME_WIDTH 7
/* A big row's callers or parts outlast the rows that have up to a quarter of its share. */
#define BIG_ROW_SHARE 0.10
#define MIDDLING_ROW_SHARE 0.03
#define OPENING_SHARE 0.25

struct details {
	struct screen *screen;
	struct sheet *sheet;
	const struct report *report;
	size_t count_width;
	struct hint hint;
};

struct details *details_create(struct screen *screen, struct sheet *sheet,
			       const struct report *report)
{
	struct details *details = g_new0(struct details, 1);
	int64_t most = 0;

	for (size_t i = 0; i < report->count; i++)
		most = MAX(most, metrics_operations(&report->rows[i].row->metrics));
	details->screen = screen;
	details->sheet = sheet;
	details->report = report;
	details->count_width = strlen(format_count(most / report->steps).text);
	if (report->steps > 1)
		details->count_width = MAX(details->count_width, strlen("0.25"));
	return details;
}

void details_destroy(struct details *details)
{
	if (!details)
		return;
	hint_clear(&details->hint);
	g_free(details);
}

/* "16.0 ms  10,400 x 1.54 us" */
static void print_figures(const struct details *details, const struct part *part)
{
	struct screen *screen = details->screen;
	size_t end = screen->column + 2 * TIME_WIDTH + details->count_width + 7;
	int64_t count = metrics_operations(&part->metrics);
	int64_t timed = count - part->metrics.untimed - part->metrics.untimed_transfers;

	if (timed > 0)
		screen_put_right(screen, STYLE_PLAIN,
				 format_time(part->metrics.gpu_ns / details->report->steps).text,
				 TIME_WIDTH);
	else
		screen_skip(screen, TIME_WIDTH);
	screen_put_right(screen, STYLE_DIM, format_mean_count(count, details->report->steps).text,
			 details->count_width + 2);
	screen_put(screen, STYLE_DIM, screen_glyph(screen, " ×", " x"));
	if (timed > 0)
		screen_put_right(screen, STYLE_DIM,
				 format_time((part->metrics.gpu_ns + timed / 2) / timed).text,
				 TIME_WIDTH + 1);
	screen_skip_to(screen, MAX(end, screen->column + 1));
}

static void start_further_line(struct screen *screen, size_t column)
{
	screen_end_line(screen);
	screen_skip(screen, INDENT);
	if (screen->rule_column)
		screen_put(screen, STYLE_DIM, screen_glyph(screen, "│", "|"));
	screen_skip_to(screen, column);
}

/* Long names are wrapped, not cut: two of them may differ anywhere. */
static void print_name(struct screen *screen, const struct part *part)
{
	g_autofree char *name = g_strconcat(part->lead, part->name, NULL);
	enum style style = part->site ? STYLE_SITE : part->is_rest ? STYLE_DIM : STYLE_PLAIN;

	if (screen_text_width(name) <= screen_room(screen))
		screen_put(screen, style, name);
	else
		screen_flow(screen, style, screen->column, name);
}

/* After the name if it fits there, else below it. */
static void print_remark(struct screen *screen, const struct part *part, size_t column)
{
	if (part->name && screen_text_width(part->remark->str) + 2 > screen_room(screen))
		start_further_line(screen, MIN(column, screen->width / 2));
	else if (part->name)
		screen_skip(screen, 2);
	screen_flow(screen, STYLE_DIM, column, part->remark->str);
}

/* On a limited sheet, the name of a caller's function does not earn a line of its own. */
static bool has_room_for_remark(const struct details *details, const struct part *part)
{
	const struct metrics *metrics = &part->metrics;

	return !sheet_is_limited(details->sheet) || !part->site || metrics->gpu_ns == 0 ||
	       metrics->untimed + metrics->untimed_transfers > 0 ||
	       screen_text_width(part->remark->str) + 2 <= screen_room(details->screen);
}

static void print_part(const struct details *details, const struct part *part, bool is_last)
{
	struct screen *screen = details->screen;

	screen->rule_column = is_last ? 0 : INDENT;
	screen_skip(screen, INDENT);
	screen_put(screen, STYLE_DIM,
		   is_last ? screen_glyph(screen, "└", "`") : screen_glyph(screen, "├", "|"));
	screen_skip(screen, 1);
	if (metrics_operations(&part->metrics) > 0)
		print_figures(details, part);

	size_t column = screen->column;
	if (part->name)
		print_name(screen, part);
	if (part->remark->len && has_room_for_remark(details, part))
		print_remark(screen, part, column);
	for (guint i = 0; i < part->notes->len; i++) {
		start_further_line(screen, INDENT + 4);
		screen_flow(screen, STYLE_DIM, INDENT + 6, part->notes->pdata[i]);
	}
	screen_end_line(screen);
	screen->rule_column = 0;
}

/* Lines up the fact's parts, or else its words, which `sentences` keeps. */
static void add_fact(struct details *details, const struct fact *fact, GPtrArray *queue,
		     GPtrArray *sentences)
{
	static const struct metrics no_figures;
	g_autofree char *text = fact_text_per_step(fact, details->report->steps);

	g_ptr_array_extend(queue, fact->parts, NULL, NULL);
	if (fact->parts->len == 0) {
		struct part *sentence = parts_add(sentences, &no_figures, NULL);

		g_string_append(sentence->remark, text);
		g_ptr_array_add(queue, sentence);
	}
	hint_add(&details->hint, fact);
}

static void print_parts(const struct details *details, const GPtrArray *parts)
{
	for (guint i = 0; i < parts->len; i++)
		print_part(details, parts->pdata[i], i + 1 == parts->len);
}

static double gpu_share(const struct report *report, const struct row *row)
{
	return (double)row->metrics.gpu_ns / (double)MAX(report->table->total.gpu_ns, 1);
}

/* All that a row keeps when room is short: its callers or its parts inside a library, and its
 * findings. */
static void print_opening(struct details *details, const struct row *row, const GPtrArray *facts,
			  double row_worth)
{
	double share = gpu_share(details->report, row);
	bool outlasts_rows = share >= BIG_ROW_SHARE;
	g_autoptr(GPtrArray) parts = g_ptr_array_new();
	g_autoptr(GPtrArray) sentences = parts_create();

	if (share < MIDDLING_ROW_SHARE)
		return;
	for (guint i = 0; i < facts->len; i++) {
		const struct fact *fact = facts->pdata[i];

		outlasts_rows |= fact->is_finding;
		if (fact->is_finding)
			add_fact(details, fact, parts, sentences);
		else
			g_ptr_array_extend(parts, fact->parts, NULL, NULL);
	}

	double own_worth = outlasts_rows ? worth(WORTH_ROW, OPENING_SHARE * share)
					 : worth(WORTH_OPENING, share);
	sheet_instead(details->sheet, MIN(row_worth, own_worth));
	print_parts(details, parts);
}

/* A row with no GPU work may have no figure but that of the first line under it. */
static void print_first_line(const struct details *details, const struct row *row,
			     const struct part *first, double row_worth)
{
	sheet_instead(details->sheet,
		      MIN(row_worth, worth(WORTH_OPENING, report_row_share(details->report, row))));
	print_part(details, first, true);
}

void details_print(struct details *details, const struct report_row *row, double row_worth)
{
	const struct report *report = details->report;

	if (report->options.is_brief)
		return;

	AUTO(report_lines) *lines = report_lines_create(report, row);
	g_autoptr(GPtrArray) sentences = parts_create();
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	g_ptr_array_extend(queue, lines->parts, NULL, NULL);
	for (guint i = 0; i < lines->facts->len; i++)
		add_fact(details, lines->facts->pdata[i], queue, sentences);
	sheet_piece(details->sheet,
		    MIN(row_worth, worth(WORTH_DETAIL, gpu_share(report, row->row))));
	print_parts(details, queue);
	if (sheet_is_limited(details->sheet) && queue->len) {
		if (metrics_operations(&row->row->metrics) > 0)
			print_opening(details, row->row, lines->facts, row_worth);
		else
			print_first_line(details, row->row, queue->pdata[0], row_worth);
	}
	if (report_is_by(report, BY_STACK))
		stack_listing_print(details->screen, report->model, row->row->entries->pdata[0],
				    report->options.is_whole);
}

void details_print_offer(const struct details *details)
{
	struct screen *screen = details->screen;

	if (!details->hint.command)
		return;
	sheet_piece(details->sheet, worth(WORTH_DETAIL, BIG_ROW_SHARE));
	screen_end_line(screen);
	screen_flow(screen, STYLE_PLAIN, 0, details->hint.text);
	screen_end_line(screen);
	screen_skip(screen, 2);
	screen_put(screen, STYLE_BOLD, details->hint.command);
	screen_end_line(screen);
}
