#include "attrib/import/stack_namer.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "attrib/import/compiled/inductor.h"
#include "attrib/import/source_keeper.h"

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), "values are copied")
SAME(MODULE_DEBUG_EXPORTS, SYMBOLIZER_DEBUG_EXPORTS);
SAME(MODULE_DEBUG_UNREADABLE, SYMBOLIZER_DEBUG_UNREADABLE);
SAME(FUNCTION_ARTIFICIAL, SYMBOLIZER_FUNCTION_ARTIFICIAL);
SAME(FUNCTION_EXPORTED, SYMBOLIZER_FUNCTION_EXPORTED);
SAME(FRAME_INLINED, SYMBOLIZER_FRAME_INLINED);
SAME(FRAME_REBUILT, SYMBOLIZER_FRAME_REBUILT);
SAME(FRAME_NO_TAIL_CALLS, SYMBOLIZER_FRAME_NO_TAIL_CALLS);
SAME(FRAME_FOLDED, SYMBOLIZER_FRAME_FOLDED);

struct module {
	struct raw_module raw;            /* first, so that a raw_frame leads here */
	struct symbolizer_module *opened; /* NULL if the file has changed */
	int64_t built_ns;
	uint32_t row;
	GHashTable *files; /* rows, by the symbolizer's pointer */
};

struct stack_namer {
	struct profile_writer *writer;
	const struct run_description *run;
	struct saved_stacks *saved;
	struct symbolizer *symbolizer;
	struct source_keeper *sources;
	struct inductor *inductor;
	const char *replaced_binary;
	const char *original_binary;
	GStringChunk *strings;
	GHashTable *modules;       /* by all that describes them */
	GHashTable *module_opened; /* by symbolizer_module */
	GHashTable *rows;          /* of the symbolizer's functions, by pointer */
	GHashTable *python_files;  /* rows, by path */
	GArray *addresses;         /* scratch: struct symbolizer_address */
	GArray *frames;            /* scratch: rows */
};

static void module_free(void *module)
{
	g_hash_table_unref(((struct module *)module)->files);
	g_free(module);
}

struct symbolizer *symbolizer_for(const GPtrArray *debug_directories, bool debuginfod)
{
	g_autoptr(GPtrArray) directories = g_ptr_array_new();

	if (debug_directories)
		g_ptr_array_extend(directories, (GPtrArray *)debug_directories, NULL, NULL);
	g_ptr_array_add(directories, NULL);
	return symbolizer_create(&(struct symbolizer_options){
		.debug_directories = (const char *const *)directories->pdata,
		.debuginfod = debuginfod,
	});
}

struct stack_namer *stack_namer_create(struct profile_writer *writer,
				       const struct run_description *run,
				       struct saved_stacks *saved, bool debuginfod)
{
	struct stack_namer namer = {
		.writer = writer,
		.run = run,
		.saved = saved,
		.symbolizer = symbolizer_for(run->debug_directories, debuginfod),
		.sources = source_keeper_create(writer, run),
		.inductor = inductor_create(run->run.start_ns),
		.strings = g_string_chunk_new(4096),
		.modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, module_free),
		.module_opened = g_hash_table_new(NULL, NULL),
		.rows = g_hash_table_new(NULL, NULL),
		.python_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.addresses = g_array_new(false, false, sizeof(struct symbolizer_address)),
		.frames = g_array_new(false, false, sizeof(uint32_t)),
	};
	return g_memdup2(&namer, sizeof namer);
}

void stack_namer_destroy(struct stack_namer *namer)
{
	if (!namer)
		return;
	symbolizer_destroy(namer->symbolizer);
	source_keeper_destroy(namer->sources);
	inductor_destroy(namer->inductor);
	g_string_chunk_free(namer->strings);
	g_hash_table_unref(namer->modules);
	g_hash_table_unref(namer->module_opened);
	g_hash_table_unref(namer->rows);
	g_hash_table_unref(namer->python_files);
	g_array_unref(namer->addresses);
	g_array_unref(namer->frames);
	g_free(namer);
}

void stack_namer_read_instead(struct stack_namer *namer, const char *path, const char *original)
{
	namer->replaced_binary = path;
	namer->original_binary = original;
}

/* The symbolizer compares build ids. This is for a file that has none. */
static bool changed_by_size_or_time(const struct raw_module *raw, const char *path)
{
	struct stat info;

	if (raw->build_id || !raw->modified_ns || stat(path, &info) != 0)
		return false;
	return info.st_size != raw->file_bytes ||
	       info.st_mtim.tv_sec != raw->modified_ns / 1000000000 ||
	       info.st_mtim.tv_nsec != raw->modified_ns % 1000000000;
}

