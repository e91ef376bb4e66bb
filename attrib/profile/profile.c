#include "attrib/profile/profile.h"

#include <inttypes.h>
#include <xxhash.h>
#include <zstd.h>

#include "attrib/profile/database.h"
#include "attrib/profile/event_block.h"
#include "attrib/profile/tables_private.h"

struct scan {
	const struct profile *profile;
	struct time_window window;
	event_visitor visit;
	void *context;
	struct block_codec *codec;
	struct profile_event *events;
	struct key_traits *traits; /* by summary: far quicker to reach than a large job's keys */
	struct event_sums sums;
	int64_t latest_ns;
	bool stopped;
};

bool profile_report_damage(const struct profile *profile, struct error *err)
{
	struct error cause = *err;

	return error_set(err, "%s is damaged (%s); copy it again, or record it again",
			 profile->path, cause.message);
}

bool profile_is_at(const char *path)
{
	return database_is_profile(path);
}

struct profile *profile_open(const char *path, struct error *err)
{
	AUTO(profile) *profile = tables_create(path);

	if (!database_open(path, &profile->db, &profile->version, err)) {
		error_wrap(err, "cannot read %s", path);
		return NULL;
	}
	if (!tables_load(profile, err) || !tables_check(profile, err)) {
		profile_report_damage(profile, err);
		return NULL;
	}
	return g_steal_pointer(&profile);
}

static GBytes *decompress_source(const void *packed, size_t packed_size)
{
	unsigned long long size = ZSTD_getFrameContentSize(packed, packed_size);

	if (size > PROFILE_MAX_SOURCE_BYTES)
		return NULL;
	g_autofree char *text = g_malloc0(size + 1);
	if (ZSTD_decompress(text, size, packed, packed_size) != size)
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&text), size);
}

static bool read_source(const struct profile *profile, uint32_t file, GBytes **text,
			struct error *err)
{
	g_autoptr(sqlite3_stmt) select =
		database_prepare(profile->db, "SELECT text FROM sources WHERE rowid = ?", err);

	if (!select)
		return false;
	sqlite3_bind_int64(select, 1, file);
	int step = sqlite3_step(select);
	if (step != SQLITE_ROW)
		return step == SQLITE_DONE || database_fail(profile->db, err);
	const void *packed = sqlite3_column_blob(select, 0);
	*text = packed ? decompress_source(packed, sqlite3_column_bytes(select, 0)) : NULL;
	return *text || error_set(err, "the text of file %u does not unpack", file);
}

bool profile_read_source(const struct profile *profile, uint32_t file, GBytes **text,
			 struct error *err)
{
	*text = NULL;
	return read_source(profile, file, text, err) || profile_report_damage(profile, err);
}

char *profile_source_hash(const void *text, size_t size)
{
	return g_strdup_printf("%016" PRIx64, (uint64_t)XXH3_64bits(text, size));
}

static bool events_are_valid(struct scan *scan, size_t count)
{
	uint32_t summaries = profile_count(scan->profile, TABLE_SUMMARIES);
	struct event_sums sums = scan->sums;
	int64_t latest_ns = scan->latest_ns;

	for (const struct profile_event *event = scan->events; count--; event++) {
		if (!event->summary || event->summary > summaries ||
		    event_time(event) < latest_ns ||
		    !event_fits(event, scan->traits[event->summary], &sums))
			return false;
		latest_ns = event_time(event);
	}
	scan->sums = sums;
	scan->latest_ns = latest_ns;
	return true;
}

static bool visit_block(struct scan *scan, const void *block, size_t size, int64_t count)
{
	size_t first = 0,
	       end = block_decode(scan->codec, scan->profile->version, block, size, scan->events);

	if (!end || (int64_t)end != count || !events_are_valid(scan, end))
		return false;
	while (first < end && event_time(&scan->events[first]) < scan->window.from_ns)
		first++;
	while (first < end && event_time(&scan->events[end - 1]) >= scan->window.to_ns)
		end--;
	if (first < end)
		scan->stopped = !scan->visit(scan->context, scan->events + first, end - first);
	return true;
}

