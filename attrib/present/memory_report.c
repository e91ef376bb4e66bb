#include "attrib/present/memory_report.h"

#include "attrib/analysis/memory/highest.h"
#include "attrib/analysis/warnings.h"
#include "attrib/present/memory_words.h"

#define MAX_POOL_NOTES 3
#define MAX_GROWTH_FINDINGS 3
#define NOTABLE_BYTES (1 << 20)

static const char *const account_part_labels[PART_COUNT] = {
	[PART_PROGRAM] = "the program's lines",
	[PART_LIBRARIES] = "libraries' own workspaces",
	[PART_SLACK] = "slack: reserved by pools, and unused",
	[PART_CONTEXT] = "the empty context, and any other processes",
	[PART_REST] = "the rest: code, and the driver's own",
};

bool memory_request_parse_time(struct memory_request *request, const char *text, struct error *err)
{
	static const char *const names[] = {
		[AT_PEAK] = "peak", [AT_END] = "end", [AT_FAILURE] = "oom"};
	struct time_window window;

	for (request->at = 0; request->at < AT_INSTANT; request->at++)
		if (g_ascii_strcasecmp(text, names[request->at]) == 0)
			return true;
	if (*text == '-' || !filter_window(&(struct model_filter){.from = text},
					   (struct time_window){0}, &window, err))
		return error_set(err,
				 "--at takes peak, end, oom, or a time since the run began such as "
				 "1.5s; not '%s'",
				 text);
	request->instant_ns = window.from_ns;
	return true;
}

static void add_line(GArray *lines, const char *label, int64_t bytes, bool is_detail)
{
	if (bytes)
		g_array_append_vals(lines, &(struct account_line){label, bytes, is_detail}, 1);
}

GArray *memory_account_lines(const struct memory_table *table)
{
	GArray *lines = g_array_new(false, false, sizeof(struct account_line));

	for (int part = 0; part < PART_COUNT; part++) {
		const char *label =
			part == PART_REST && table->was_paused
				? "the rest: code, the driver's own, and blocks made in a pause"
				: account_part_labels[part];

		add_line(lines, label, table->account.parts[part], false);
		for (int kind = 0;
		     part == PART_PROGRAM && memory_table_has_model(table) && kind < KIND_COUNT;
		     kind++)
			add_line(lines, block_kind_names[kind], table->kind_bytes[kind], true);
	}
	if (lines->len == 1 && table->account.parts[PART_PROGRAM])
		g_array_set_size(lines, 0);
	return lines;
}

static struct memory_state *find_state(const struct memory_book *book, uint32_t space,
				       const struct memory_request *request, struct error *err)
{
	switch (request->at) {
	case AT_PEAK:
		return memory_state_at_peak(book->profile, space, memory_window(book->model), err);
	case AT_END:
		return memory_state_of(book->profile, space, MOMENT_END);
	case AT_FAILURE:
		return memory_state_of(book->profile, space, MOMENT_FAILURE);
	default:
		return memory_state_at(book->profile, space,
				       model_totals(book->model)->origin_ns + request->instant_ns,
				       err);
	}
}

static char *describe_moment(const struct memory_report *report)
{
	const struct memory_table *table = report->table;
	int64_t since_ns = MAX(table->time_ns - model_totals(report->book->model)->origin_ns, 0);
	struct number_text held = format_bytes(table->account.parts[PART_PROGRAM]);
	struct number_text when = format_time(since_ns), peak = format_bytes(report->peak_bytes);

	if (!table->space)
		return g_strdup("none was held");
	if (report->request.at == AT_PEAK)
		return g_strdup_printf("%s held at the peak, %s into the run", held.text,
				       when.text);
	if (report->request.at == AT_FAILURE)
		return g_strdup_printf("%s held at the failure, %s into the run", held.text,
				       when.text);
	return g_strdup_printf("%s held at %s; the peak is %s", held.text,
			       table->time_ns >= report->space->end_ns ? "the end" : when.text,
			       peak.text);
}

static void note_rows(struct memory_report *report)
{
	const struct memory_table *table = report->table;
	g_autoptr(GHashTable) pools = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < table->rows->len; i++) {
		const struct memory_row *row = table->rows->pdata[i];

		if (row->pool && g_hash_table_size(pools) < MAX_POOL_NOTES &&
		    g_hash_table_add(pools, (void *)row->pool))
			g_ptr_array_add(report->notes, memory_describe_pool(row));
		if (row->is_small)
			g_ptr_array_add(report->notes, g_strdup(SMALL_TENSORS_CURE));
	}
}

static void note_losses(struct memory_report *report)
{
	const struct profile_process *process =
		profile_process(report->book->profile, report->space->process);
	int64_t unrecorded = memory_count_unrecorded(report->book->profile);

	if (unrecorded)
		g_ptr_array_add(
			report->notes,
			g_strdup_printf("Memory was not recorded for %s, whose peak may be higher.",
					format_counted(unrecorded, "process", "processes").text));
	if (profile_run(report->book->profile, process->run)->flags & RUN_BLIND)
		g_ptr_array_add(
			report->notes,
			g_strdup(
				"For a time outside the recording, CUDA's calls were not seen: a "
				"block freed then still counts as held, and one made then is in no "
				"row."));
	if (process->unknown_frees)
		g_ptr_array_add(
			report->notes,
			g_strdup_printf(
				"%s of unknown blocks: attrib did not see them made, so "
				"the totals lacked them.",
				format_counted(process->unknown_frees, "free", "frees").text));
	if (process->missed_frees)
		g_ptr_array_add(
			report->notes,
			g_strdup_printf(
				"%s lost: each block counts as held until its address "
				"was used again.",
				format_counted(process->missed_frees, "free was", "frees were")
					.text));
}

