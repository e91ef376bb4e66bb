#include "attrib/views/explain/explanation.h"

#include "attrib/model/format.h"
#include "attrib/util/text.h"

#define VALUE_COLUMN 13
#define MAX_WIDTH 100

struct printer {
	FILE *out;
	size_t width;
	bool color;
};

static void print_heading(const struct printer *printer, const char *text)
{
	g_autofree char *visible = text_visible(text);
	fprintf(printer->out, "%s%s%s\n", printer->color ? "\033[1m" : "", visible,
		printer->color ? "\033[0m" : "");
}

/* `value` is our own text, or has been made visible. */
static void print_field(const struct printer *printer, const char *title, const char *value)
{
	fprintf(printer->out, "  %-*s", VALUE_COLUMN - 2, title);
	text_print_wrapped(printer->out, value, VALUE_COLUMN, VALUE_COLUMN, printer->width);
}

static void print_list(const struct printer *printer, const char *title, const GPtrArray *items)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (guint i = 0; i < items->len; i++) {
		g_string_append(text, i ? ", " : "");
		text_append_visible(text, items->pdata[i]);
	}
	if (items->len)
		print_field(printer, title, text->str);
}

static void print_outside_text(const struct printer *printer, const char *title, const char *value)
{
	g_autofree char *visible = text_visible(value);
	if (value)
		print_field(printer, title, visible);
}

static void print_meaning(const struct printer *printer, const struct explanation *explanation)
{
	const struct kernel_lore *lore = &explanation->lore;
	print_outside_text(printer, "Library", lore->library);
	print_list(printer, "Functor", explanation->traits.functors);
	print_list(printer, "Operation", explanation->traits.operations);
	print_outside_text(printer, "Elements", explanation->traits.element);
	if (!explanation->is_known) {
		print_field(
			printer, "Does",
			lore->library
				? "This is not one of the library's kernels that attrib knows."
				: "Unknown: it is not from a library that attrib knows, so look "
				  "for its name in the program's own source.");
		return;
	}
	fputs("\nInferred from the name\n", printer->out);
	print_field(printer, "Does", lore->does);
	if (lore->calls)
		print_field(printer, "Comes from", lore->calls);
}

static void print_site(const struct printer *printer, const struct row *row, size_t label_width)
{
	const struct site *site = row->values[0]->site;
	g_autofree char *label = text_visible(site->label);
	g_autofree char *call = text_visible(site->call);
	struct number_text time = format_time(row->metrics.kernel_ns);
	fprintf(printer->out, "  %*s%s  %9s  %s%*s  %s", (int)(9 - MIN(9, text_width(time.text))),
		"", time.text, format_count(row->metrics.launches).text, label,
		(int)(label_width - text_width(label)), "", call);
	if (site->ordinal)
		fprintf(printer->out, " #%u", site->ordinal);
	fputs(row->doubt ? "  (approximate)\n" : "\n", printer->out);
}

static void print_sites(const struct printer *printer, const struct model *model,
			const struct row *kernel)
{
	AUTO(table) *sites = row_break_down(model, kernel, KEY_LIST(BY_SITE));
	size_t label_width = text_width("site");
	for (size_t i = 0; i < sites->count; i++) {
		g_autofree char *label = text_visible(sites->rows[i]->values[0]->site->label);
		label_width = MAX(label_width, text_width(label));
	}
	fprintf(printer->out, "  %9s  %9s  %-*s  %s\n", "GPU time", "launches", (int)label_width,
		"site", "call");
	for (size_t i = 0; i < sites->count; i++)
		print_site(printer, sites->rows[i], label_width);
}

static void print_launches(const struct printer *printer, const struct explanation *explanation,
			   const char *profile_label)
{
	const struct table *kernels = explanation->kernels;
	g_autofree char *profile = text_visible(profile_label);
	if (!kernels->count)
		fprintf(printer->out, "\nNo kernel launched in %s matches this name.\n", profile);
	else if (kernels->count == 1)
		fprintf(printer->out, "\nLaunched in %s by\n", profile);
	else
		fprintf(printer->out,
			"\n%zu kernels in %s match as much of the name as was given.\n",
			kernels->count, profile);

	for (size_t i = 0; i < kernels->count; i++) {
		if (kernels->count > 1) {
			fputc('\n', printer->out);
			print_heading(printer, kernels->rows[i]->values[0]->label);
		}
		print_sites(printer, explanation->model, kernels->rows[i]);
	}
}

void explanation_print_text(FILE *out, const struct explanation *explanation,
			    const char *profile_label, bool with_full_name)
{
	size_t width = terminal_width(out);
	struct printer printer = {out, width ? CLAMP(width, 40, MAX_WIDTH) : MAX_WIDTH,
				  terminal_wants_color(out)};
	format_set_unicode(terminal_is_utf8());

	print_heading(&printer, explanation->short_name);
	if (with_full_name)
		print_outside_text(&printer, "Full name", explanation->demangled);
	print_meaning(&printer, explanation);
	if (explanation->kernels)
		print_launches(&printer, explanation, profile_label);
	else
		fputs("\nFor the lines that launch it, record the program with `attrib run` and "
		      "ask again.\n",
		      out);
}
