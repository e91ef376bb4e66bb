#include "attrib/profile/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <zstd.h>

#include "attrib/profile/change_packer.h"
#include "attrib/profile/database.h"
#include "attrib/profile/memo.h"
#include "attrib/profile/tables_private.h"
#include "attrib/profile/writer_private.h"
#include "attrib/util/out_of_memory.h"

#define SORT_BATCH_EVENTS (1 << 20)
#define SOURCE_COMPRESSION_LEVEL 6

static bool cannot_write(const struct profile_writer *writer, struct error *err)
{
	return error_wrap(err, "cannot write %s", writer->profile->path);
}

static bool create_temporary(struct profile_writer *writer, const char *directory,
			     struct error *err)
{
	g_autofree char *path = g_build_filename(directory, PROFILE_DRAFT_PREFIX "XXXXXX", NULL);
	AUTO_CLOSE int fd = temporary_file_create(path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return error_set(err, "%s", g_strerror(errno));
	writer->temporary_path = g_steal_pointer(&path);
	return true;
}

struct profile_writer *profile_writer_create(const char *path, struct error *err)
{
	g_autofree char *drafts = path ? g_path_get_dirname(path) : g_strdup(g_get_tmp_dir());

	return profile_writer_create_in(drafts, path, err);
}

struct profile_writer *profile_writer_create_in(const char *drafts, const char *path,
						struct error *err)
{
	AUTO(profile_writer) *writer = g_new0(struct profile_writer, 1);

