#include "attrib/present/fault_candidates.h"
#include "attrib/present/phrases.h"
#include "attrib/util/number_format.h"
#include "attrib/util/order.h"
#include "attrib/views/report.h"
#include "attrib/views/text/grid.h"
#include "attrib/views/text/memory_text.h"
#include "attrib/views/text/report_details.h"
#include "attrib/views/text/run_text.h"
#include "attrib/views/text/steps_text.h"

#define WAIT_TITLE "host wait"
#define BAR_WIDTH 10
#define MAX_CANDIDATES 12
#define SMALL_ROW_SHARE 0.01

/* Adds a row's cells, or with no row the columns, so that one function describes both. */
struct layout {
	struct grid *grid;
	const struct screen *screen;
	const struct report *report;
	const struct row *row;
};

static void add(const struct layout *layout, enum column_kind kind, const char *title,
		enum style style, const char *text)
{
	if (layout->row)
		grid_add_cell(layout->grid, style, text);
	else
		grid_add_column(layout->grid, kind, title);
}

static void add_time(const struct layout *layout, enum column_kind kind, const char *title,
		     enum style style, int64_t ns)
{
	add(layout, kind, title, style, ns ? format_time(ns / layout->report->steps).text : "");
}

static void add_count(const struct layout *layout, enum column_kind kind, const char *title,
		      int64_t count)
{
	add(layout, kind, title, STYLE_PLAIN,
	    count ? format_mean_count(count, layout->report->steps).text : "");
}

static void add_gpu_time(const struct layout *layout, const struct metrics *metrics)
{
	int64_t whole = layout->report->table->total.gpu_ns;
	enum style heat = heat_style(metrics->gpu_ns, whole);
	g_autofree char *bar = screen_bar(layout->screen, metrics->gpu_ns, whole, BAR_WIDTH);

	add(layout, GRID_NUMBER, layout->report->steps > 1 ? "per step" : "GPU time",
	    metrics->gpu_ns ? STYLE_BOLD : STYLE_DIM,
	    metrics->gpu_ns ? format_time(metrics->gpu_ns / layout->report->steps).text : "-");
	add(layout, GRID_NUMBER, "share", heat,
	    metrics->gpu_ns ? format_share(metrics->gpu_ns, whole).text : "");
	add(layout, GRID_EXTRA_BAR, "", heat, bar);
}

static bool compares_kernels(const struct report *report)
{
	return report_is_by(report, BY_KERNEL) || report_is_by(report, BY_OPERATION);
}

static bool shows_passes(const struct report *report)
{
	return metrics_are_of_training(&report->table->total) && !report_is_by(report, BY_PASS) &&
	       !compares_kernels(report);
}

/* For an order whose column add_numbers does not always add. */
static void add_sort_column(const struct layout *layout, const struct row *row)
{
	enum sort_order order = layout->report->options.order;
	const struct metric *metric = sort_order_metric(order);

	if (!metric || order == SORT_GPU || order == SORT_LAUNCHES || order == SORT_COPIES ||
	    order == SORT_WAIT || order == SORT_HOST || order == SORT_IDLE ||
	    (metric->is_for_training && shows_passes(layout->report)))
		return;

	int64_t value = metric_value(metric, &row->metrics);
	if (metric->rule == METRIC_SUM)
		value /= layout->report->steps;
	add(layout, GRID_NUMBER, metric->title, STYLE_PLAIN,
	    value ? metric_format(metric, value).text : "");
}

/* The column that the rows are sorted by is always shown. */
static enum column_kind unless_sorted(const struct layout *layout, enum sort_order order,
				      enum column_kind kind)
{
	return layout->report->options.order == order ? GRID_NUMBER : kind;
}

