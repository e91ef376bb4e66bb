#include "attrib/import/host_samples.h"

#include <xxhash.h>

#include "attrib/import/notes.h"
#include "attrib/import/process_import.h"
#include "attrib/import/record_times.h"
#include "attrib/import/spool/host_sample_file.h"
#include "attrib/import/spool/spool_reader.h"
#include "attrib/util/interrupt.h"

#define MAX_TEXTS_BYTES 16384
#define MAX_NOTES 16
/* A run with too many samples keeps them in some of its slices of time, chosen by chance. So every
 * stack is as likely to stay as any other, however long its stretches. */
#define SLICE_NS INT64_C(50000000)
/* The sampler ends a stretch every fraction of a second, unless it was itself stopped. */
#define MAX_SLICES_IN_STRETCH 64

struct sampled_thread {
	uint32_t id;
	struct profile_host_sample row; /* the latest, not yet added */
	int64_t end_ns;
};

struct sample_import {
	struct profile_writer *writer;
	struct stack_namer *namer;
	int64_t from_ns;
	uint64_t one_in; /* slices that are kept */
	uint32_t rows_left;
};

struct sample_file {
	struct sample_import *import;
	struct spool_reader *reader;
	uint32_t process;
	GHashTable *threads; /* by tid */
	GStringChunk *texts;
	/* By id less one: */
	GPtrArray *modules;
	GArray *codes;      /* struct raw_python_code */
	GArray *stack_rows; /* 0 for a stack that no kept stretch has; see STACK_WANTED */
	GArray *frames;     /* scratch: struct raw_frame */
	uint32_t stacks_read;
	uint32_t notes;
};

#define STACK_WANTED UINT32_MAX

static struct spool_reader *open_samples(const char *path)
{
	struct error absent;

	return spool_reader_open(path, &absent);
}

static const struct host_record_stretch *as_stretch(const struct spool_record *record)
{
	const struct host_record_stretch *stretch = (const void *)record;

	return record->kind == HOST_RECORD_STRETCH && record->size >= sizeof *stretch &&
			       is_instant(stretch->start_ns) && is_instant(stretch->end_ns) &&
			       stretch->start_ns < stretch->end_ns
		       ? stretch
		       : NULL;
}

struct census {
	int64_t from_ns;
	uint64_t rows;   /* if all samples were kept */
	uint64_t slices; /* how many more, if slices divided them */
};

static void count_file(struct census *census, struct spool_reader *reader)
{
	g_autoptr(GHashTable) latest = g_hash_table_new_full(NULL, NULL, NULL, g_free); /* by tid */

	for (const struct spool_record *record; (record = spool_reader_next(reader));) {
		const struct host_record_stretch *stretch = as_stretch(record);
		if (!stretch || stretch->end_ns <= census->from_ns)
			continue;

		struct host_record_stretch *last =
			g_hash_table_lookup(latest, GUINT_TO_POINTER(stretch->tid));
		if (!last) {
			last = g_new0(struct host_record_stretch, 1);
			g_hash_table_insert(latest, GUINT_TO_POINTER(stretch->tid), last);
		}
		census->rows += last->stack != stretch->stack ||
				last->end_ns != stretch->start_ns ||
				last->head.flags != stretch->head.flags;
		census->slices += MIN(stretch->end_ns / SLICE_NS - stretch->start_ns / SLICE_NS,
				      MAX_SLICES_IN_STRETCH);
		*last = *stretch;
	}
}

/* One in how many slices can be kept. */
static uint64_t choose_thinning(const GPtrArray *paths, int64_t from_ns)
{
	struct census census = {.from_ns = from_ns};

	for (unsigned i = 0; i < paths->len; i++) {
		AUTO(spool_reader) *reader = open_samples(paths->pdata[i]);
		if (reader)
			count_file(&census, reader);
	}
	/* It aims lower, to leave room for chance. */
	return census.rows <= HOST_SAMPLES_MAX_ROWS
		       ? 1
		       : 1 + (census.rows + census.slices) / (HOST_SAMPLES_MAX_ROWS * 9 / 10);
}

/* Narrows a stretch to its next part that is kept; false if there is none. */
static bool next_kept_part(const struct sample_import *import, int64_t *start_ns, int64_t end_ns,
			   int64_t *part_end_ns)
{
	for (; *start_ns < end_ns; *start_ns = *part_end_ns) {
		int64_t slice = *start_ns / SLICE_NS;

		*part_end_ns = import->one_in == 1 ? end_ns : MIN(end_ns, (slice + 1) * SLICE_NS);
		if (XXH3_64bits(&slice, sizeof slice) % import->one_in == 0)
			return true;
	}
	return false;
}

