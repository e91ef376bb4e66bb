#include "attrib/profile/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "attrib/profile/database.h"
#include "attrib/profile/event_block.h"
#include "attrib/profile/tables_private.h"
#include "attrib/profile/writer_private.h"

/* The rows of the checkpoint's table `state`. */
enum {
	WRITER_STATE = 1,
	CALLER_STATE,
};

struct checkpoint {
	char *folder;
	struct profile *profile;
	struct carry *writer_state;
	struct carry *caller_state;
};

static void add_archives(struct profile *profile, const char *folder)
{
	profile->archive = event_archive_create(folder, EVENT_FILE_PREFIX);
	profile->change_archive = event_archive_create(folder, CHANGE_FILE_PREFIX);
	profile->read_archive = event_archive_read;
	profile->destroy_archive = (GDestroyNotify)event_archive_destroy;
}

static void writer_carry(struct profile_writer *writer, struct carry *carry)
{
	CARRY(carry, writer->sums);
	CARRY(carry, writer->event_count);
	CARRY(carry, writer->frames_in_stacks);
	CARRY(carry, writer->settled_ns);
	carry_require(carry, writer->frames_in_stacks <= PROFILE_MAX_FRAMES_IN_STACKS);
	carry_events(carry, writer->lead_in);
	carry_events(carry, event_sorter_held(writer->sorter));
	event_archive_carry(writer->profile->archive, carry);
	event_archive_carry(writer->profile->change_archive, carry);
}

/* `files`, unless NULL, receives the ids of those that have a text. */
static bool copy_sources(sqlite3 *from, sqlite3 *to, GHashTable *files, struct error *err)
{
	g_autoptr(sqlite3_stmt) select =
		database_prepare(from, "SELECT file, text FROM sources", err);
	g_autoptr(sqlite3_stmt) insert =
		select ? database_prepare(to, "INSERT INTO sources VALUES (?, ?)", err) : NULL;
	int step;

	if (!insert)
		return false;
	while ((step = sqlite3_step(select)) == SQLITE_ROW) {
		sqlite3_bind_value(insert, 1, sqlite3_column_value(select, 0));
		sqlite3_bind_value(insert, 2, sqlite3_column_value(select, 1));
		if (!database_insert(insert, err))
			return false;
		if (files)
			g_hash_table_add(files, GUINT_TO_POINTER(sqlite3_column_int(select, 0)));
	}
	return step == SQLITE_DONE || database_fail(from, err);
}

/* ---- Resuming ---- */

bool checkpoint_is_in(const char *folder)
{
	g_autofree char *path = g_build_filename(folder, CHECKPOINT_NAME, NULL);

	return access(path, F_OK) == 0;
}

static struct carry *load_state(const struct profile *profile, int which)
{
	struct error ignored;
	g_autoptr(sqlite3_stmt) select =
		database_prepare(profile->db, "SELECT bytes FROM state WHERE rowid = ?", &ignored);

	if (!select || sqlite3_bind_int(select, 1, which) != SQLITE_OK ||
	    sqlite3_step(select) != SQLITE_ROW)
		return carry_create_for_loading("", 0, profile);

	const void *packed = sqlite3_column_blob(select, 0);
	return carry_create_for_loading(packed ?: "", sqlite3_column_bytes(select, 0), profile);
}

struct checkpoint *checkpoint_open(const char *folder, struct error *err)
{
	g_autofree char *path = g_build_filename(folder, CHECKPOINT_NAME, NULL);
	struct profile *profile = profile_open(path, err);
	if (!profile)
		return NULL;

	struct checkpoint checkpoint = {g_strdup(folder), profile,
					load_state(profile, WRITER_STATE),
					load_state(profile, CALLER_STATE)};
	return g_memdup2(&checkpoint, sizeof checkpoint);
}

void checkpoint_destroy(struct checkpoint *checkpoint)
{
	if (!checkpoint)
		return;
	carry_destroy(checkpoint->writer_state);
	carry_destroy(checkpoint->caller_state);
	profile_destroy(checkpoint->profile);
	g_free(checkpoint->folder);
	g_free(checkpoint);
}

struct carry *checkpoint_state(struct checkpoint *checkpoint)
{
	return checkpoint->caller_state;
}

bool checkpoint_reject(const struct checkpoint *checkpoint, struct error *err)
{
	return error_set(err,
			 "%s is damaged, or is from another version of attrib. Use the attrib that "
			 "recorded it",
			 checkpoint->profile->path);
}

static void copy_table(const struct profile *from, struct profile *to, enum profile_table table)
{
	for (uint32_t id = 1; id <= profile_count(from, table); id++) {
		union any_row row;

		memcpy(&row, tables_row(from, table, id), table_schemas[table].row_size);
		if (table == TABLE_SUMMARIES)
			row.summary.histogram = histogram_copy(row.summary.histogram);
		tables_append(to, table, &row);
		if (table != TABLE_GAPS)
			tables_index(to, table, id);
	}
}

bool checkpoint_resume(const struct checkpoint *checkpoint, struct profile_writer *writer,
		       struct error *err)
{
	struct profile *profile = writer->profile;

