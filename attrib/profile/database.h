/* SQLite as profiles use it: no locks or journals, which network file systems break, and nothing
 * that a file could make it run. Private to this folder. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>

#include "attrib/util/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* By its header alone. */
bool database_is_profile(const char *path);

/* Both set `*db` even when they fail; close it either way. Opening checks that the file is a whole
 * profile of a known version. A NULL path creates a temporary database. */
bool database_open(const char *path, sqlite3 **db, uint32_t *version, struct error *err);
bool database_create(const char *path, sqlite3 **db, struct error *err);
/* Opens the file of `reader` again, to change bytes in place. Fails if its name has since been
 * given to another file. Sets `*db` as the others do. */
bool database_open_to_overwrite(sqlite3 *reader, sqlite3 **db, struct error *err);

/* With a NULL `column`, whether the table is missing. */
bool database_lacks(sqlite3 *db, const char *table, const char *column);
/* Fails unless `table` is there and holds only stored values. */
bool database_check_table(sqlite3 *db, const char *table, struct error *err);

bool database_run(sqlite3 *db, const char *sql, struct error *err);
sqlite3_stmt *database_prepare(sqlite3 *db, const char *sql, struct error *err);
/* Runs a bound statement that returns no rows, and resets it. */
bool database_insert(sqlite3_stmt *statement, struct error *err);
/* Reports the connection's last error, and returns false. */
bool database_fail(sqlite3 *db, struct error *err);