static bool is_replaced(const struct stack_namer *namer, const char *path)
{
	struct stat original, present;

	if (g_strcmp0(path, namer->replaced_binary) != 0 ||
	    stat(namer->original_binary, &original) != 0)
		return false;
	return stat(path, &present) != 0 || present.st_dev != original.st_dev ||
	       present.st_ino != original.st_ino;
}

static void open_module(struct stack_namer *namer, struct module *module)
{
	const char *path =
		is_replaced(namer, module->raw.path) ? namer->original_binary : module->raw.path;

	/* Left unopened: the present file may have run too, and shares the path. */
	if (changed_by_size_or_time(&module->raw, path))
		return;
	module->opened = symbolizer_open(namer->symbolizer, path, module->raw.build_id);
	g_hash_table_insert(namer->module_opened, module->opened, module);
}

const struct raw_module *stack_namer_module(struct stack_namer *namer, const struct raw_module *raw)
{
	g_autofree char *key =
		raw->build_id ? g_strdup_printf("%s %.*s", raw->build_id, PATH_MAX, raw->path)
			      : g_strdup_printf("%" PRId64 "@%" PRId64 " %.*s", raw->file_bytes,
						raw->modified_ns, PATH_MAX, raw->path);
	struct module *module = g_hash_table_lookup(namer->modules, key);

	if (!module) {
		module = g_new0(struct module, 1);
		module->raw = *raw;
		module->files = g_hash_table_new(NULL, NULL);
		module->raw.path =
			g_string_chunk_insert_const(namer->strings, strchr(key, ' ') + 1);
		if (raw->build_id)
			module->raw.build_id = g_string_chunk_insert(namer->strings, raw->build_id);
		open_module(namer, module);
		g_hash_table_insert(namer->modules, g_steal_pointer(&key), module);
	}
	return &module->raw;
}

static const struct symbolizer_frame *symbolize(struct stack_namer *namer,
						const struct raw_stack *stack, size_t *count)
{
	g_array_set_size(namer->addresses, 0);
	for (const struct raw_frame *raw = stack->frames; raw < stack->frames + stack->depth;
	     raw++) {
		const struct module *module = (const struct module *)raw->module;
		struct symbolizer_address address = {module ? module->opened : NULL, raw->address};
		if (!raw->python)
			g_array_append_val(namer->addresses, address);
	}
	*count = 0;
	if (namer->addresses->len == 0)
		return NULL;
	return symbolizer_stack(namer->symbolizer,
				(struct symbolizer_address *)namer->addresses->data,
				namer->addresses->len, count);
}

void stack_namer_preview(struct stack_namer *namer, const struct raw_stack *stack)
{
	size_t count;

	for (size_t i = 0; i < stack->depth; i++) {
		struct module *module = (struct module *)stack->frames[i].module;
		if (module)
			module->row = 0; /* this stack may pass where its information is poorer */
	}
	if (stack->depth > 0 && !(namer->saved && saved_stacks_has(namer->saved, stack)))
		symbolize(namer, stack, &count);
}

static uint32_t add_module(struct stack_namer *namer, struct module *module)
{
	if (!module || module->row)
		return module ? module->row : 0;

	struct profile_module row = {module->raw.path, module->raw.build_id, MODULE_DEBUG_CHANGED};
	if (module->opened) {
		struct symbolizer_module_info info = symbolizer_module_info(module->opened);
		row.debug = info.debug;
		module->built_ns = info.modified_ns;
	}
	return module->row = profile_add_module(namer->writer, &row);
}

static uint32_t add_file(struct stack_namer *namer, const char *path, const struct module *module)
{
	if (!path || !module)
		return 0;

	uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(module->files, path));
	if (!row) {
		row = source_keeper_add(namer->sources, path, module->raw.path, module->built_ns);
		g_hash_table_insert(module->files, (char *)path, GUINT_TO_POINTER(row));
	}
	return row;
}

static uint32_t add_function(struct stack_namer *namer, const struct symbolizer_function *function,
			     const struct module *module)
{
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(namer->rows, function));

	if (!id && function) {
		struct profile_function row = {
			.name = function->name,
			.symbol = function->symbol,
			.file = add_file(namer, function->file, module),
			.line = function->line,
			.flags = function->flags,
			.signature = function->signature,
			.functors = function->functors,
		};
		id = profile_add_function(namer->writer, &row);
		g_hash_table_insert(namer->rows, (void *)function, GUINT_TO_POINTER(id));
	}
	return id;
}

static void push_frame(struct stack_namer *namer, const struct profile_frame *row)
{
	uint32_t id = profile_add_frame(namer->writer, row);

	g_array_append_val(namer->frames, id);
}