	/* First, so that the files of events are open before they can be dropped. */
	if (!profile->archive)
		add_archives(profile, checkpoint->folder);
	writer_carry(writer, checkpoint->writer_state);
	if (carry_has_failed(checkpoint->writer_state))
		return checkpoint_reject(checkpoint, err);
	for (int table = 0; table < TABLE_COUNT; table++)
		copy_table(checkpoint->profile, profile, table);
	return copy_sources(checkpoint->profile->db, profile->db, writer->files_with_text, err) &&
	       (!writer->temporary_path ||
		change_packer_copy_archive(profile, writer->may_consume, err));
}

/* ---- Going on ---- */

struct profile_writer *checkpoint_writer_create(const char *folder, struct error *err)
{
	struct profile_writer *writer = profile_writer_create_in(folder, NULL, err);

	if (writer) {
		event_sorter_destroy(writer->sorter);
		writer->sorter = event_sorter_create(folder, SIZE_MAX);
		add_archives(writer->profile, folder);
		change_packer_use_archive(writer->changes);
	}
	return writer;
}

size_t checkpoint_unsettled_count(const struct profile_writer *writer)
{
	return event_sorter_held_count(writer->sorter);
}

int64_t checkpoint_instant_leaving(struct profile_writer *writer, size_t count)
{
	const GArray *events = event_sorter_held(writer->sorter);

	return count && count <= events->len
		       ? event_time(
				 &g_array_index(events, struct profile_event, events->len - count))
		       : 0;
}

int64_t checkpoint_settled_ns(const struct profile_writer *writer)
{
	return writer->settled_ns;
}

bool checkpoint_settle(struct profile_writer *writer, int64_t until_ns, struct error *err)
{
	const GArray *held = event_sorter_held(writer->sorter);
	const struct profile_event *events = (const void *)held->data;
	size_t ready = 0;

	while (ready < held->len && event_time(&events[ready]) < until_ns)
		ready++;
	/* A free's wait is judged by the work during it, so it stays with that work. */
	for (size_t i = ready; i-- > ready / 2;) {
		if (profile_summary(writer->profile, events[i].summary)->key.flags &
			    KEY_MAY_DRAIN &&
		    events[i].call_ns + events[i].host_ns >= until_ns)
			until_ns = events[i].call_ns;
	}
	return ready < BLOCK_MAX_EVENTS / 4 || writer_settle(writer, until_ns, err);
}

int64_t checkpoint_first_drop_ns(const struct profile_writer *writer)
{
	return event_archive_first_drop_ns(writer->profile->archive);
}

bool checkpoint_drop_events(struct profile_writer *writer, int64_t before_ns)
{
	struct event_archive *events = writer->profile->archive;
	struct event_archive *changes = writer->profile->change_archive;
	bool events_are_older =
		event_archive_first_drop_ns(events) < event_archive_first_drop_ns(changes);

	return event_archive_drop(events_are_older ? events : changes, before_ns);
}

static bool insert_state(sqlite3 *db, const struct carry *state, struct error *err)
{
	g_autoptr(GBytes) packed = carry_pack(state);
	g_autoptr(sqlite3_stmt) insert = database_prepare(db, "INSERT INTO state VALUES (?)", err);

	if (!insert)
		return false;
	sqlite3_bind_blob64(insert, 1, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed),
			    SQLITE_STATIC);
	return database_insert(insert, err);
}

static bool write_draft(struct profile_writer *writer, const char *path, const struct carry *state,
			struct error *err)
{
	AUTO(carry) *own_state = carry_create_for_saving();
	struct profile copy = *writer->profile;

	writer_carry(writer, own_state);

	bool written = database_create(path, &copy.db, err) && tables_create_schema(&copy, err) &&
		       tables_save(&copy, err) &&
		       copy_sources(writer->profile->db, copy.db, NULL, err) &&
		       database_run(copy.db, "CREATE TABLE state (bytes BLOB)", err) &&
		       insert_state(copy.db, own_state, err) && insert_state(copy.db, state, err) &&
		       database_run(copy.db, "COMMIT", err);
	sqlite3_close(copy.db);
	return written;
}

/* Part of the spool goes next, so the checkpoint must have reached the disk. */
static bool put_in_place(int fd, const char *draft, const char *path, uint64_t *bytes,
			 struct error *err)
{
	struct stat info;

	if ((fsync(fd) != 0 && errno != EINVAL) || fstat(fd, &info) != 0 ||
	    rename(draft, path) != 0)
		return error_set(err, "%s", g_strerror(errno));
	*bytes = info.st_size;
	return true;
}

bool checkpoint_save(struct profile_writer *writer, const struct carry *state, int64_t span_ns,
		     uint64_t *bytes, struct error *err)
{
	g_autofree char *path = g_build_filename(writer->folder, CHECKPOINT_NAME, NULL);
	g_autofree char *draft =
		g_build_filename(writer->folder, PROFILE_DRAFT_PREFIX CHECKPOINT_NAME, NULL);

	/* One that could not be opened would cost the whole run. */
	if (!tables_check(writer->profile, err) ||
	    !change_packer_flush(writer->changes, writer->profile, err) ||
	    !event_archive_sync(writer->profile->change_archive, span_ns, err) ||
	    !event_archive_sync(writer->profile->archive, span_ns, err))
		return false;

	AUTO_CLOSE int fd = open(draft, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
	if (fd < 0)
		return error_from_errno(err, "cannot write %s", draft);
	if (write_draft(writer, draft, state, err) && put_in_place(fd, draft, path, bytes, err))
		return true;
	unlink(draft);
	return error_wrap(err, "cannot write %s", path);
}
