#include "attrib/import/compiled/xla.h"

#include <string.h>

#include "attrib/import/compiled/python_text.h"
#include "attrib/profile/rows.h"

enum {
	MAX_DEPTH = 256, /* JAX keeps 100 frames unless told otherwise */
	MAX_PARTS = 4096,
	MAX_LINE_BYTES = 8192,
};

struct xla_programs {
	GHashTable *compiled;   /* the set of their names */
	GHashTable *callers;    /* by title: the frames outside its function when it was traced */
	GHashTable *with_lines; /* the set of those callers that have had frames inside them */
	GRegex *frame;
};

/* One of the operations that XLA fused. */
struct part {
	GArray *frames; /* outermost first */
	bool is_free;
};

struct xla_programs *xla_programs_create(void)
{
	struct xla_programs programs = {
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				      (GDestroyNotify)g_array_unref),
		g_hash_table_new(NULL, NULL),
		NULL,
	};

	return g_memdup2(&programs, sizeof programs);
}

void xla_programs_destroy(struct xla_programs *programs)
{
	if (!programs)
		return;
	g_hash_table_unref(programs->compiled);
	g_hash_table_unref(programs->callers);
	g_hash_table_unref(programs->with_lines);
	g_clear_pointer(&programs->frame, g_regex_unref);
	g_free(programs);
}

/* Callers are only compared, by file and line. `title` is NULL when loading. */
static void carry_callers(struct xla_programs *programs, struct carry *carry, const char *title)
{
	GArray *callers = title ? g_array_ref(g_hash_table_lookup(programs->callers, title))
				: g_array_new(false, true, sizeof(struct origin_frame));
	bool has_lines = g_hash_table_contains(programs->with_lines, callers);

	carry_string(carry, &title);
	CARRY(carry, has_lines);
	g_array_set_size(callers, carry_count(carry, callers->len));
	for (guint i = 0; i < callers->len; i++) {
		struct origin_frame *frame = &g_array_index(callers, struct origin_frame, i);

		carry_string(carry, &frame->file);
		CARRY(carry, frame->line);
		frame->file = origin_intern(frame->file);
	}
	if (carry_is_loading(carry) && title) {
		g_hash_table_insert(programs->callers, g_strdup(title), g_array_ref(callers));
		if (has_lines)
			g_hash_table_add(programs->with_lines, callers);
	}
	g_array_unref(callers);
}

void xla_programs_carry(struct xla_programs *programs, struct carry *carry)
{
	guint count;
	g_autofree const char **titles =
		(const char **)g_hash_table_get_keys_as_array(programs->callers, &count);

	for (size_t i = 0, all = carry_count(carry, count); i < all; i++)
		carry_callers(programs, carry, carry_is_loading(carry) ? NULL : titles[i]);
}

/* From a title such as "XlaModule:#hlo_module=jit_step,program_id=7#". Empty if it is not there. */
static char *field_of(const char *title, const char *key)
{
	const char *found = title ? strstr(title, key) : NULL;
	const char *value = found ? found + strlen(key) : "";

	return g_strndup(value, strcspn(value, ",#"));
}

void xla_programs_see_string(struct xla_programs *programs, const char *text)
{
	if (g_str_has_prefix(text, "XlaCompile"))
		g_hash_table_add(programs->compiled, field_of(text, "module="));
}

static const char *unescaped_group(const GMatchInfo *match, int group)
{
	g_autofree char *text = g_match_info_fetch(match, group);
	char *out = text;

	for (const char *in = text; *in; out++) {
		bool is_escape = g_str_has_prefix(in, "&lt;") || g_str_has_prefix(in, "&gt;");

		*out = !is_escape ? *in : in[1] == 'l' ? '<' : '>';
		in += is_escape ? strlen("&lt;") : 1;
	}
	*out = '\0';
	return origin_intern(text);
}

/* Returns what follows the frame on its line, or NULL if the line is no frame. */
static const char *read_frame(struct xla_programs *programs, const char *text,
			      struct origin_frame *frame)
{
	g_autoptr(GMatchInfo) match = NULL;
	int number, end;

	if (!programs->frame)
		programs->frame = g_regex_new("^(.+?):([1-9]\\d{0,8})(?::\\d+)?\\[([^]]*)\\] ?",
					      G_REGEX_RAW, 0, NULL);
	if (strlen(text) > MAX_LINE_BYTES || !g_regex_match(programs->frame, text, 0, &match))
		return NULL;
	g_match_info_fetch_pos(match, 2, &number, NULL);
	g_match_info_fetch_pos(match, 0, NULL, &end);
	*frame = (struct origin_frame){unescaped_group(match, 1), unescaped_group(match, 3),
				       g_ascii_strtoull(text + number, NULL, 10), 0};
	return text + end;
}

/* These make no work, and equal ones are merged and keep the line of the first. */
static bool is_free(const char *name)
{
	static const char *const names[] = {"broadcast_in_dim", "reshape", "squeeze", NULL};
	const char *slash = strrchr(name, '/');

	return g_strv_contains(names, slash ? slash + 1 : name);
}

static void clear_part(void *part)
{
	g_array_unref(((struct part *)part)->frames);
}

static size_t depth_of(const GPtrArray *lines, guint index)
{
	return index < lines->len ? strspn(lines->pdata[index], "-") : 0;
}