static void note_other_spaces(struct memory_report *report)
{
	static const enum memory_kind kinds[] = {MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_PINNED};
	const struct memory_book *book = report->book;
	int64_t alike = 0, lowest_bytes = 0;

	for (guint i = 0; i < book->spaces->len; i++) {
		const struct profile_memory_space *space = profile_memory_space(
			book->profile, g_array_index(book->spaces, uint32_t, i));

		alike += space->memory == report->space->memory;
		lowest_bytes =
			space->memory == report->space->memory ? space->peak_bytes : lowest_bytes;
	}
	if (alike > 1)
		g_ptr_array_add(
			report->notes,
			g_strdup_printf("Each process has its own peak on each GPU. The lowest of "
					"%s%s is %s; --process and --device choose one.",
					format_count(alike).text,
					memory_is_unfiltered(book->model) ? ""
									  : ", over the whole run,",
					format_bytes(lowest_bytes).text));
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		const struct profile_memory_space *space =
			profile_memory_space(book->profile, memory_book_space(book, kinds[i]));

		if (space->peak_bytes >= NOTABLE_BYTES && kinds[i] != report->space->memory)
			g_ptr_array_add(
				report->notes,
				g_strdup_printf(
					"Its %s peaks at %s; see `attrib memory --space %s`.",
					memory_kind_phrase(kinds[i]),
					format_bytes(space->peak_bytes).text,
					memory_kind_name(kinds[i])));
	}
}

static void forget_moment(struct memory_report *report)
{
	g_clear_pointer(&report->table, memory_table_destroy);
	g_clear_pointer(&report->headline, g_free);
	g_clear_pointer(&report->account, g_array_unref);
	g_clear_pointer(&report->notes, g_ptr_array_unref);
}

static bool show_moment(struct memory_report *report, uint32_t space,
			const struct memory_request *request, struct error *err)
{
	AUTO(memory_state) *state = find_state(report->book, space, request, err);

	if (!state)
		return false;
	forget_moment(report);
	report->request = *request;
	report->table = memory_table_create(report->book, state, request->key);
	if (request->at == AT_PEAK)
		report->peak_bytes = report->table->account.parts[PART_PROGRAM];
	report->headline = describe_moment(report);
	report->account = memory_account_lines(report->table);
	report->notes = g_ptr_array_new_with_free_func(g_free);
	note_rows(report);
	note_losses(report);
	note_other_spaces(report);
	return true;
}

bool memory_report_move(struct memory_report *report, const struct memory_request *request,
			struct error *err)
{
	return show_moment(report, report->table->space, request, err);
}

struct memory_report *memory_report_create(const struct model *model,
					   const struct memory_request *request, struct error *err)
{
	AUTO(memory_report) *report = g_new0(struct memory_report, 1);
	struct memory_book *book = report->book = memory_book_create(model);
	bool is_at_failure = request->at == AT_FAILURE;
	const struct profile_memory_failure *wanted = memory_book_failure(book, request->memory);

	if (!memory_is_recorded(book->profile)) {
		error_set(
			err,
			"the profile does not say who held memory. It is from an older attrib or "
			"from `run --no-memory`, or the program did not use CUDA; record it again");
		return NULL;
	}
	if (is_at_failure && !wanted) {
		error_set(err, "no allocation%s%s failed; leave --at out to see the peak",
			  request->memory ? " of " : "",
			  request->memory ? memory_kind_phrase(request->memory) : "");
		return NULL;
	}
	report->failure = memory_failure_create(
		book, is_at_failure ? wanted : memory_book_lasting_failure(book));

	uint32_t space = is_at_failure ? report->failure->table->space
				       : memory_book_space(book, request->memory);
	struct memory_request peak = {.at = AT_PEAK, .key = request->key};
	if (request->at == AT_PEAK && !memory_find_highest(book, request->memory, &space, err))
		return NULL;
	report->space = profile_memory_space(book->profile, space);
	report->place = space ? memory_describe_space(book, space)
			      : g_strdup(memory_kind_phrase(request->memory));
	if (!show_moment(report, space, &peak, err) ||
	    (request->at != AT_PEAK && !show_moment(report, space, request, err)))
		return NULL;
	report->warnings = warnings_collect_of_recording(model);
	report->growth = growth_find(book, space, err);
	return report->growth ? g_steal_pointer(&report) : NULL;
}

void memory_report_destroy(struct memory_report *report)
{
	if (!report)
		return;
	forget_moment(report);
	memory_failure_destroy(report->failure);
	memory_book_destroy(report->book);
	g_clear_pointer(&report->growth, g_array_unref);
	g_clear_pointer(&report->warnings, g_ptr_array_unref);
	g_free(report->place);
	g_free(report);
}

GPtrArray *memory_report_findings(const struct memory_report *report)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

	if (report->failure) {
		g_autofree char *request = memory_describe_request(report->book, report->failure);
		g_autofree char *cause = memory_describe_cause(report->book, report->failure);

		g_ptr_array_add(texts, g_strjoin(" ", request, cause, NULL));
	}
	for (guint i = 0; i < MIN(report->growth->len, MAX_GROWTH_FINDINGS); i++)
		g_ptr_array_add(texts, memory_describe_growth(
					       &g_array_index(report->growth, struct growth, i)));
	return texts;
}
