#include "attrib/present/device_words.h"
#include "attrib/present/headroom_words.h"
#include "attrib/present/phrases.h"
#include "attrib/util/number_format.h"
#include "attrib/util/order.h"
#include "attrib/util/text.h"
#include "attrib/views/annotate.h"

struct note {
	const struct file_cost *file;
	const struct line_cost *line;
};

static int compare_notes(const void *a, const void *b)
{
	const struct line_cost *left = ((const struct note *)a)->line;
	const struct line_cost *right = ((const struct note *)b)->line;
	int order = FALLING(left->self.gpu_ns, right->self.gpu_ns);

	order = order ?: FALLING(left->total.gpu_ns, right->total.gpu_ns);
	order = order ?: FALLING(left->device.samples, right->device.samples);
	return order ?: FALLING(left->total.host_ns, right->total.host_ns);
}

static void print_note(const struct note *note, const struct model *model, FILE *out)
{
	int64_t whole_ns = model_totals(model)->metrics.gpu_ns;
	const struct line_cost *line = note->line;
	int64_t gpu_ns = line->total.gpu_ns;
	g_autofree char *calls = phrase_line_calls(line);
	g_autoptr(GString) facts = g_string_new(NULL);
	g_autoptr(GPtrArray) sentences = headroom_line_sentences(model, note->file, line);

	if (gpu_ns > 0)
		phrase_add(facts, "%s GPU time (%s)%s", format_time(gpu_ns).text,
			   format_share(gpu_ns, whole_ns).text,
			   gpu_ns > line->self.gpu_ns ? " including callees" : "");
	phrase_add_counts(facts, &line->total);
	phrase_add_host_time(facts, &line->total);
	if (line->is_approximate)
		phrase_add(facts, "approximate");
	if (line->device.device_ns)
		phrase_add(facts, "about %s inside kernels",
			   format_time(line->device.device_ns).text);
	if (line->device.samples)
		device_phrase_amount(facts, &line->device);
	for (guint i = 0; i < sentences->len; i++)
		g_string_append_printf(facts, "; %s", (const char *)sentences->pdata[i]);

	g_autofree char *text =
		g_strdup_printf("%s:%u: note: %s%s%s", note->file->path, line->line, calls,
				*calls && facts->len ? ": " : "", facts->str);
	g_autofree char *visible = text_visible(text);
	fprintf(out, "%s\n", visible);
}

void annotate_print_gcc(const struct annotation *annotation, FILE *out)
{
	g_autoptr(GArray) notes = g_array_new(false, false, sizeof(struct note));

	for (guint f = 0; f < annotation->files->len; f++) {
		const struct file_cost *file = annotation->files->pdata[f];

		for (guint i = 0; i < file->lines->len; i++) {
			struct note note = {file, file->lines->pdata[i]};

			g_array_append_val(notes, note);
		}
	}
	g_array_sort(notes, compare_notes);
	for (guint i = 0; i < notes->len; i++)
		print_note(&g_array_index(notes, struct note, i), annotation->model, out);
}
