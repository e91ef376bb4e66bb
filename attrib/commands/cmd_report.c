#include "attrib/commands/reading.h"
#include "attrib/model/module_tree.h"
#include "attrib/util/text.h"
#include "attrib/views/causes.h"
#include "attrib/views/report.h"

#define DEFAULT_ROWS 20
#define DEFAULT_STACKS 5
#define DEFAULT_SERIES_ROWS 100
#define PROMPT_LINES 2 /* the command above the report, and the next one below */
#define FEWEST_LINES 22
#define MOST_LINES 40

enum report_format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
};

struct settings {
	const char *by;
	const char *sort;
	struct option_count top;
	int format;
	bool all;
	bool full;
	bool brief;
	bool stats;
	bool tree;
	bool summary;
	bool whole;
	struct naming_options naming;
	struct reading_options reading;
};

extern const struct command report_command;

static bool parse_order(const char *name, enum sort_order *order, struct error *err)
{
	for (*order = 0; *order < SORT_COUNT; ++*order) {
		if (g_ascii_strcasecmp(name, sort_order_names[*order]) == 0)
			return true;
	}

	g_autofree char *known = g_strjoinv(", ", (char **)sort_order_names);
	return error_set(err, "cannot sort by '%s'; the orders are %s", name, known);
}

static bool has_key(const struct report_options *options, enum group_key key)
{
	return key_list_find(&options->keys, key) >= 0;
}

static void choose_rows(const struct settings *settings, struct report_options *options)
{
	bool is_series = key_list_needs_phases(&options->keys);

	options->keep_sequence = is_series && !settings->sort;
	if (settings->top.given) {
		options->top = settings->top.value;
	} else if (settings->format == FORMAT_TEXT && !settings->all) {
		options->selection = has_key(options, BY_STACK) ? SELECT_TOP : SELECT_NOTABLE;
		options->top = DEFAULT_ROWS;
		if (has_key(options, BY_STACK))
			options->top = DEFAULT_STACKS;
		else if (is_series || has_key(options, BY_GRID))
			options->top = DEFAULT_SERIES_ROWS;
	}
}

/* --tree and --summary have layouts of their own. */
static bool check_layout(const struct settings *settings, struct error *err)
{
	const char *other = settings->by                          ? "--by"
			    : settings->sort                      ? "--sort"
			    : settings->top.given                 ? "--top"
			    : settings->stats                     ? "--stats"
			    : settings->brief                     ? "--brief"
			    : settings->full                      ? "--full"
			    : settings->format != FORMAT_TEXT     ? "--format csv or json"
			    : settings->summary && settings->all  ? "--all"
			    : settings->summary && settings->tree ? "--summary"
								  : NULL;

	if (other && (settings->tree || settings->summary))
		return error_set(err, "%s does not go with %s; leave one out",
				 settings->tree ? "--tree" : "--summary", other);
	return true;
}

/* Rows by cause divide idle time, not events, so they combine with no other key. */
static bool is_by_cause(const struct settings *settings)
{
	return settings->by && g_ascii_strcasecmp(settings->by, CAUSE_KEY) == 0;
}

/* Whoever filters by time or by work, or asks for every row, is after more than the main loop. */
static void choose_period(const struct settings *settings, struct report_options *options)
{
	const struct model_filter *filter = &settings->reading.filter;
	bool is_text = settings->format == FORMAT_TEXT;
	bool is_plain = report_is_by_site_alone(options) && !settings->all && !settings->stats &&
			!filter_selects_work(filter) && !filter->ranges && !filter->from &&
			!filter->to;

	options->leads_with_loop = is_text && !settings->whole &&
				   (is_plain || filter->is_steady || filter->steps) &&
				   !filter->splits_stages;
	/* A phase comes once, and not in each step. */
	options->is_per_step = is_text && !has_key(options, BY_PHASE) && !has_key(options, BY_SIZE);
	options->wants_outlook = options->leads_with_loop || settings->format == FORMAT_JSON ||
				 (is_text && report_is_by_site_alone(options) && !settings->brief);
}

