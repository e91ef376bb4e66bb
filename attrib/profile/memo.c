#include "attrib/profile/memo.h"

#include <zstd.h>

#include "attrib/profile/database.h"
#include "attrib/profile/tables_private.h"

/* Fewer are scanned in under a second. */
#define MIN_EVENTS 20000000
#define ROOM_BYTES (2 << 20)
#define MAX_UNPACKED_BYTES (64 << 20)
#define COMPRESSION_LEVEL 1

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_blob, sqlite3_blob_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

bool memo_make_room(const struct profile *profile, struct error *err)
{
	const char *setting = g_getenv("ATTRIB_MEMO_EVENTS");
	int64_t least = setting ? g_ascii_strtoll(setting, NULL, 10) : MIN_EVENTS;

	if (profile_event_count(profile) < least || profile_events_from_ns(profile))
		return true;
	return database_run(profile->db,
			    "CREATE TABLE memo (id INTEGER PRIMARY KEY, bytes BLOB);"
			    "INSERT INTO memo VALUES (1, zeroblob" G_STRINGIFY(ROOM_BYTES) ")",
			    err);
}

static sqlite3_blob *open_room(sqlite3 *db, bool to_write)
{
	sqlite3_blob *room = NULL;

	sqlite3_blob_open(db, "main", "memo", "bytes", 1, to_write, &room);
	return room;
}

bool memo_has_room(const char *path)
{
	g_autoptr(sqlite3) db = NULL;
	struct error ignored;
	uint32_t version;

	return database_open(path, &db, &version, &ignored) && !database_lacks(db, "memo", "bytes");
}

void memo_write(const struct profile *profile, const void *bytes, size_t size)
{
	g_autoptr(ZSTD_CCtx) compressor = ZSTD_createCCtx();
	g_autofree void *packed = g_malloc(ROOM_BYTES);
	g_autoptr(sqlite3) db = NULL;
	struct error ignored;

	ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);

	size_t packed_size = ZSTD_compress2(compressor, packed, ROOM_BYTES, bytes, size);
	if (ZSTD_isError(packed_size) || !database_open_to_overwrite(profile->db, &db, &ignored))
		return;

	g_autoptr(sqlite3_blob) room = open_room(db, true);
	if (room)
		sqlite3_blob_write(room, packed, (int)packed_size, 0);
}

GBytes *memo_read(const struct profile *profile)
{
	g_autoptr(sqlite3_blob) room = open_room(profile->db, false);

	if (!room)
		return NULL;

	int room_size = MIN(sqlite3_blob_bytes(room), ROOM_BYTES);
	g_autofree void *packed = g_malloc(room_size);
	if (sqlite3_blob_read(room, packed, room_size, 0) != SQLITE_OK)
		return NULL;

	size_t packed_size = ZSTD_findFrameCompressedSize(packed, room_size);
	unsigned long long size = ZSTD_getFrameContentSize(packed, room_size);
	if (ZSTD_isError(packed_size) || size > MAX_UNPACKED_BYTES)
		return NULL;

	g_autofree void *bytes = g_malloc(size);
	if (ZSTD_decompress(bytes, size, packed, packed_size) != size)
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&bytes), size);
}