static void add_numbers(const struct layout *layout, const struct row *row)
{
	const struct report *report = layout->report;
	const struct metrics *metrics = &row->metrics;
	const struct metrics *total = &report->table->total;
	enum column_kind counts = compares_kernels(report) ? GRID_NUMBER : GRID_SPARE_NUMBER;
	enum column_kind aside = compares_kernels(report) ? GRID_EXTRA_NUMBER : GRID_NUMBER;

	add_gpu_time(layout, metrics);
	if (shows_passes(report)) {
		add_time(layout, GRID_NUMBER, "forward", STYLE_PLAIN, metrics->forward_ns);
		add_time(layout, GRID_NUMBER, "backward", STYLE_PLAIN, metrics->backward_ns);
		counts = GRID_EXTRA_NUMBER;
		aside = GRID_SPARE_NUMBER;
	}
	add_count(layout, unless_sorted(layout, SORT_LAUNCHES, counts), "kernels",
		  metrics->launches);
	add_count(layout,
		  unless_sorted(layout, SORT_COPIES,
				report_is_by(report, BY_KERNEL) ? GRID_EXTRA_NUMBER : counts),
		  "copies", metrics->copies);
	if (compares_kernels(report) && report->options.order != SORT_MEAN)
		add(layout, GRID_NUMBER, "mean", STYLE_PLAIN,
		    row->kernel_stats.sum_ns ? format_time(stats_mean_ns(&row->kernel_stats)).text
					     : "");
	add_sort_column(layout, row);
	if (report->options.order == SORT_IDLE || report->options.order == SORT_ALLOC)
		aside = GRID_SPARE_NUMBER;
	add_time(layout, unless_sorted(layout, SORT_WAIT, aside), WAIT_TITLE,
		 heat_style(metrics->wait_ns, MAX(total->host_ns, total->gpu_ns)),
		 metrics->wait_ns);
	add_time(layout, unless_sorted(layout, SORT_HOST, GRID_EXTRA_NUMBER), "host time",
		 STYLE_PLAIN, metrics->host_ns);
	add_time(layout, unless_sorted(layout, SORT_IDLE, GRID_EXTRA_NUMBER), "GPU idle",
		 STYLE_PLAIN, metrics->idle_ns);
	if (report->table->has_ranges) {
		add_count(layout, GRID_NUMBER, "count", row->range_count);
		add_time(layout, GRID_NUMBER, "elapsed", STYLE_PLAIN, row->range_ns);
	}
}

static void add_site_names(const struct layout *layout, enum group_key key, const struct site *site,
			   enum site_doubt doubt)
{
	const struct report *report = layout->report;
	g_autofree char *label = site ? phrase_site(site, doubt_is_approximate(doubt)) : NULL;
	g_autofree char *call = site ? phrase_call(site) : NULL;

	add(layout, GRID_NAME, key == BY_CALLER ? "caller" : "site", STYLE_SITE, label);
	if (report_is_by(report, BY_CALL) || (key == BY_CALLER && report_is_by(report, BY_SITE)))
		return;
	add(layout, GRID_NAME, "call", STYLE_PLAIN, call);
}

static void add_names(const struct layout *layout)
{
	const struct key_list *keys = &layout->report->options.keys;

	for (size_t i = 0; i < keys->count; i++) {
		enum group_key key = keys->keys[i];
		const struct key_value *value = layout->row ? layout->row->values[i] : NULL;

		if (key == BY_STACK && layout->report->options.keys.count > 1 &&
		    report_is_by(layout->report, BY_SITE))
			continue;
		if (key == BY_CALLER)
			add_site_names(layout, key, value ? value->site : NULL,
				       value ? value->site->doubt : DOUBT_NONE);
		else if (key == BY_SITE || key == BY_STACK)
			add_site_names(layout, key, value ? value->site : NULL,
				       value ? layout->row->doubt : DOUBT_NONE);
		else
			add(layout, GRID_NAME, group_key_names[key],
			    value && value->is_none ? STYLE_DIM : STYLE_PLAIN,
			    value ? value->label : NULL);
	}
}

static void print_omitted(struct screen *screen, const struct report *report,
			  const struct metrics *omitted, int64_t count)
{
	bool is_summary = report_is_summary(report);

	if (count == 0 || (is_summary && metrics_operations(omitted) == 0))
		return;
	print_omitted_rows(screen, omitted->gpu_ns, report->table->total.gpu_ns, report->steps,
			   count, is_summary ? "see `attrib report --full`" : "--all shows them");
}

static void print_folding_hint(struct screen *screen, const struct report *report)
{
	const char *hint = report_folding_hint(report);

	if (!hint)
		return;
	screen_flow(screen, STYLE_DIM, 0, hint);
	screen_end_line(screen);
}

/* Of equal rows, the later goes first. */
static double worth_of_row(const struct layout *layout, size_t index)
{
	const struct report *report = layout->report;
	const struct row *row = report->rows[index].row;
	/* A tiny copy that waits long says nothing without that column. */
	bool hides_wait = !report_is_summary(report) && metrics_operations(&row->metrics) > 0 &&
			  row->metrics.wait_ns && !grid_shows(layout->grid, WAIT_TITLE);
	double share = hides_wait ? (double)row->metrics.gpu_ns /
					    (double)MAX(report->table->total.gpu_ns, 1)
				  : report_row_share(report, row);

	if (index == 0)
		return WORTH_ALWAYS;

	enum worth_class class = share < SMALL_ROW_SHARE ? WORTH_SMALL_ROW : WORTH_ROW;
	/* A tail of trifles, which the summary never has, says less than the big rows' kernels. */
	if (class == WORTH_SMALL_ROW && index >= summary_options.top && !report_is_summary(report))
		class = WORTH_DETAIL;
	return worth(class, share) - 1e-12 * (double)index;
}

static int compare_worths(const void *a, const void *b, void *layout)
{
	double left = worth_of_row(layout, *(const size_t *)a);
	double right = worth_of_row(layout, *(const size_t *)b);

	return RISING(left, right);
}

