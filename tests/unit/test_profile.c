#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>
#include <sqlite3.h>

#include "attrib/profile/writer.h"

#define MS INT64_C(1000000)
#define T0 INT64_C(1790000000000000000)

static struct error err;
static char *path;

static int make_folder(void **state)
{
	*state = g_dir_make_tmp("attrib-test-XXXXXX", NULL);
	path = g_build_filename(*state, "odd name?#%é.attrib", NULL);
	return 0;
}

/* Removing the folder fails if a writer left a temporary file behind. */
static int remove_folder(void **state)
{
	g_unlink(path);
	int result = g_rmdir(*state);

	g_free(path);
	g_free(*state);
	return result;
}

static uint32_t add_kernel_key(struct profile_writer *writer, uint32_t process, const char *symbol)
{
	struct profile_device device = {.host = "node", .uuid = "GPU-1", .name = "H100"};
	struct profile_stream stream = {process, profile_add_device(writer, &device), .number = 7};
	struct profile_frame frame = {
		.file = profile_add_file(writer, &(struct profile_file){.path = "/src/a.cu"}),
		.line = 33,
	};
	uint32_t frame_id = profile_add_frame(writer, &frame);
	struct profile_summary summary = {
		.key = {
			.kind = EVENT_KERNEL,
			.process = process,
			.stream = profile_add_stream(writer, &stream),
			.stack = profile_add_frames_as_stack(writer, &frame_id, 1, 0),
			.kernel = profile_add_kernel(writer,
						     &(struct profile_kernel){.symbol = symbol}),
		}};

	assert_true(profile_add_source(writer, frame.file, "a\0b", 3, &err));
	return profile_add_summary(writer, &summary);
}

static void add_launch(struct profile_writer *writer, uint32_t summary, int64_t start_ns,
		       int64_t gpu_ns)
{
	struct profile_event event = {start_ns - 5000, 3000, start_ns, gpu_ns, .summary = summary};

	assert_true(profile_add_event(writer, &event, &err));
}

/* Kernels a and b overlap for 100 ms; after 20 ms of idle time, a runs for 50 ms. */
static struct profile_writer *write_example(const char *to, int64_t start_ns)
{
	struct profile_writer *writer = profile_writer_create(to, &err);
	uint32_t run = profile_add_run(writer, &(struct profile_run){.program = "app", .rank = -1});
	uint32_t process = profile_add_process(writer, &(struct profile_process){.run = run});
	uint32_t a = add_kernel_key(writer, process, "a"), b = add_kernel_key(writer, process, "b");

	add_launch(writer, a, start_ns + 121 * MS, 50 * MS);
	add_launch(writer, b, start_ns + MS, 100 * MS);
	add_launch(writer, a, start_ns, 100 * MS);
	return writer;
}

static void save_example(void)
{
	AUTO(profile_writer) *writer = write_example(path, T0);

	assert_true(profile_writer_finish(writer, true, &err));
}

static bool collect(void *events, const struct profile_event *block, size_t count)
{
	g_array_append_vals(events, block, count);
	return true;
}

static GArray *scan(const struct profile *profile, struct time_window window)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct profile_event));

	return profile_scan(profile, window, collect, events, &err) ? g_steal_pointer(&events)
								    : NULL;
}

static void summaries_busy_and_idle_time_survive_saving(void **state)
{
	(void)state;
	save_example();
	AUTO(profile) *profile = profile_open(path, &err);
	const struct profile_summary *a = profile_summary(profile, 1);
	g_autoptr(GBytes) text = NULL;

	assert_int_equal(a->count, 2);
	assert_int_equal(a->gpu_ns, 150 * MS);
	assert_int_equal(a->host_ns, 6000);
	assert_int_equal(a->min_ns, 50 * MS);
	assert_int_equal(a->max_ns, 100 * MS);
	assert_int_equal(llround(sqrt(a->squared_deviations / 2)), 25 * MS);
	assert_int_equal(a->histogram->first_bucket, histogram_bucket(50 * MS));
	assert_int_equal(a->idle_ns, 20 * MS);
	assert_int_equal(profile_gap(profile, 1)->before, 2);
	assert_int_equal(profile_device(profile, 1)->busy_ns, 151 * MS);
	assert_int_equal(profile_run(profile, 1)->rank, -1);
	assert_true(profile_read_source(profile, 1, &text, &err));
	assert_int_equal(g_bytes_get_size(text), 3);
	assert_memory_equal(g_bytes_get_data(text, NULL), "a\0b", 3);
}

static void a_window_takes_events_that_start_in_it(void **state)
{
	(void)state;
	save_example();
	AUTO(profile) *profile = profile_open(path, &err);
	g_autoptr(GArray) events = scan(profile, (struct time_window){T0 + MS, T0 + 121 * MS});

	assert_int_equal(events->len, 1);
	assert_int_equal(g_array_index(events, struct profile_event, 0).summary, 2);
}

