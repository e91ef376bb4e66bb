#include "attrib/profile/database.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "attrib/profile/schema.h"
#include "attrib/util/cleanup.h"

/* Offsets in SQLite's file header. */
enum {
	HEADER_PAGE_SIZE = 16,
	HEADER_PAGE_COUNT = 28,
	HEADER_USER_VERSION = 60,
	HEADER_APPLICATION_ID = 68,
	HEADER_SIZE = 100,
};

static const char sqlite_magic[] = "SQLite format 3";

#define COPY_AGAIN "; copy it again from where it was recorded"

static uint32_t big_endian(const uint8_t *bytes, size_t size)
{
	uint32_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[i];
	return value;
}

static bool check_header(const uint8_t *header, int64_t file_size, struct error *err)
{
	uint32_t version = big_endian(header + HEADER_USER_VERSION, 4);
	uint32_t page_size = big_endian(header + HEADER_PAGE_SIZE, 2);
	int64_t size = (int64_t)big_endian(header + HEADER_PAGE_COUNT, 4) *
		       (page_size == 1 ? 65536 : page_size);

	if (big_endian(header + HEADER_APPLICATION_ID, 4) != PROFILE_APPLICATION_ID || !version)
		return error_set(err, "it is another program's SQLite database, not an attrib "
				      "profile; 'attrib run PROGRAM' makes one");
	if (version > PROFILE_FORMAT_VERSION)
		return error_set(err,
				 "it has format version %u, from a newer attrib; this one reads up "
				 "to version %d, so upgrade it",
				 version, PROFILE_FORMAT_VERSION);
	if (file_size < size)
		return error_set(err,
				 "it is truncated, at %" PRId64 " of %" PRId64 " bytes" COPY_AGAIN,
				 file_size, size);
	return true;
}

static bool is_compressed(const uint8_t *header)
{
	static const char *const signatures[] = {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ",
						 "PK\3\4"};

	for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
		if (memcmp(header, signatures[i], strlen(signatures[i])) == 0)
			return true;
	return false;
}

static bool check_file(const char *path, uint32_t *version, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	uint8_t header[HEADER_SIZE] = {0};
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return error_set(err, "%s", g_strerror(errno));
	if (!S_ISREG(status.st_mode))
		return error_set(err, "it is not a regular file; name a .attrib file");
	ssize_t size = read(fd, header, sizeof(header));
	if (size < 0)
		return error_set(err, "%s", g_strerror(errno));
	if (size == 0)
		return error_set(err, "the file is empty" COPY_AGAIN);
	if (is_compressed(header))
		return error_set(err,
				 "it is a compressed file, not an attrib profile; unpack it first");
	if (memcmp(header, sqlite_magic, MIN(sizeof(sqlite_magic), (size_t)size)) != 0)
		return error_set(err,
				 "it is not an attrib profile; 'attrib run PROGRAM' makes one");
	if (size < HEADER_SIZE)
		return error_set(err, "it is truncated, at %zd bytes" COPY_AGAIN, size);
	*version = big_endian(header + HEADER_USER_VERSION, 4);
	return check_header(header, status.st_size, err);
}

bool database_is_profile(const char *path)
{
	uint8_t header[HEADER_SIZE];

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && read(fd, header, sizeof(header)) == sizeof(header) &&
	       big_endian(header + HEADER_APPLICATION_ID, 4) == PROFILE_APPLICATION_ID;
}

/* SQLite makes the name of a temporary file in a buffer of 512 bytes, so its own code must see its
 * own limit, and is given a name where $TMPDIR leaves no room for one. */
static int open_file(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, sqlite3_file *file,
		     int flags, int *flags_out)
{
	sqlite3_vfs *own = sqlite3_vfs_find(NULL);

	if (!name && strlen(g_get_tmp_dir()) > (size_t)own->mxPathname / 2) {
		g_autofree char *unique = g_uuid_string_random();
		g_autofree char *path = g_strdup_printf("%s/.attrib-%s", g_get_tmp_dir(), unique);
		name = g_intern_string(path); /* it must outlast the file */
	}
	return own->xOpen(own, name, file, flags, flags_out);
}

/* SQLite's own, but for paths as long as the system's: it stops at 512 bytes. */
static const char *file_system_for_long_paths(void)
{
	static sqlite3_vfs vfs;

	if (!vfs.zName) {
		vfs = *sqlite3_vfs_find(NULL);
		vfs.zName = "attrib";
		vfs.mxPathname = PATH_MAX + sizeof "-journal";
		vfs.xOpen = open_file;
		sqlite3_vfs_register(&vfs, false);
	}
	return vfs.zName;
}

