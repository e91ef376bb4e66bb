#include "attrib/commands/reading.h"
#include "attrib/views/trace.h"

enum trace_format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
};

struct settings {
	struct option_count top;
	bool host;
	int format;
	struct reading_options reading;
};

extern const struct command trace_command;

static bool print_trace(const struct trace *trace, enum trace_format format, struct error *err)
{
	if (format == FORMAT_JSON)
		return trace_print_json(trace, stdout, err);
	if (format == FORMAT_CSV)
		return trace_print_csv(trace, stdout, err);
	return trace_print_text(trace, stdout, err);
}

static int trace_main(void *pointer, int operand_count, char **operands)
{
	const struct settings *settings = pointer;
	AUTO(reading) *reading = NULL;
	int status =
		reading_open(&trace_command, &settings->reading, operand_count, operands, &reading);

	if (status != STATUS_OK)
		return status;

	struct trace trace = {reading->model, settings->host, settings->top.value};
	struct error err;
	if (!print_trace(&trace, settings->format, &err))
		return command_fail(&err);
	if (settings->format != FORMAT_JSON)
		reading_note_warnings(reading);
	return STATUS_OK;
}

static const struct option_spec options[] = {
	{"top", 'n', OPTION_COUNT, offsetof(struct settings, top), "N", "stop after N lines", NULL},
	{"host", 0, OPTION_FLAG, offsetof(struct settings, host), NULL,
	 "also list synchronizations, allocations and NVTX ranges, with their host time", NULL},
	{"format", 0, OPTION_CHOICE, offsetof(struct settings, format), NULL,
	 "csv and json have every field, with times in nanoseconds",
	 (const char *const[]){"text", "csv", "json", NULL}},
	{0},
};

const struct command trace_command = {
	.name = "trace",
	.position = 40,
	.operands = "[FILE...]",
	.summary = "list every GPU operation in time order, with its site",
	.details =
		"Start times count from the beginning of the run, as --from and --to do. A launch "
		"with no valid GPU time is listed when it was made.",
	.examples = "attrib trace | less\n"
		    "attrib trace --from 1.2s --top 50 --host\n"
		    "attrib trace --site softmax.cu:31 --format csv > launches.csv\n",
	.groups = (const struct option_group[]){{"Options", options, 0},
						READING_GROUPS(struct settings, reading),
						{0}},
	.settings_size = sizeof(struct settings),
	.main = trace_main,
};