/* The part of a stretch in which its process was being recorded; NULL if it has no thread. */
static struct sampled_thread *place_stretch(const struct sample_file *file,
					    const struct host_record_stretch *stretch,
					    int64_t *start_ns, int64_t *end_ns)
{
	const struct profile_process *process =
		profile_process(profile_writer_rows(file->import->writer), file->process);

	*start_ns = MAX(stretch->start_ns, MAX(process->start_ns, file->import->from_ns));
	*end_ns = MIN(stretch->end_ns, process->end_ns);
	if (file->import->one_in > 1)
		*end_ns = MIN(*end_ns, *start_ns + MAX_SLICES_IN_STRETCH * SLICE_NS);
	return stretch->stack - 1 < file->stack_rows->len
		       ? g_hash_table_lookup(file->threads, GUINT_TO_POINTER(stretch->tid))
		       : NULL;
}

/* Naming a stack costs far more than reading it, so only those of kept stretches are named. */
static void choose_stacks(struct sample_file *file)
{
	for (const struct spool_record *record; (record = spool_reader_next(file->reader));) {
		const struct host_record_stretch *stretch = as_stretch(record);
		int64_t start_ns, end_ns, part_end_ns;

		if (record->kind == HOST_RECORD_STACK)
			g_array_set_size(file->stack_rows, file->stack_rows->len + 1);
		if (stretch && place_stretch(file, stretch, &start_ns, &end_ns) &&
		    next_kept_part(file->import, &start_ns, end_ns, &part_end_ns))
			g_array_index(file->stack_rows, uint32_t, stretch->stack - 1) =
				STACK_WANTED;
	}
}

/* The kernel follows links in a path and the loader does not, but rules know a module by one. */
static const char *path_known_to_hook(const struct profile *rows, const struct raw_module *module)
{
	for (uint32_t id = 1; module->build_id && id <= profile_count(rows, TABLE_MODULES); id++)
		if (profile_module(rows, id)->path &&
		    g_strcmp0(profile_module(rows, id)->build_id, module->build_id) == 0)
			return profile_module(rows, id)->path;
	return module->path;
}

static bool read_texts(struct sample_file *file, const struct host_record_texts *record)
{
	size_t size = record->head.size - sizeof *record;
	if (record->head.size <= sizeof *record || size > MAX_TEXTS_BYTES)
		return false;
	size_t first_size = strnlen(record->texts, size) + 1;
	if (first_size >= size || record->texts[size - 1])
		return false;

	const char *first = g_string_chunk_insert_const(file->texts, record->texts);
	const char *second = g_string_chunk_insert_const(file->texts, record->texts + first_size);
	if (record->head.kind == HOST_RECORD_MODULE) {
		struct raw_module module = {first, *second ? second : NULL, record->file_bytes,
					    record->modified_ns};
		module.path =
			path_known_to_hook(profile_writer_rows(file->import->writer), &module);
		g_ptr_array_add(file->modules,
				(void *)stack_namer_module(file->import->namer, &module));
	} else if (record->head.kind == HOST_RECORD_CODE) {
		struct raw_python_code code = {.file = *first ? first : NULL,
					       .name = *second ? second : NULL,
					       .first_line = record->first_line};
		g_array_append_val(file->codes, code);
	} else if (file->notes++ < MAX_NOTES) {
		import_note(file->import->writer, file->process, "%s", first);
	}
	return true;
}

static bool resolve_frame(const struct sample_file *file, const struct spool_frame *frame,
			  struct raw_frame *raw)
{
	bool is_python = frame->kind == SPOOL_FRAME_PYTHON;
	uint32_t index = frame->module - 1;

	if (index >= (is_python ? file->codes->len : file->modules->len) ||
	    frame->address >= (is_python ? INT32_MAX : INT64_MAX))
		return false;
	*raw = (struct raw_frame){
		.module = is_python ? NULL : file->modules->pdata[index],
		.python = is_python ? &g_array_index(file->codes, struct raw_python_code, index)
				    : NULL,
		/* The symbolizer steps back into the call, and here there was none. */
		.address = frame->address + (frame->kind == SPOOL_FRAME_INTERRUPTED),
	};
	return true;
}

static bool read_stack(struct sample_file *file, const struct spool_stack *record)
{
	if (record->head.size < sizeof *record || record->depth > SPOOL_MAX_FRAMES ||
	    record->head.size < sizeof *record + record->depth * sizeof *record->frames ||
	    file->stacks_read == file->stack_rows->len)
		return false;

	uint32_t *row = &g_array_index(file->stack_rows, uint32_t, file->stacks_read++);
	if (*row != STACK_WANTED)
		return true;
	struct raw_frame *frames = (void *)g_array_set_size(file->frames, record->depth)->data;
	for (uint32_t i = 0; i < record->depth; i++)
		if (!resolve_frame(file, &record->frames[i], &frames[i]))
			return false;
	uint32_t flags = STACK_SAMPLED | (record->head.flags & SPOOL_STACK_CUT ? STACK_CUT : 0);
	*row = stack_namer_add(file->import->namer,
			       &(struct raw_stack){frames, record->depth, flags});
	return true;
}