int64_t profile_event_count(const struct profile *profile)
{
	int64_t count = 0;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SUMMARIES); id++)
		count += profile_summary(profile, id)->count;
	return count;
}

static bool scan_blocks(struct scan *scan, struct error *err)
{
	enum {
		ID,
		FIRST_NS,
		LAST_NS,
		COUNT,
		EVENTS
	};
	sqlite3 *db = scan->profile->db;
	g_autoptr(sqlite3_stmt) select =
		database_prepare(db,
				 "SELECT id, first_ns, last_ns, count, CASE WHEN last_ns >= ?1 "
				 "THEN events END FROM event_blocks NOT INDEXED",
				 err);
	int64_t id = 0, remaining = profile_event_count(scan->profile);
	int step;

	if (!select)
		return false;
	/* SQLite reads every column that is selected, so skipped blocks must not be. */
	sqlite3_bind_int64(select, 1, scan->window.from_ns);
	while ((step = sqlite3_step(select)) == SQLITE_ROW) {
		int64_t count = sqlite3_column_int64(select, COUNT);

		if (sqlite3_column_int64(select, ID) != ++id || count < 1 || count > remaining)
			return error_set(err, "event block %" PRId64 " is out of place", id);
		remaining -= count;
		if (scan->stopped || sqlite3_column_int64(select, FIRST_NS) >= scan->window.to_ns)
			return true;
		if (sqlite3_column_int64(select, LAST_NS) < scan->window.from_ns)
			continue;
		const void *block = sqlite3_column_blob(select, EVENTS);
		if (!block ||
		    !visit_block(scan, block, sqlite3_column_bytes(select, EVENTS), count))
			return error_set(err, "event block %" PRId64 " is invalid", id);
	}
	if (step != SQLITE_DONE)
		return database_fail(db, err);
	return !remaining || scan->profile->archive || profile_events_from_ns(scan->profile) ||
	       error_set(err, "%" PRId64 " events are missing", remaining);
}

static bool visit_archived(void *context, const struct packed_block *block, struct error *err)
{
	struct scan *scan = context;

	if (!visit_block(scan, block->bytes, block->size, (int64_t)block->count))
		return error_set(err, "a block of the run's earlier events is invalid");
	return !scan->stopped;
}

static bool scan_archive(struct scan *scan, struct error *err)
{
	return !scan->profile->archive ||
	       scan->profile->read_archive(scan->profile->archive, scan->window, false,
					   visit_archived, scan, err) ||
	       scan->stopped;
}

int64_t profile_instant_leaving(const struct profile *profile, int64_t count)
{
	struct error ignored; /* left to the scan */
	g_autoptr(sqlite3_stmt) select = database_prepare(
		profile->db, "SELECT count, last_ns FROM event_blocks ORDER BY rowid DESC",
		&ignored);

	for (; select && sqlite3_step(select) == SQLITE_ROW;
	     count -= CLAMP(sqlite3_column_int64(select, 0), 1, BLOCK_MAX_EVENTS))
		if (count <= 0)
			return CLAMP(sqlite3_column_int64(select, 1), 0, PROFILE_MAX_INSTANT);
	return 0;
}

int64_t profile_events_from_ns(const struct profile *profile)
{
	int64_t from_ns = 0;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_RUNS); id++)
		from_ns = MAX(from_ns, profile_run(profile, id)->events_from_ns);
	return from_ns;
}

bool profile_scan(const struct profile *profile, struct time_window window, event_visitor visit,
		  void *context, struct error *err)
{
	AUTO(block_codec) *codec = block_codec_create();
	g_autofree struct profile_event *events = g_new(struct profile_event, BLOCK_MAX_EVENTS);
	uint32_t summaries = profile_count(profile, TABLE_SUMMARIES);
	g_autofree struct key_traits *traits = g_new(struct key_traits, (size_t)summaries + 1);
	struct scan scan = {profile, window, visit, context, codec, events, .traits = traits};

	for (uint32_t id = 1; id <= summaries; id++)
		traits[id] = key_traits(&profile_summary(profile, id)->key);
	return (scan_archive(&scan, err) && scan_blocks(&scan, err)) ||
	       profile_report_damage(profile, err);
}
