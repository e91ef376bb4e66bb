/* A profile that was edited with SQL: a sound database whose values are anything at all. Changing
 * bytes of the file rarely gets this far. An input picks a command, and then lists edits. */
#include <sqlite3.h>

#include "tests/fuzz/profile_sample.h"
#include "tests/fuzz/target.h"

#define MAX_EDITS 4

const unsigned target_rounds = 300;

struct edit {
	uint16_t column; /* among those of all tables */
	uint8_t row;     /* 0 for all */
	uint8_t form;
	uint8_t value[4];
};

static sqlite3 *open_sample(void)
{
	static GBytes *sample;
	sqlite3 *database;

	if (!sample)
		sample = sample_profile();
	size_t size = g_bytes_get_size(sample);
	unsigned char *copy = memcpy(sqlite3_malloc64(size), g_bytes_get_data(sample, NULL), size);
	g_assert(sqlite3_open(":memory:", &database) == SQLITE_OK);
	sqlite3_deserialize(database, "main", copy, (int64_t)size, (int64_t)size,
			    SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
	return database;
}

static int add_statement(void *statements, int count G_GNUC_UNUSED, char **values,
			 char **names G_GNUC_UNUSED)
{
	g_ptr_array_add(statements,
			g_strdup_printf("UPDATE \"%s\" SET \"%s\" = ?1 WHERE ?2 IN (0, rowid)",
					values[0], values[1]));
	return 0;
}

static const char *statement_for(sqlite3 *database, unsigned column)
{
	static GPtrArray *statements;

	if (!statements) {
		statements = g_ptr_array_new();
		sqlite3_exec(
			database,
			"SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
			"WHERE t.type = 'table'",
			add_statement, statements, NULL);
	}
	return statements->pdata[column % statements->len];
}

static void apply(sqlite3 *database, const struct edit *edit)
{
	static const int64_t large[] = {-1, UINT32_MAX, INT64_C(1) << 60, INT64_C(1) << 62,
					INT64_MAX};
	sqlite3_stmt *statement;

	g_assert(sqlite3_prepare_v2(database, statement_for(database, edit->column), -1, &statement,
				    NULL) == SQLITE_OK);
	switch (edit->form % 8) {
	case 0:
		sqlite3_bind_null(statement, 1);
		break;
	case 1:
		sqlite3_bind_text(statement, 1, (const char *)edit->value, sizeof edit->value,
				  SQLITE_STATIC);
		break;
	case 2:
		sqlite3_bind_blob(statement, 1, edit->value, sizeof edit->value, SQLITE_STATIC);
		break;
	case 3:
		sqlite3_bind_int64(statement, 1,
				   large[edit->value[0] % G_N_ELEMENTS(large)] -
					   edit->value[1] % 2);
		break;
	default:
		sqlite3_bind_int(statement, 1, edit->value[0] % (edit->form % 2 ? 4 : 256));
	}
	sqlite3_bind_int(statement, 2, edit->row % 8);
	sqlite3_step(statement);
	sqlite3_finalize(statement);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct edit edits[MAX_EDITS];
	sqlite3_int64 edited_size;

	if (size == 0)
		return 0;
	size_t count = MIN((size - 1) / sizeof *edits, MAX_EDITS);
	memcpy(edits, data + 1, count * sizeof *edits);

	sqlite3 *database = open_sample();
	for (size_t i = 0; i < count; i++)
		apply(database, &edits[i]);
	unsigned char *edited = sqlite3_serialize(database, "main", &edited_size, 0);
	exercise_profile(edited, edited_size, data[0]);
	sqlite3_free(edited);
	sqlite3_close(database);
	return 0;
}

void target_add_seeds(GPtrArray *seeds)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);

	for (unsigned i = 0; i < target_rounds; i++) {
		uint8_t seed[1 + sizeof(struct edit)];
		for (size_t at = 0; at < sizeof seed; at++)
			seed[at] = g_rand_int(random);
		g_ptr_array_add(seeds, g_bytes_new(seed, sizeof seed));
	}
}
