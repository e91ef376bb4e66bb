#include "attrib/commands/reading.h"
#include "attrib/views/tui/browse.h"
#include "attrib/views/tui/terminal.h"

struct settings {
	const char *by;
	int sort;
	bool whole;
	struct naming_options naming;
	struct reading_options reading;
};

extern const struct command browse_command;

static int browse_main(void *pointer, int operand_count, char **operands)
{
	struct settings *settings = pointer;
	struct browse_options options = {.order = settings->sort};
	struct error err;

	if (!reading_parse_keys(&settings->reading, settings->by, &options.keys, &err) ||
	    !reading_set_naming(&settings->reading, &settings->naming, true, &err))
		return command_misused(&browse_command, "%s", err.message);
	if (settings->whole && settings->reading.filter.is_steady)
		return command_misused(&browse_command, "give --whole or --steady, not both");
	options.starts_whole = settings->whole || settings->reading.filter.splits_stages ||
			       settings->reading.filter.split_at;

	AUTO(reading) *reading = NULL;
	int status = reading_open(&browse_command, &settings->reading, operand_count, operands,
				  &reading);
	if (status != STATUS_OK)
		return status;

	g_autofree char *marks = NULL;
	options.label = reading->label;
	if (!terminal_check(&err) ||
	    !browse(reading->model, &reading->rules, &options, &marks, &err))
		return command_fail(&err);
	if (marks)
		command_note("to keep your marks, add them to .attribrc or pass %s", marks);
	return STATUS_OK;
}

static const struct option_spec options[] = {
	{"by", 'b', OPTION_TEXT, offsetof(struct settings, by), "KEY[,KEY...]",
	 "what the first view's rows are, as for report; b changes it", group_key_names},
	{"sort", 's', OPTION_CHOICE, offsetof(struct settings, sort), "ORDER",
	 "the order of the rows, as for report; s changes it", sort_order_names},
	{"whole", 0, OPTION_FLAG, offsetof(struct settings, whole), NULL,
	 "start with the whole run, and not the steps of its main loop; w changes it", NULL},
	{0},
};

const struct command browse_command = {
	.name = "browse",
	.position = 45,
	.operands = "[FILE...]",
	.summary = "explore sites, kernels, callers and source in the terminal",
	.details =
		"Lists the sites by cost, with the source around the selected one. Enter opens a "
		"site's kernels and stack, 1 to 6 change the view, / searches, ? lists the keys "
		"and q quits.\n\n"
		"Several files are merged. With none, the newest profile in the current folder is "
		"read.",
	.examples = "attrib browse\n"
		    "attrib browse --sort wait softmax.1.attrib\n"
		    "attrib browse --range solve job.rank*.attrib\n",
	.groups = (const struct option_group[]){{"Options", options, 0},
						NAMING_GROUP(struct settings, naming),
						READING_GROUPS(struct settings, reading),
						{0}},
	.settings_size = sizeof(struct settings),
	.main = browse_main,
};