/* Whoever chooses the rows, or what is under them, gets all that was asked for. So does a pipe. */
static size_t lines_of_one_screen(const struct settings *settings)
{
	size_t height = terminal_height(stdout);

	if (!height || settings->format != FORMAT_TEXT || settings->by || settings->sort ||
	    settings->top.given || settings->all || settings->full || settings->brief ||
	    settings->stats || settings->reading.filter.split_at ||
	    filter_selects_work(&settings->reading.filter))
		return 0;
	return CLAMP(height, FEWEST_LINES + PROMPT_LINES, MOST_LINES + PROMPT_LINES) - PROMPT_LINES;
}

static bool read_settings(struct settings *settings, struct report_options *options,
			  struct error *err)
{
	if (!check_layout(settings, err))
		return false;
	if (settings->whole && settings->reading.filter.is_steady)
		return error_set(err, "give --whole or --steady, not both");
	if (is_by_cause(settings))
		return !(settings->sort || settings->stats) ||
		       error_set(err, "%s does not go with --by cause; leave one out",
				 settings->sort ? "--sort" : "--stats");
	if (settings->summary) {
		*options = summary_options;
		choose_period(settings, options);
		return true;
	}
	*options = (struct report_options){
		.wants_medians = settings->stats || settings->format != FORMAT_TEXT,
		.is_brief = settings->brief,
		.has_stats = settings->stats,
		.is_whole = settings->all,
		.max_lines = lines_of_one_screen(settings),
	};
	if (!reading_parse_keys(&settings->reading, settings->by, &options->keys, err))
		return false;
	if (settings->sort && !parse_order(settings->sort, &options->order, err))
		return false;
	choose_rows(settings, options);
	choose_period(settings, options);
	return true;
}

static void note_if_sizeless(const struct model *model)
{
	AUTO(table) *sizes = table_create(model, KEY_LIST(BY_SIZE));
	bool has_phases = false;

	for (size_t i = 0; i < sizes->count; i++) {
		if (sizes->rows[i]->values[0]->number > 0)
			return;
		has_phases |= !sizes->rows[i]->values[0]->is_none;
	}
	fflush(stdout);
	if (has_phases)
		command_note("warning: %s allocates and copies nothing, so its phases have no "
			     "size; name a line that does, or use --by phase",
			     model_filter(model)->split_at);
}

/* An order, a number of rows or their statistics need a table. */
static bool asks_for_module_tree(const struct settings *settings,
				 const struct report_options *options)
{
	return options->keys.count == 1 && options->keys.keys[0] == BY_MODULE &&
	       settings->format == FORMAT_TEXT && !settings->sort && !settings->top.given &&
	       !settings->stats;
}

static int report_causes(const struct settings *settings, const struct reading *reading)
{
	size_t top = settings->top.given                                 ? settings->top.value
		     : settings->format == FORMAT_TEXT && !settings->all ? DEFAULT_ROWS
									 : 0;
	struct error err;
	AUTO(causes) *causes = causes_of_model(reading->model, &err);

	if (!causes)
		return command_fail(&err);
	if (settings->format == FORMAT_TEXT) {
		causes_print_text(reading->model, causes, top, stdout);
	} else if (settings->format == FORMAT_CSV) {
		causes_print_csv(causes, top, stdout);
		reading_note_warnings(reading);
	} else {
		AUTO(outlook) *outlook = outlook_create(reading->model, &err);

		if (!outlook)
			return command_fail(&err);
		causes_print_json(outlook, causes, top, stdout);
	}
	return STATUS_OK;
}