	writer->profile = tables_create(path ? path : "a temporary profile");
	writer->sorter = event_sorter_create(drafts, SORT_BATCH_EVENTS);
	writer->changes = change_packer_create();
	writer->folder = g_strdup(drafts);
	writer->files_with_text = g_hash_table_new(NULL, NULL);
	writer->summed = g_hash_table_new(NULL, NULL);
	writer->lead_in = g_array_new(false, false, sizeof(struct profile_event));
	if ((path && !create_temporary(writer, drafts, err)) ||
	    !database_create(writer->temporary_path, &writer->profile->db, err) ||
	    !tables_create_schema(writer->profile, err)) {
		cannot_write(writer, err);
		return NULL;
	}
	return g_steal_pointer(&writer);
}

void profile_writer_destroy(struct profile_writer *writer)
{
	if (!writer)
		return;
	profile_destroy(writer->profile);
	if (writer->temporary_path)
		unlink(writer->temporary_path);
	event_sorter_destroy(writer->sorter);
	change_packer_destroy(writer->changes);
	g_hash_table_unref(writer->files_with_text);
	g_hash_table_unref(writer->summed);
	g_array_unref(writer->lead_in);
	g_free(writer->folder);
	g_free(writer->temporary_path);
	g_free(writer);
}

static uint32_t add_sample(struct profile *profile, struct profile_sample sample)
{
	int64_t count = sample.count;

	sample.count = 0;
	uint32_t id = tables_intern(profile, TABLE_SAMPLES, &sample);
	struct profile_sample *row = tables_row(profile, TABLE_SAMPLES, id);
	if (!amount_add(&row->count, count))
		row->count = -1; /* so that finishing fails */
	return id;
}

uint32_t profile_add_row(struct profile_writer *writer, enum profile_table table, const void *row)
{
	union any_row bare;

	switch (table) {
	case TABLE_RUNS:
	case TABLE_PROCESSES:
		return tables_append(writer->profile, table, row);
	case TABLE_DEVICES:
		bare.device = *(const struct profile_device *)row;
		bare.device.busy_ns = bare.device.shared_ns = 0;
		return tables_intern(writer->profile, table, &bare);
	case TABLE_SUMMARIES:
		bare.summary = (struct profile_summary){.key = *(const struct profile_key *)row};
		return tables_intern(writer->profile, table, &bare);
	case TABLE_SAMPLES:
		return add_sample(writer->profile, *(const struct profile_sample *)row);
	case TABLE_GAPS:
		return 0;
	default:
		return tables_intern(writer->profile, table, row);
	}
}

#define X(singular, plural, constant, version)                                                     \
	uint32_t profile_add_##singular(struct profile_writer *writer,                             \
					const struct profile_##singular *row)                      \
	{                                                                                          \
		return profile_add_row(writer, TABLE_##constant, row);                             \
	}
PROFILE_TABLES(X)
#undef X

/* The fuller the profile, the sooner stacks are cut, so that later ones still get sites. */
size_t profile_stack_depth_limit(size_t frames_so_far)
{
	if (frames_so_far < PROFILE_MAX_FRAMES_IN_STACKS / 8)
		return PROFILE_MAX_STACK_DEPTH;
	if (frames_so_far < PROFILE_MAX_FRAMES_IN_STACKS / 2)
		return 512;
	return MIN(128, PROFILE_MAX_FRAMES_IN_STACKS - frames_so_far);
}

size_t profile_writer_depth_limit(const struct profile_writer *writer)
{
	return profile_stack_depth_limit(writer->frames_in_stacks);
}

uint32_t profile_add_frames_as_stack(struct profile_writer *writer, const uint32_t *frames,
				     size_t depth, uint32_t flags)
{
	static const struct profile_note cut_note = {
		.text = "The run has so many deep stacks that the later ones lost their outer "
			"frames. Their times are whole, but some callers are missing; record less "
			"with --capture-range.",
	};
	struct profile_stack stack = {.flags = flags};
	size_t limit = profile_writer_depth_limit(writer);

	if (depth > limit) {
		depth = limit;
		stack.flags |= STACK_TOO_DEEP;
		if (limit < PROFILE_MAX_STACK_DEPTH)
			profile_add_note(writer, &cut_note);
	}
	for (size_t i = depth; i-- > 0;)
		stack.node =
			profile_add_node(writer, &(struct profile_node){stack.node, frames[i]});

	uint32_t known = profile_count(writer->profile, TABLE_STACKS);
	uint32_t id = profile_add_stack(writer, &stack);
	if (id > known)
		writer->frames_in_stacks += depth;
	return id;
}

void profile_replace_run(struct profile_writer *writer, uint32_t id, const struct profile_run *row)
{
	tables_replace(writer->profile, TABLE_RUNS, id, row);
}

void profile_replace_process(struct profile_writer *writer, uint32_t id,
			     const struct profile_process *row)
{
	tables_replace(writer->profile, TABLE_PROCESSES, id, row);
}

void profile_replace_row(struct profile_writer *writer, enum profile_table table, uint32_t id,
			 const void *row)
{
	tables_unindex(writer->profile, table, id);
	tables_replace(writer->profile, table, id, row);
	tables_index(writer->profile, table, id);
}

const struct profile *profile_writer_rows(const struct profile_writer *writer)
{
	return writer->profile;
}

bool profile_writer_has_source(const struct profile_writer *writer, uint32_t file)
{
	return g_hash_table_contains(writer->files_with_text, GUINT_TO_POINTER(file));
}

bool profile_add_source(struct profile_writer *writer, uint32_t file, const void *text, size_t size,
			struct error *err)
{
	if (size > PROFILE_MAX_SOURCE_BYTES ||
	    !g_hash_table_add(writer->files_with_text, GUINT_TO_POINTER(file)))
		return true;
	g_autofree void *packed = g_malloc(ZSTD_compressBound(size));
	size_t packed_size = ZSTD_compress(packed, ZSTD_compressBound(size), text, size,
					   SOURCE_COMPRESSION_LEVEL);
	if (ZSTD_isError(packed_size))
		return error_set(err, "%s", ZSTD_getErrorName(packed_size));
	g_autoptr(sqlite3_stmt) insert =
		database_prepare(writer->profile->db, "INSERT INTO sources VALUES (?, ?)", err);
	if (!insert)
		return cannot_write(writer, err);
	sqlite3_bind_int64(insert, 1, file);
	sqlite3_bind_blob64(insert, 2, packed, packed_size, SQLITE_STATIC);
	return database_insert(insert, err) || cannot_write(writer, err);
}

bool profile_add_event(struct profile_writer *writer, const struct profile_event *event,
		       struct error *err)
{
	if (!event->summary || event->summary > profile_count(writer->profile, TABLE_SUMMARIES) ||
	    !event_is_valid(event, &profile_summary(writer->profile, event->summary)->key,
			    &writer->sums))
		return error_set(err, "an event has an impossible time or size");
	writer->event_count++;
	return event_sorter_add(writer->sorter, event, err);
}

bool profile_add_memory_change(struct profile_writer *writer, const struct memory_change *change,
			       struct error *err)
{
	return change_packer_add(writer->changes, writer->profile, change, err) ||
	       cannot_write(writer, err);
}

void profile_writer_keep_from(struct profile_writer *writer, int64_t from_ns)
{
	writer->keep_from_ns = from_ns;
}

void profile_writer_may_consume(struct profile_writer *writer)
{
	writer->may_consume = true;
}

/* Checks the tables as a reader will, so that no profile is written that cannot be opened. */
static bool write_events(struct profile_writer *writer, struct error *err)
{
	/* No row is looked up from here on, and the gaps need the room. */
	for (int table = 0; table < TABLE_COUNT; table++)
		g_hash_table_remove_all(writer->profile->ids[table]);
	return change_packer_flush(writer->changes, writer->profile, err) &&
	       writer_settle_all(writer, err) && tables_check(writer->profile, err);
}

static bool rename_without_replacing(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return true;
	/* Network file systems lack that flag, and some lack hard links too. */
	if (errno != EEXIST && link(from, to) == 0)
		return unlink(from) == 0;
	if (errno == EEXIST || access(to, F_OK) == 0) {
		errno = EEXIST;
		return false;
	}
	return rename(from, to) == 0;
}

static bool put_in_place(struct profile_writer *writer, bool replace, struct error *err)
{
	const char *from = writer->temporary_path, *to = writer->profile->path;
	AUTO_CLOSE int fd = open(from, O_RDONLY | O_CLOEXEC);

	/* The spool goes next, so the profile must have reached the disk. */
	if (fd < 0 || (fsync(fd) != 0 && errno != EINVAL) ||
	    !(replace ? rename(from, to) == 0 : rename_without_replacing(from, to)))
		return error_set(err, "%s", g_strerror(errno));
	g_clear_pointer(&writer->temporary_path, g_free);
	return true;
}

bool profile_writer_finish(struct profile_writer *writer, bool replace, struct error *err)
{
	struct profile *profile = writer->profile;

	if (!write_events(writer, err) || !tables_save(profile, err) ||
	    !memo_make_room(profile, err) || !database_run(profile->db, "COMMIT", err))
		return cannot_write(writer, err);
	/* The caller opens the file next, and must not hold every row twice. */
	writer->profile = tables_create(profile->path);
	profile_destroy(profile);
	g_clear_pointer(&writer->sorter, event_sorter_destroy);
	return put_in_place(writer, replace, err) || cannot_write(writer, err);
}

struct profile *profile_writer_finish_and_open(struct profile_writer *writer, struct error *err)
{
	if (!write_events(writer, err) || !database_run(writer->profile->db, "COMMIT", err)) {
		cannot_write(writer, err);
		return NULL;
	}
	return g_steal_pointer(&writer->profile);
}
