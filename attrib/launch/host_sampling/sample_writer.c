#include "attrib/launch/host_sampling/sample_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "attrib/import/spool/sample_files.h"
#include "attrib/import/spool/storage.h"

#define MAX_REMEMBERED (1 << 18)

struct sample_writer {
	int fd; /* -1 after a failure */
	GByteArray *pending;
	GByteArray *preamble; /* of the next file: the header, and all but stacks and stretches */
	/* Ids, by a digest of the record: */
	GHashTable *text_ids;
	GHashTable *stack_ids; /* in this file */
	GHashTable *notes;     /* their formats */
	uint32_t counts[HOST_RECORD_NOTE + 1];
	int64_t epoch_offset_ns;
	char *folder;
	char *stem;
	struct storage_limits limits;
	struct {
		unsigned number;
		int64_t began_us;
		int64_t bytes;
		int64_t stretch_bytes;
	} part;
};

static int64_t epoch_offset_ns(void)
{
	return (g_get_real_time() - g_get_monotonic_time()) * 1000;
}

static void append(struct sample_writer *writer, const void *bytes, size_t length)
{
	g_byte_array_append(writer->pending, bytes, length);
}

static void open_part(struct sample_writer *writer, unsigned number)
{
	g_autofree char *path =
		number ? g_strdup_printf("%s.part%u" HOST_SAMPLE_SUFFIX, writer->stem, number)
		       : g_strconcat(writer->stem, HOST_SAMPLE_SUFFIX, NULL);

	writer->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	writer->part = (__typeof__(writer->part)){number, .began_us = g_get_monotonic_time()};
	writer->counts[HOST_RECORD_STACK] = 0;
	g_hash_table_remove_all(writer->stack_ids);
	append(writer, writer->preamble->data, writer->preamble->len);
}

struct sample_writer *sample_writer_create(const char *spool_path,
					   const struct spool_header *header)
{
	AUTO(sample_writer) *writer = g_new(struct sample_writer, 1);
	struct spool_header own = *header;
	struct error ignored;

	*writer = (struct sample_writer){
		.pending = g_byte_array_new(),
		.preamble = g_byte_array_new(),
		.text_ids = g_hash_table_new(NULL, NULL),
		.stack_ids = g_hash_table_new(NULL, NULL),
		.notes = g_hash_table_new(NULL, NULL),
		.epoch_offset_ns = epoch_offset_ns(),
		.folder = g_path_get_dirname(spool_path),
		.stem = host_sample_stem_of(spool_path),
	};
	AUTO(run_description) *run = run_description_read(writer->folder, &ignored);
	if (run)
		writer->limits = run->storage;
	own.version = SPOOL_VERSION; /* it may be a stub's */
	memset(own.rings, 0, sizeof own.rings);
	g_byte_array_append(writer->preamble, (const uint8_t *)&own, sizeof own);
	open_part(writer, 0);
	return writer->fd >= 0 ? g_steal_pointer(&writer) : NULL;
}

void sample_writer_destroy(struct sample_writer *writer)
{
	if (!writer)
		return;
	sample_writer_flush(writer);
	auto_close(&writer->fd);
	g_byte_array_unref(writer->pending);
	g_byte_array_unref(writer->preamble);
	g_hash_table_unref(writer->text_ids);
	g_hash_table_unref(writer->stack_ids);
	g_hash_table_unref(writer->notes);
	g_free(writer->folder);
	g_free(writer->stem);
	g_free(writer);
}

static bool is_part_done(const struct sample_writer *writer)
{
	int64_t age_ns = (g_get_monotonic_time() - writer->part.began_us) * 1000;
	int64_t defining_bytes = writer->part.bytes - writer->part.stretch_bytes;
	struct stat info;

	/* The next file defines its stacks again, which must not be most of all that is written. */
	return age_ns >= sample_files_span_ns(&writer->limits) ||
	       writer->part.stretch_bytes >=
		       MAX(sample_files_bytes(&writer->limits), defining_bytes) ||
	       (fstat(writer->fd, &info) == 0 && info.st_nlink == 0);
}

bool sample_writer_turn_file(struct sample_writer *writer)
{
	if (writer->fd < 0 || !is_part_done(writer) || !sample_writer_flush(writer))
		return false;
	close(writer->fd);
	open_part(writer, writer->part.number + 1);
	sample_writer_flush(writer);
	return true;
}