static int report_main(void *pointer, int operand_count, char **operands)
{
	struct settings *settings = pointer;
	struct report_options options = {0};
	struct error err;

	if (!read_settings(settings, &options, &err) ||
	    !reading_set_naming(&settings->reading, &settings->naming,
				settings->format == FORMAT_TEXT, &err))
		return command_misused(&report_command, "%s", err.message);

	AUTO(reading) *reading = NULL;
	int status = reading_open(&report_command, &settings->reading, operand_count, operands,
				  &reading);
	if (status != STATUS_OK)
		return status;
	if (is_by_cause(settings))
		return report_causes(settings, reading);
	if (settings->tree) {
		report_print_tree(reading->model, settings->all, stdout);
		return STATUS_OK;
	}
	if (asks_for_module_tree(settings, &options) && model_has_modules(reading->model)) {
		report_print_modules(reading->model, settings->all, stdout);
		return STATUS_OK;
	}

	AUTO(report) *report = report_create(reading->model, &options, &err);
	if (!report)
		return command_fail(&err);
	if (settings->format == FORMAT_TEXT) {
		report_print_text(report, stdout);
	} else if (settings->format == FORMAT_JSON) {
		report_print_json(report, stdout);
	} else {
		report_print_csv(report, stdout);
		reading_note_warnings(reading);
	}
	if (has_key(&options, BY_SIZE))
		note_if_sizeless(reading->model);
	return STATUS_OK;
}

#define KEY_NAME(id, name, ...) name,
static const char *const report_key_names[] = {KEY_TABLE(KEY_NAME) CAUSE_KEY, NULL};

static const struct option_spec options[] = {
	{"by", 'b', OPTION_TEXT, offsetof(struct settings, by), "KEY[,KEY...]",
	 "what a row is: " HELP_CHOICES, report_key_names},
	{"sort", 's', OPTION_TEXT, offsetof(struct settings, sort), "ORDER", HELP_CHOICES,
	 sort_order_names},
	{"top", 'n', OPTION_COUNT, offsetof(struct settings, top), "N",
	 "only the first N rows; 0 for all", NULL},
	{"full", 0, OPTION_FLAG, offsetof(struct settings, full), NULL,
	 "do not cut the report to fit the terminal's screen", NULL},
	{"all", 'a', OPTION_FLAG, offsetof(struct settings, all), NULL,
	 "every row, kernel, caller and frame, with none summed up", NULL},
	{"stats", 0, OPTION_FLAG, offsetof(struct settings, stats), NULL,
	 "each kernel's min, median, mean, max and deviation, and its grid, block, registers and "
	 "shared memory",
	 NULL},
	{"brief", 0, OPTION_FLAG, offsetof(struct settings, brief), NULL,
	 "only the rows, with nothing under them", NULL},
	{"tree", 0, OPTION_FLAG, offsetof(struct settings, tree), NULL,
	 "your calls from the top down, opened where the time is", NULL},
	{"summary", 0, OPTION_FLAG, offsetof(struct settings, summary), NULL,
	 "only what fits 40 lines, as attrib run prints it", NULL},
	{"whole", 0, OPTION_FLAG, offsetof(struct settings, whole), NULL,
	 "totals of the whole run, and not the steps of its main loop", NULL},
	{"format", 0, OPTION_CHOICE, offsetof(struct settings, format), NULL,
	 "csv and json have all rows, with times in nanoseconds",
	 (const char *const[]){"text", "csv", "json", NULL}},
	{0},
};

const struct command report_command = {
	.name = "report",
	.position = 20,
	.operands = "[FILE...]",
	.summary = "show GPU time by call site, with the kernels of each",
	.details =
		"A site is the line of your code that made a call, such as thrust::sort or a "
		"kernel launch. Under each site are its kernels and copies. Host wait is the time "
		"that the line spent waiting for the GPU; it is never added to GPU time.\n\n"
		"If the program has a main loop, the report is of its steady steps, and says what "
		"bounds them. On a terminal it is cut to one screen, unless you choose its rows or "
		"give --full.\n\n"
		"Several files are merged. With none, the newest profile in the current folder is "
		"read.",
	.examples = "attrib report\n"
		    "attrib report --tree\n"
		    "attrib report --by kernel softmax.1.attrib\n"
		    "attrib report --by cause --steady\n"
		    "attrib report --sort idle --from 2s\n"
		    "attrib report --by size --split-at bench.cu:42 --stats\n"
		    "attrib report --format json job.rank*.attrib\n",
	.groups = (const struct option_group[]){{"Options", options, 0},
						NAMING_GROUP(struct settings, naming),
						READING_GROUPS(struct settings, reading),
						{0}},
	.settings_size = sizeof(struct settings),
	.main = report_main,
};
