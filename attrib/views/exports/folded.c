#include <inttypes.h>

#include "attrib/util/text.h"
#include "attrib/views/exports/export_stack.h"

static char *fold(const GArray *frames)
{
	GString *line = g_string_new(NULL);

	for (guint i = frames->len; i-- > 0;) {
		const struct export_frame *frame = &g_array_index(frames, struct export_frame, i);
		size_t start = line->len;

		g_string_append(line, frame->name);
		if (frame->label) {
			g_string_append_c(line, ' ');
			text_append_visible(line, frame->label);
			g_string_append_printf(line, ":%u", frame->line);
		}
		g_strdelimit(line->str + start, ";", ','); /* the format has no escapes */
		if (i)
			g_string_append_c(line, ';');
	}
	return g_string_free(line, false);
}

static int compare_stacks(const void *a, const void *b, void *unused)
{
	(void)unused;
	return strcmp(a, b);
}

static gboolean print_stack(void *stack, void *gpu_ns, void *out)
{
	fprintf(out, "%s %" PRId64 "\n", (const char *)stack, *(int64_t *)gpu_ns);
	return false;
}

bool folded_write(const struct model *model, enum export_detail detail, FILE *out,
		  struct error *err)
{
	g_autoptr(GTree) totals = g_tree_new_full(compare_stacks, NULL, g_free, g_free);
	const GPtrArray *entries = model_entries(model);

	(void)err;
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		if (!entry_metrics(entry).gpu_ns)
			continue;
		g_autoptr(GArray) frames = export_stack(model, entry, detail);
		g_autofree char *stack = fold(frames);
		int64_t *gpu_ns = g_tree_lookup(totals, stack);

		if (!gpu_ns) {
			gpu_ns = g_new0(int64_t, 1);
			g_tree_insert(totals, g_steal_pointer(&stack), gpu_ns);
		}
		*gpu_ns += entry_metrics(entry).gpu_ns;
	}
	g_tree_foreach(totals, print_stack, out);
	return true;
}