bool sample_writer_flush(struct sample_writer *writer)
{
	GByteArray *pending = writer->pending;
	int64_t offset_ns = epoch_offset_ns();

	if (writer->fd >= 0 && pending->len &&
	    (storage_free_bytes(writer->folder) < storage_stopping_level(&writer->limits) ||
	     write(writer->fd, pending->data, pending->len) != (ssize_t)pending->len)) {
		close(writer->fd);
		writer->fd = -1;
	}
	writer->part.bytes += pending->len;
	g_byte_array_set_size(pending, 0);
	/* Follow a clock that has been set, but not the noise of reading two clocks. */
	if (ABS(offset_ns - writer->epoch_offset_ns) > 1000000 &&
	    ABS(offset_ns - epoch_offset_ns()) < 10000)
		writer->epoch_offset_ns = offset_ns;
	return writer->fd >= 0;
}

/* Ends the record that starts at `start`, and takes it back if it was written before. */
static uint32_t define(struct sample_writer *writer, size_t start)
{
	static const uint8_t zeros[SPOOL_ALIGNMENT];

	append(writer, zeros, -writer->pending->len % SPOOL_ALIGNMENT);
	struct spool_record *head = (struct spool_record *)(writer->pending->data + start);
	head->size = writer->pending->len - start;

	bool is_stack = head->kind == HOST_RECORD_STACK;
	GHashTable *ids = is_stack ? writer->stack_ids : writer->text_ids;
	void *digest = GSIZE_TO_POINTER(XXH3_64bits(head, head->size));
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, digest));
	if (id) {
		g_byte_array_set_size(writer->pending, start);
		return id;
	}
	if (g_hash_table_size(ids) == MAX_REMEMBERED)
		g_hash_table_remove_all(ids);
	if (!is_stack)
		g_byte_array_append(writer->preamble, (const uint8_t *)head, head->size);
	id = ++writer->counts[head->kind];
	g_hash_table_insert(ids, digest, GUINT_TO_POINTER(id));
	return id;
}

static uint32_t define_texts(struct sample_writer *writer, const struct host_record_texts *record,
			     const char *first, const char *second)
{
	size_t start = writer->pending->len;

	append(writer, record, sizeof *record);
	append(writer, first, strlen(first) + 1);
	append(writer, second, strlen(second) + 1);
	return define(writer, start);
}

uint32_t sample_writer_module(struct sample_writer *writer, struct mapped_module *module)
{
	struct host_record_texts record = {.head.kind = HOST_RECORD_MODULE,
					   .file_bytes = module->file_bytes,
					   .modified_ns = module->file->modified_ns};

	if (!module->id)
		module->id =
			define_texts(writer, &record, module->path, module->file->build_id ?: "");
	return module->id;
}

uint32_t sample_writer_code(struct sample_writer *writer, struct python_code *code)
{
	struct host_record_texts record = {.head.kind = HOST_RECORD_CODE,
					   .first_line = code->first_line};

	if (!code->id)
		code->id = define_texts(writer, &record, code->file, code->name);
	return code->id;
}

uint32_t sample_writer_stack(struct sample_writer *writer, const struct spool_frame *frames,
			     size_t depth, uint16_t flags)
{
	struct spool_stack record = {.head = {0, HOST_RECORD_STACK, flags}, .depth = depth};
	size_t start = writer->pending->len;

	append(writer, &record, sizeof record);
	append(writer, frames, depth * sizeof *frames);
	return define(writer, start);
}

void sample_writer_stretch(struct sample_writer *writer, struct host_record_stretch stretch)
{
	stretch.head.size = sizeof stretch;
	stretch.head.kind = HOST_RECORD_STRETCH;
	stretch.start_ns += writer->epoch_offset_ns;
	stretch.end_ns += writer->epoch_offset_ns;
	append(writer, &stretch, sizeof stretch);
	writer->part.stretch_bytes += sizeof stretch;
}

void sample_writer_note(struct sample_writer *writer, const char *format, ...)
{
	va_list arguments;

	if (!g_hash_table_add(writer->notes, (char *)format))
		return;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	define_texts(writer, &(struct host_record_texts){.head.kind = HOST_RECORD_NOTE}, text, "");
}