static void push_native_frame(struct stack_namer *namer, const struct symbolizer_frame *frame,
			      const struct raw_frame *raw)
{
	/* A rebuilt frame may lie in another module than the address beside it. */
	struct module *module = frame->module
					? g_hash_table_lookup(namer->module_opened, frame->module)
					: (struct module *)raw->module;
	struct profile_frame row = {
		.module = add_module(namer, module),
		.address = (int64_t)frame->address,
		.line = frame->line,
		.column = frame->column,
		.discriminator = frame->discriminator,
		.flags = frame->flags,
	};

	row.file = add_file(namer, frame->file, module);
	row.function = add_function(namer, frame->function, module);
	push_frame(namer, &row);
}

static uint32_t add_python_file(struct stack_namer *namer, const char *path)
{
	if (!path)
		return 0;

	uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(namer->python_files, path));
	if (!row) {
		row = namer->saved ? saved_stacks_copy_file(namer->saved, path) : 0;
		row = row
			      ?: source_keeper_add(namer->sources, path, NULL,
						   namer->run->run.start_ns);
		g_hash_table_insert(namer->python_files, g_strdup(path), GUINT_TO_POINTER(row));
	}
	return row;
}

static void push_python_frame(struct stack_namer *namer, const struct raw_frame *raw)
{
	const struct raw_python_code *code = raw->python;
	struct profile_function function = {
		.name = code->name,
		.file = code->file && code->source
				? source_keeper_add_text(namer->sources, code->file, code->source)
				: add_python_file(namer, code->file),
		.line = code->first_line,
		.kind = FUNCTION_PYTHON,
		.flags = code->flags,
		.signature = code->receiver_class,
	};
	struct profile_frame row = {
		.function = profile_add_function(namer->writer, &function),
		.file = function.file,
		.line = (uint32_t)raw->address,
	};

	push_frame(namer, &row);
}

void stack_namer_look_again(struct stack_namer *namer)
{
	inductor_look_again(namer->inductor);
	g_hash_table_remove_all(namer->python_files);
}

void stack_namer_resume(struct stack_namer *namer)
{
	source_keeper_resume(namer->sources);
}

bool stack_namer_complete_sources(struct stack_namer *namer, struct error *err)
{
	source_keeper_add_packages(namer->sources);
	return source_keeper_check(namer->sources, err);
}

static uint32_t add_origin_file(void *namer, const char *path)
{
	return add_python_file(namer, path);
}

struct origin_rows stack_namer_origin_rows(struct stack_namer *namer)
{
	return (struct origin_rows){namer->writer, add_origin_file, namer};
}

uint32_t stack_namer_add(struct stack_namer *namer, const struct raw_stack *stack)
{
	uint32_t saved = namer->saved ? saved_stacks_copy(namer->saved, stack) : 0;
	if (saved || stack->depth == 0)
		return saved;

	size_t count, next = 0;
	const struct symbolizer_frame *frames = symbolize(namer, stack, &count);
	size_t limit = profile_writer_depth_limit(namer->writer);
	const struct raw_frame *generated = NULL;
	const struct origin *origin = inductor_origin(namer->inductor, stack, &generated);
	struct origin_rows origin_rows = stack_namer_origin_rows(namer);
	g_array_set_size(namer->frames, 0);
	/* One frame past the limit tells the writer that the stack is cut. */
	for (const struct raw_frame *raw = stack->frames;
	     raw < stack->frames + stack->depth && namer->frames->len <= limit; raw++) {
		if (raw->python) {
			push_python_frame(namer, raw);
			if (raw == generated)
				origin_rows_append(&origin_rows, origin, namer->frames);
			continue;
		}
		/* An address's frames end with the one that was really on the stack. */
		for (bool more = true; more && next < count; next++) {
			push_native_frame(namer, &frames[next], raw);
			more = frames[next].flags & (FRAME_INLINED | FRAME_REBUILT);
		}
	}
	return profile_add_frames_as_stack(namer->writer, (uint32_t *)namer->frames->data,
					   namer->frames->len, stack->flags);
}

uint32_t stack_namer_add_source(struct stack_namer *namer, const char *path)
{
	const struct profile *rows = profile_writer_rows(namer->writer);

	/* Saved stacks bring their files' text, which this machine may lack. */
	for (uint32_t id = profile_count(rows, TABLE_FILES); namer->saved && path && id > 0; id--)
		if (g_strcmp0(profile_file(rows, id)->path, path) == 0)
			return id;
	return source_keeper_add(namer->sources, path, NULL, 0);
}

bool stack_namer_check(const struct stack_namer *namer, struct error *err)
{
	return source_keeper_check(namer->sources, err) &&
	       (!namer->saved || saved_stacks_check(namer->saved, err));
}