static bool open_uri(const char *path, const char *query, int mode, sqlite3 **db, struct error *err)
{
	g_autofree char *escaped = g_uri_escape_string(path, NULL, false);
	/* "./" keeps a file called ":memory:" a file. */
	g_autofree char *uri = g_strconcat("file:", *path == '/' ? "" : "./", escaped, query, NULL);

	return sqlite3_open_v2(uri, db, mode | SQLITE_OPEN_URI, file_system_for_long_paths()) ==
		       SQLITE_OK ||
	       database_fail(*db, err);
}

bool database_open(const char *path, sqlite3 **db, uint32_t *version, struct error *err)
{
	if (!check_file(path, version, err) ||
	    !open_uri(path, "?immutable=1", SQLITE_OPEN_READONLY, db, err))
		return false;
	sqlite3_db_config(*db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(*db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_db_config(*db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(*db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_drop_modules(*db, NULL);
	sqlite3_limit(*db, SQLITE_LIMIT_LENGTH, 2 * PROFILE_MAX_SOURCE_BYTES);
	return database_run(*db, "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY", err);
}

bool database_create(const char *path, sqlite3 **db, struct error *err)
{
	g_autofree char *settings =
		g_strdup_printf("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
				"PRAGMA application_id = %d; PRAGMA user_version = %d; BEGIN",
				PROFILE_APPLICATION_ID, PROFILE_FORMAT_VERSION);

	if (!path && sqlite3_open_v2("", db, SQLITE_OPEN_READWRITE, file_system_for_long_paths()) !=
			     SQLITE_OK)
		return database_fail(*db, err);
	if (path && !open_uri(path, "?nolock=1", SQLITE_OPEN_READWRITE, db, err))
		return false;
	return database_run(*db, settings, err);
}

bool database_open_to_overwrite(sqlite3 *reader, sqlite3 **db, struct error *err)
{
	const char *path = sqlite3_db_filename(reader, "main");
	int has_moved = true;

	if (!open_uri(path, "?nolock=1", SQLITE_OPEN_READWRITE, db, err))
		return false;
	sqlite3_file_control(reader, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
	if (has_moved)
		return error_set(err, "%s has been replaced", path);
	return database_run(*db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", err);
}

bool database_lacks(sqlite3 *db, const char *table, const char *column)
{
	return sqlite3_table_column_metadata(db, NULL, table, column, NULL, NULL, NULL, NULL,
					     NULL) == SQLITE_ERROR;
}

bool database_check_table(sqlite3 *db, const char *table, struct error *err)
{
	enum {
		XINFO_HIDDEN = 6
	};
	g_autofree char *sql = g_strdup_printf("PRAGMA table_xinfo(%s)", table);
	g_autoptr(sqlite3_stmt) columns = database_prepare(db, sql, err);
	int count = 0;

	if (!columns)
		return false;
	for (; sqlite3_step(columns) == SQLITE_ROW; count++)
		if (sqlite3_column_int(columns, XINFO_HIDDEN))
			return error_set(err, "table %s has a computed column", table);
	return count || error_set(err, "table %s is missing", table);
}

bool database_run(sqlite3 *db, const char *sql, struct error *err)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || database_fail(db, err);
}

sqlite3_stmt *database_prepare(sqlite3 *db, const char *sql, struct error *err)
{
	sqlite3_stmt *statement = NULL;

	if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
		database_fail(db, err);
	return statement;
}

bool database_insert(sqlite3_stmt *statement, struct error *err)
{
	bool done = sqlite3_step(statement) == SQLITE_DONE ||
		    database_fail(sqlite3_db_handle(statement), err);

	sqlite3_reset(statement);
	return done;
}

bool database_fail(sqlite3 *db, struct error *err)
{
	int code = sqlite3_errcode(db);
	int cause = sqlite3_system_errno(db);

	if (code == SQLITE_FULL)
		return error_set(err, "%s", g_strerror(ENOSPC));
	/* After a failed COMMIT only the file knows the cause, such as a quota. */
	if (code == SQLITE_IOERR && !cause)
		sqlite3_file_control(db, NULL, SQLITE_FCNTL_LAST_ERRNO, &cause);
	if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause)
		return error_set(err, "%s", g_strerror(cause));
	return error_set(err, "%s", sqlite3_errmsg(db));
}