/* None if the text is not as expected. */
static GArray *read_parts(struct xla_programs *programs, const struct xla_operation *operation)
{
	GArray *parts = g_array_new(false, false, sizeof(struct part));
	g_autofree char *text =
		g_strconcat(operation->common_sources ?: "", "\n", operation->sources, NULL);
	g_autoptr(GPtrArray) lines = python_text_lines(text);
	g_autoptr(GArray) stack = g_array_new(false, false, sizeof(struct origin_frame));
	size_t common = 0;

	g_array_set_clear_func(parts, clear_part);
	for (guint i = 0; i < lines->len; i++) {
		const char *line = lines->pdata[i];
		size_t depth = depth_of(lines, i);
		struct origin_frame frame;
		if (!*line)
			continue;

		const char *name =
			read_frame(programs, line + depth + (line[depth] == ' '), &frame);
		common += depth == 0;
		if (!name || common + depth > MIN(stack->len + 1, MAX_DEPTH) ||
		    parts->len == MAX_PARTS)
			return g_array_set_size(parts, 0);
		g_array_append_val(g_array_set_size(stack, common + depth - 1), frame);
		if (depth && (*name || depth_of(lines, i + 1) <= depth)) {
			struct part part = {g_array_copy(stack), is_free(name)};
			g_array_append_val(parts, part);
		}
	}
	return parts;
}

static const struct origin_frame *frame_at(const GArray *frames, size_t index)
{
	return &g_array_index(frames, struct origin_frame, index);
}

static bool is_same_line(const struct origin_frame *a, const struct origin_frame *b)
{
	return a->file == b->file && a->line == b->line;
}

/* JAX calls the program of `Model.apply` jit_apply, and that of a lambda jit__lambda. */
static bool is_named_after(const char *program, const char *function)
{
	const char *dot = strrchr(function, '.');
	const char *name = dot ? dot + 1 : function;

	return g_str_has_prefix(program, "jit_") &&
	       g_str_equal(program + strlen("jit_"),
			   g_str_equal(name, "<lambda>") ? "_lambda" : name);
}

/* How many frames lie outside the jitted function, or -1. They are those of the first call, and
 * would be wrong for any other. A program's first run is nearly always that call. */
static ssize_t count_callers(const GArray *frames, const char *program,
			     const struct origin_frame *caller)
{
	for (guint i = 0; caller && i < frames->len; i++)
		if (is_same_line(frame_at(frames, i), caller) &&
		    frame_at(frames, i)->function == caller->function)
			return i + 1;
	for (guint i = 0; i < frames->len; i++)
		if (is_named_after(program, frame_at(frames, i)->function))
			return i;
	return -1;
}

static const GArray *callers_of(struct xla_programs *programs, const char *title, const char *name,
				const GArray *parts, const struct origin_frame *caller)
{
	GArray *callers = g_hash_table_lookup(programs->callers, title);

	for (guint i = 0; !callers && i < parts->len; i++) {
		GArray *frames = g_array_index(parts, struct part, i).frames;
		ssize_t count = count_callers(frames, name, caller);

		if (count < 0)
			continue;
		callers = g_array_set_size(g_array_copy(frames), count);
		g_hash_table_insert(programs->callers, g_strdup(title), callers);
	}
	return callers;
}

static bool starts_with(const GArray *frames, const GArray *callers)
{
	for (guint i = 0; i < callers->len; i++)
		if (i == frames->len || !is_same_line(frame_at(frames, i), frame_at(callers, i)))
			return false;
	return true;
}

static void add_stacks(GArray *stacks, const GArray *parts, const GArray *callers, bool of_free)
{
	for (guint i = 0; i < parts->len; i++) {
		const struct part *part = &g_array_index(parts, struct part, i);

		if (part->is_free != of_free || part->frames->len <= callers->len ||
		    !starts_with(part->frames, callers))
			continue;

		struct origin_stack stack = {frame_at(part->frames, callers->len),
					     part->frames->len - callers->len};
		g_array_append_val(stacks, stack);
	}
}

static bool is_backward(const struct xla_operation *operation)
{
	const char *texts[] = {operation->program, operation->title, operation->sources};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		if (texts[i] && strstr(texts[i], "transpose(jvp("))
			return true;
	return false;
}

struct origin xla_origin(struct xla_programs *programs, const struct xla_operation *operation,
			 const struct origin_frame *caller)
{
	g_autofree char *program = field_of(operation->program, "hlo_module=");
	g_autofree char *name = field_of(operation->title, "hlo_op=");
	g_autoptr(GArray) parts = read_parts(programs, operation);
	g_autoptr(GArray) stacks = g_array_new(false, false, sizeof(struct origin_stack));
	const GArray *callers =
		callers_of(programs, operation->program ?: "", program, parts, caller);
	struct origin origin = {COMPILER_XLA, origin_intern(name), NULL,
				is_backward(operation) ? FRAME_ORIGIN_BACKWARD : 0};

	if (callers)
		add_stacks(stacks, parts, callers, false);
	if (callers && !stacks->len)
		add_stacks(stacks, parts, callers, true);
	if (stacks->len)
		g_hash_table_add(programs->with_lines, (void *)callers);
	/* JAX leaves its own frames out, so the stacks of its functions end at their callers. */
	if (callers && !g_hash_table_contains(programs->with_lines, callers))
		return (struct origin){0};
	/* JAX's persistent cache ignores lines. */
	if (stacks->len && !g_hash_table_contains(programs->compiled, program))
		origin.flags |= FRAME_ORIGIN_STALE;
	origin_merge(&origin, stacks);
	return origin;
}