static void add_row(struct sample_import *import, struct profile_host_sample *row)
{
	if (row->stack && import->rows_left > 0) {
		profile_add_host_sample(import->writer, row);
		import->rows_left--;
	}
	row->stack = 0;
}

static bool read_stretch(struct sample_file *file, const struct host_record_stretch *stretch)
{
	if (!stretch || stretch->stack - 1 >= file->stacks_read)
		return false;

	int64_t start_ns, end_ns, part_end_ns;
	struct sampled_thread *thread = place_stretch(file, stretch, &start_ns, &end_ns);
	uint32_t stack = g_array_index(file->stack_rows, uint32_t, stretch->stack - 1);
	uint32_t flags = stretch->head.flags & HOST_SAMPLE_BLOCKED;
	if (!thread || stack == STACK_WANTED)
		return true;
	/* The clock may have been set back. */
	for (start_ns = MAX(start_ns, thread->end_ns);
	     next_kept_part(file->import, &start_ns, end_ns, &part_end_ns);
	     start_ns = part_end_ns) {
		struct profile_host_sample *row = &thread->row;
		if (row->stack != stack || row->flags != flags || thread->end_ns != start_ns) {
			add_row(file->import, row);
			*row = (struct profile_host_sample){thread->id, stack, start_ns, 0, flags};
		}
		row->duration_ns += part_end_ns - start_ns;
		thread->end_ns = part_end_ns;
	}
	return true;
}

static bool read_record(struct sample_file *file, const struct spool_record *record)
{
	switch (record->kind) {
	case HOST_RECORD_MODULE:
	case HOST_RECORD_CODE:
	case HOST_RECORD_NOTE:
		return read_texts(file, (const void *)record);
	case HOST_RECORD_STACK:
		return read_stack(file, (const void *)record);
	case HOST_RECORD_STRETCH:
		return read_stretch(file, as_stretch(record));
	default:
		return true;
	}
}

static void read_file(struct sample_file *file)
{
	const struct profile *rows = profile_writer_rows(file->import->writer);
	g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(g_free);

	for (uint32_t id = 1; id <= profile_count(rows, TABLE_THREADS); id++) {
		if (profile_thread(rows, id)->process != file->process)
			continue;
		struct sampled_thread *thread = g_new0(struct sampled_thread, 1);
		thread->id = id;
		g_ptr_array_add(threads, thread);
		g_hash_table_insert(file->threads, GUINT_TO_POINTER(profile_thread(rows, id)->tid),
				    thread);
	}
	choose_stacks(file);
	spool_reader_rewind(file->reader);
	for (const struct spool_record *record;
	     !interrupt_requested() && (record = spool_reader_next(file->reader));) {
		if (!read_record(file, record)) {
			spool_reader_reject(file->reader, record);
			break;
		}
	}
	for (unsigned i = 0; i < threads->len; i++)
		add_row(file->import, &((struct sampled_thread *)threads->pdata[i])->row);

	enum spool_ending ending = spool_reader_ending(file->reader);
	bool is_being_written =
		ending == SPOOL_READ_CUT && profile_process(rows, file->process)->is_running;
	if (ending != SPOOL_READ_WHOLE && !is_being_written)
		import_note(file->import->writer, file->process,
			    "The file of --cpu's samples is %s, so the later ones are missing.",
			    ending == SPOOL_READ_CUT ? "cut short, as by a full disk" : "damaged");
}

static void import_file(struct sample_import *import, struct spool_reader *reader, uint32_t process)
{
	g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
	g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
	g_autoptr(GPtrArray) modules = g_ptr_array_new();
	g_autoptr(GArray) codes = g_array_new(false, false, sizeof(struct raw_python_code));
	g_autoptr(GArray) stack_rows = g_array_new(false, true, sizeof(uint32_t));
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct raw_frame));

	read_file(&(struct sample_file){import, reader, process, threads, texts, modules, codes,
					stack_rows, .frames = frames});
}

bool host_samples_import(struct profile_writer *writer, struct stack_namer *namer,
			 const GPtrArray *paths, uint32_t first_process, int64_t from_ns,
			 struct error *err)
{
	uint64_t one_in = choose_thinning(paths, from_ns);
	struct sample_import import = {writer, namer, from_ns, one_in, HOST_SAMPLES_MAX_ROWS};

	for (unsigned i = 0; i < paths->len; i++) {
		AUTO(spool_reader) *reader = open_samples(paths->pdata[i]);
		uint32_t process =
			reader ? spool_process_row(profile_writer_rows(writer),
						   spool_reader_header(reader), first_process)
			       : 0;
		if (process)
			import_file(&import, reader, process);
	}
	if (one_in > 1)
		import_note(
			writer, 0,
			"--cpu took more samples than a profile keeps, so it has those of about "
			"1 in %" G_GUINT64_FORMAT " moments, from all through the run.",
			one_in);
	return interrupt_requested() ? error_set(err, "interrupted")
				     : stack_namer_check(namer, err);
}