static void merging_shares_rows_and_charges_no_idle_time_between_runs(void **state)
{
	(void)state;
	save_example();
	AUTO(profile) *first = profile_open(path, &err);
	AUTO(profile_writer) *writer = write_example(NULL, T0 + 1000 * MS);

	assert_true(profile_add_profile(writer, first, &err));
	AUTO(profile) *merged = profile_writer_finish_and_open(writer, &err);
	g_autoptr(GArray) events = scan(merged, WHOLE_RUN);
	assert_int_equal(events->len, 6);
	assert_int_equal(profile_count(merged, TABLE_PROCESSES), 2);
	assert_int_equal(profile_count(merged, TABLE_STACKS), 1);
	assert_int_equal(profile_device(merged, 1)->busy_ns, 302 * MS);
	assert_int_equal(profile_summary(merged, 1)->idle_ns, 20 * MS);
	assert_int_equal(profile_summary(merged, 3)->idle_ns, 20 * MS);
}

static void gaps_stay_few_and_keep_a_late_leader(void **state)
{
	(void)state;
	AUTO(profile_writer) *writer = write_example(NULL, T0);
	uint32_t follower = add_kernel_key(writer, 1, "follower");
	uint32_t leader = add_kernel_key(writer, 1, "leader");
	int64_t rows = 0, idle_ns = 0, after_leader_ns = 0;

	for (int64_t i = 0; i < 1000; i++) {
		g_autofree char *name = g_strdup_printf("other%d", (int)(i % 100));
		bool leads = i >= 200 && i % 2;

		add_launch(writer, leads ? leader : add_kernel_key(writer, 1, name),
			   T0 + (200 + i) * MS, 1000);
		add_launch(writer, follower, T0 + (200 + i) * MS + (i < 8 ? 6000 : 2000), 1000);
	}
	AUTO(profile) *profile = profile_writer_finish_and_open(writer, &err);
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_GAPS); id++) {
		const struct profile_gap *gap = profile_gap(profile, id);

		if (gap->after != follower)
			continue;
		rows++;
		idle_ns += gap->idle_ns;
		after_leader_ns += gap->before == leader ? gap->idle_ns : 0;
	}
	assert_int_equal(rows, 9);
	assert_int_equal(idle_ns, profile_summary(profile, follower)->idle_ns);
	assert_int_equal(after_leader_ns, 400 * 1000);
}

static void an_existing_file_is_not_replaced_unasked(void **state)
{
	(void)state;
	AUTO(profile_writer) *writer = write_example(path, T0);
	g_autofree char *contents = NULL;

	assert_true(g_file_set_contents(path, "precious", -1, NULL));
	assert_false(profile_writer_finish(writer, false, &err));
	assert_true(g_file_get_contents(path, &contents, NULL, NULL));
	assert_string_equal(contents, "precious");
}

static void assert_refused(const char *reason)
{
	AUTO(profile) *profile = profile_open(path, &err);
	g_autoptr(GArray) events = profile ? scan(profile, WHOLE_RUN) : NULL;

	assert_null(events);
	if (!strstr(err.message, reason))
		fail_msg("'%s' lacks '%s'", err.message, reason);
}

static void edited_files_are_refused_with_the_reason(void **state)
{
	static const char *const cases[][2] = {
		{"PRAGMA user_version = 99", "from a newer attrib"},
		{"PRAGMA application_id = 1", "another program's"},
		{"DROP TABLE kernels", "kernels is missing"},
		{"ALTER TABLE notes ADD x AS (zeroblob(1e9))", "computed column"},
		{"DROP TABLE notes; CREATE VIEW notes AS SELECT 1 id, 1 process, 1 text",
		 "damaged"},
		{"DELETE FROM kernels WHERE id = 1", "row 1 of kernels is missing"},
		{"UPDATE summaries SET stack = 9", "invalid stack"},
		{"UPDATE summaries SET kind = 'other'", "invalid kind"},
		{"UPDATE summaries SET host_ns = 1 << 60", "invalid host_ns"},
		{"UPDATE summaries SET count = 5", "does not add up"},
		{"UPDATE nodes SET caller = id", "invalid caller"},
		{"UPDATE event_blocks SET events = substr(events, 1, 40)", "block 1 is invalid"},
		{"DELETE FROM event_blocks", "3 events are missing"},
	};

	(void)state;
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		sqlite3 *db;

		save_example();
		sqlite3_open(path, &db);
		assert_int_equal(sqlite3_exec(db, cases[i][0], NULL, NULL, NULL), SQLITE_OK);
		sqlite3_close(db);
		assert_refused(cases[i][1]);
	}
}

static void cut_and_foreign_files_are_refused_with_the_reason(void **state)
{
	(void)state;
	assert_refused("No such file");
	save_example();
	assert_int_equal(truncate(path, 5000), 0);
	assert_refused("truncated, at 5000 of");
	assert_int_equal(truncate(path, 10), 0);
	assert_refused("truncated, at 10 bytes");
	assert_int_equal(truncate(path, 0), 0);
	assert_refused("empty");
	assert_true(g_file_set_contents(path, "site,time\n", -1, NULL));
	assert_refused("not an attrib profile");
}

int main(void)
{
#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)
	const struct CMUnitTest tests[] = {
		IN_FOLDER(summaries_busy_and_idle_time_survive_saving),
		IN_FOLDER(a_window_takes_events_that_start_in_it),
		IN_FOLDER(merging_shares_rows_and_charges_no_idle_time_between_runs),
		IN_FOLDER(gaps_stay_few_and_keep_a_late_leader),
		IN_FOLDER(an_existing_file_is_not_replaced_unasked),
		IN_FOLDER(edited_files_are_refused_with_the_reason),
		IN_FOLDER(cut_and_foreign_files_are_refused_with_the_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
