/* Any file is refused, or is a profile that can be scanned, reported and merged. */
#include <sqlite3.h>

#include "attrib/views/run_summary.h"
#include "tests/fuzz/target.h"
#include "tests/unit/spool_builder.h"

const unsigned target_rounds = 400;

static char *temporary_path(void)
{
	return g_strdup_printf("%s/fuzz-%d.attrib", g_get_tmp_dir(), getpid());
}

static bool check_events(void *profile, const struct profile_event *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		g_assert_cmpuint(events[i].summary, >=, 1);
		g_assert_cmpuint(events[i].summary, <=, profile_count(profile, TABLE_SUMMARIES));
		g_assert_cmpint(events[i].gpu_ns, >=, 0);
	}
	return true;
}

static void use(struct profile *profile)
{
	struct error err;
	AUTO_FCLOSE FILE *nowhere = fopen("/dev/null", "we");
	AUTO(profile_writer) *writer = profile_writer_create(NULL, &err);

	g_assert(nowhere && writer);
	profile_scan(profile, WHOLE_RUN, check_events, profile, &err);
	run_summary_print(profile, nowhere, &err);
	profile_add_profile(writer, profile, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *path = temporary_path();
	struct error err;

	g_assert(g_file_set_contents_full(path, (const char *)data, (gssize)size,
					  G_FILE_SET_CONTENTS_NONE, 0600, NULL));
	AUTO(profile) *profile = profile_open(path, &err);
	if (profile)
		use(profile);
	unlink(path);
	return 0;
}

/* With small pages, more of the mutations fall on data. */
static void shrink_pages(const char *path)
{
	sqlite3 *database;

	g_assert(sqlite3_open(path, &database) == SQLITE_OK);
	g_assert(sqlite3_exec(database, "PRAGMA page_size = 512; VACUUM", NULL, NULL, NULL) ==
		 SQLITE_OK);
	sqlite3_close(database);
}

void target_add_seeds(GPtrArray *seeds)
{
	static const char source[] = "def step():\n    launch()\n";
	g_autofree char *path = temporary_path();
	AUTO(spool_builder) *spool = spool_builder_sample();
	struct error err;
	AUTO(profile_writer) *writer = profile_writer_create(path, &err);
	char *bytes;
	size_t size;

	g_assert(import_spool_bytes(writer, spool->bytes->data, spool->bytes->len,
				    JOIN_DEFAULT_LIMITS, &err));
	g_assert(profile_add_source(writer, 1, source, strlen(source), &err));
	g_assert(profile_writer_finish(writer, true, &err));
	shrink_pages(path);
	g_assert(g_file_get_contents(path, &bytes, &size, NULL));
	g_ptr_array_add(seeds, g_bytes_new_take(bytes, size));
	unlink(path);
}