/* The last line has a form for each row that the sheet may leave out, so that rows still add up. */
static void print_last_line(struct screen *screen, struct sheet *sheet, const struct layout *layout)
{
	const struct report *report = layout->report;
	size_t forms = sheet_is_limited(sheet) ? report->count : 1;
	g_autofree size_t *order = g_new(size_t, forms);
	struct metrics omitted = report->omitted;

	for (size_t i = 0; i < forms; i++)
		order[i] = i;
	qsort_r(order, forms, sizeof(*order), compare_worths, (void *)layout);
	for (size_t i = 0; i < forms; i++) {
		(i ? sheet_instead : sheet_piece)(sheet, worth_of_row(layout, order[i]));
		print_omitted(screen, report, &omitted, (int64_t)(report->omitted_count + i));
		metrics_add(&omitted, &report->rows[order[i]].row->metrics);
	}
}

static void print_table(struct screen *screen, struct sheet *sheet, const struct report *report)
{
	static const struct row no_row;
	AUTO(grid) *grid = grid_create(screen);
	AUTO(details) *details = details_create(screen, sheet, report);
	struct layout layout = {grid, screen, report, NULL};

	add_numbers(&layout, &no_row);
	add_names(&layout);
	for (size_t i = 0; i < report->count; i++) {
		layout.row = report->rows[i].row;
		add_numbers(&layout, layout.row);
		add_names(&layout);
	}
	screen_end_line(screen);
	grid_print_header(grid);
	for (size_t i = 0; i < report->count; i++) {
		sheet_piece(sheet, worth_of_row(&layout, i));
		grid_print_row(grid, i);
		details_print(details, &report->rows[i], worth_of_row(&layout, i));
	}
	print_last_line(screen, sheet, &layout);
	print_folding_hint(screen, report);
	details_print_offer(details);
	sheet_piece(sheet, WORTH_ALWAYS);
}

static void print_heading(struct screen *screen, const char *text)
{
	screen_end_line(screen);
	screen_flow(screen, STYLE_BOLD, 0, text);
	screen_end_line(screen);
}

/* A hang is usually the first of them and a fault one of the last, so the middle is left out. */
static void print_candidates(struct screen *screen, const struct report *report)
{
	AUTO(table) *table = fault_candidates(model_whole(report->model));
	AUTO(grid) *grid = grid_create(screen);
	size_t shown = report->options.is_whole ? table->count : MIN(table->count, MAX_CANDIDATES);

	if (shown == 0)
		return;
	grid_add_column(grid, GRID_NUMBER, " untimed");
	grid_add_column(grid, GRID_NAME, "site");
	grid_add_column(grid, GRID_NAME, "kernel");
	for (size_t i = 0; i < shown; i++) {
		const struct row *row = table->rows[i < shown / 2 ? i : table->count - shown + i];

		grid_add_cell(grid, STYLE_PLAIN, format_count(row->metrics.untimed).text);
		grid_add_cell(grid, STYLE_SITE, row->values[0]->label);
		grid_add_cell(grid, STYLE_PLAIN, row->values[1]->label);
	}
	print_heading(screen, FAULT_CANDIDATES_HEADING);
	grid_print_header(grid);
	for (size_t i = 0; i < shown; i++) {
		if (i == shown / 2 && shown < table->count) {
			screen_skip(screen, 10);
			screen_flowf(screen, STYLE_DIM, 10,
				     "%zu more; `attrib report --all` shows them",
				     table->count - shown);
			screen_end_line(screen);
		}
		grid_print_row(grid, i);
	}
}

static void print_way_to_the_rest(struct screen *screen, struct sheet *sheet)
{
	sheet_piece_if_cut(sheet);
	screen_end_line(screen);
	screen_flow(screen, STYLE_DIM, 0,
		    "Cut to one screen. For the rest, add --full, or run `attrib browse`.");
	screen_end_line(screen);
}

void report_print_text(const struct report *report, FILE *out)
{
	AUTO(screen) *screen = screen_create(out);
	AUTO(sheet) *sheet = sheet_create(screen, report->options.max_lines);
	const struct outlook *outlook = report->outlook;
	bool leads_with_loop = outlook && outlook->steady == report->model;

	if (leads_with_loop)
		print_loop_title(screen, outlook);
	else
		print_title(screen, report->model, false);
	if (report->count > 0)
		print_table(screen, sheet, report);
	if (leads_with_loop)
		print_step_facts(screen, sheet, outlook, report_is_summary(report));
	if (outlook && report_is_by_site_alone(&report->options) && !report->options.is_brief)
		print_advice(screen, sheet, outlook, report_is_summary(report));
	print_warnings(screen, model_whole(report->model));
	print_candidates(screen, report);
	print_memory_failure(screen, model_whole(report->model));
	if (sheet_is_limited(sheet) && !report_is_summary(report))
		print_way_to_the_rest(screen, sheet);
}
