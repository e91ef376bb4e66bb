#include <string.h>

#include "attrib/commands/reading.h"
#include "attrib/util/output_file.h"
#include "attrib/views/exports/exports.h"
#include "attrib/views/html/html.h"

enum export_format {
	FORMAT_HTML,
	FORMAT_PPROF,
	FORMAT_FOLDED,
	FORMAT_PERFETTO,
	FORMAT_COUNT,
};

static const char *const format_names[] = {"html", "pprof", "folded", "perfetto", NULL};

static const struct {
	const char *suffixes[3]; /* the first is the default */
	bool is_binary;
	const char *next_step;
} formats[FORMAT_COUNT] = {
	[FORMAT_HTML] = {{".html", ".htm"}, false, "Open it in a browser."},
	[FORMAT_PPROF] = {{".pb.gz", ".pprof"}, true, "Open it with pprof."},
	[FORMAT_FOLDED] = {{".folded"}, false, "Open it with flamegraph.pl or speedscope."},
	[FORMAT_PERFETTO] = {{".pftrace", ".perfetto-trace"}, true, "Open it in the Perfetto UI."},
};

struct settings {
	const char *format;
	const char *output;
	bool all;
	struct reading_options reading;
};

extern const struct command export_command;

static bool choose_format(const struct settings *settings, enum export_format *format,
			  struct error *err)
{
	for (*format = 0; *format < FORMAT_COUNT; ++*format) {
		if (settings->format &&
		    g_ascii_strcasecmp(settings->format, format_names[*format]) == 0)
			return true;
		for (const char *const *suffix = formats[*format].suffixes; *suffix; suffix++)
			if (!settings->format && settings->output &&
			    g_str_has_suffix(settings->output, *suffix))
				return true;
	}
	*format = FORMAT_HTML;
	if (settings->format)
		return error_set(err,
				 "--format takes one of html, pprof, folded, perfetto; not '%s'",
				 settings->format);
	return !settings->output ||
	       error_set(err, "the name '%s' does not tell the format; add --format",
			 settings->output);
}

static char *default_output(const struct reading *reading, enum export_format format)
{
	const char *program = model_first_run(reading->model)->program;
	char *name = g_strconcat(program && *program ? program : "attrib",
				 formats[format].suffixes[0], NULL);

	/* The name comes from the profile, so it must not lead elsewhere. */
	return g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-._", '_');
}

static bool check_output(const char *path, enum export_format format, struct error *err)
{
	if (strcmp(path, "-") == 0)
		return !formats[format].is_binary || !isatty(STDOUT_FILENO) ||
		       error_set(err, "%s is binary; redirect it, or name a file with -o",
				 format_names[format]);
	if (g_str_has_suffix(path, ".attrib") || profile_is_at(path))
		return error_set(err,
				 "-o %s names a profile; name the file to write, such as out%s",
				 path, formats[format].suffixes[0]);
	return true;
}

static bool write_format(const struct model *model, enum export_format format, bool all, FILE *out,
			 struct error *err)
{
	enum export_detail detail = all ? EXPORT_WHOLE_STACKS : EXPORT_USER_FRAMES;

	switch (format) {
	case FORMAT_PPROF:
		return pprof_write(model, detail, out, err);
	case FORMAT_FOLDED:
		return folded_write(model, detail, out, err);
	case FORMAT_PERFETTO:
		return perfetto_write(model, out, err);
	default:
		return html_write(model, out, err);
	}
}

static int export_main(void *pointer, int operand_count, char **operands)
{
	const struct settings *settings = pointer;
	enum export_format format;
	struct error err;

	if (!choose_format(settings, &format, &err) ||
	    (settings->output && !check_output(settings->output, format, &err)))
		return command_misused(&export_command, "%s", err.message);

	AUTO(reading) *reading = NULL;
	int status = reading_open(&export_command, &settings->reading, operand_count, operands,
				  &reading);
	if (status != STATUS_OK)
		return status;

	g_autofree char *path =
		settings->output ? g_strdup(settings->output) : default_output(reading, format);
	AUTO(output_file) *file = output_file_create(path, &err);
	if (!file || !write_format(reading->model, format, settings->all, file->stream, &err) ||
	    !output_file_commit(file, &err))
		return command_fail(&err);
	reading_note_warnings(reading);
	if (file->stream != stdout)
		command_note("wrote %s. %s", path, formats[format].next_step);
	return STATUS_OK;
}

static const struct option_spec options[] = {
	{"format", 0, OPTION_TEXT, offsetof(struct settings, format), "FORMAT",
	 "html, pprof, folded or perfetto; by default what OUT's ending says, or html",
	 format_names},
	{"output", 'o', OPTION_TEXT, offsetof(struct settings, output), "OUT",
	 "the file to write, or - for stdout; by default the program's name and the format's "
	 "ending",
	 NULL},
	{"all", 'a', OPTION_FLAG, offsetof(struct settings, all), NULL,
	 "for pprof and folded: library frames too, and whole kernel names", NULL},
	{0},
};

const struct command export_command = {
	.name = "export",
	.position = 70,
	.operands = "[FILE...]",
	.summary = "write a web page, or a file for pprof, flame graphs or Perfetto",
	.details =
		"html is one page that works offline. pprof and folded hold GPU time by stack. "
		"perfetto is a timeline of every call and GPU operation, named by call and site.",
	.examples = "attrib export -o report.html\n"
		    "attrib export --format pprof -o gpu.pb.gz && pprof -list main gpu.pb.gz\n"
		    "attrib export --format folded -o - | flamegraph.pl > gpu.svg\n"
		    "attrib export --format perfetto --from 2s --to 3s -o second.pftrace\n",
	.groups = (const struct option_group[]){{"Options", options, 0},
						READING_GROUPS(struct settings, reading),
						{0}},
	.settings_size = sizeof(struct settings),
	.main = export_main,
};
