#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "attrib/profile/event_block.h"
#include "attrib/profile/event_sorter.h"
#include "attrib/profile/histogram.h"

static int64_t any_magnitude(GRand *random)
{
	uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);

	return (int64_t)(bits >> g_rand_int_range(random, 2, 64));
}

/* Event i has summary i + 1, so that it can be found again. */
static struct profile_event *random_events(GRand *random, size_t count)
{
	struct profile_event *events = g_new0(struct profile_event, count);

	for (size_t i = 0; i < count; i++) {
		events[i].summary = i + 1;
		events[i].call_ns = any_magnitude(random);
		events[i].host_ns = any_magnitude(random);
		events[i].bytes = any_magnitude(random);
		events[i].start_ns = g_rand_boolean(random) ? any_magnitude(random) : 0;
		events[i].gpu_ns = events[i].start_ns ? any_magnitude(random) : 0;
	}
	return events;
}

static void assert_same_event(const struct profile_event *a, const struct profile_event *b)
{
	assert_memory_equal(a, b, offsetof(struct profile_event, summary) + sizeof(a->summary));
}

static void blocks_keep_every_value_and_notice_a_changed_byte(void **state)
{
	static const size_t counts[] = {1, 2, 1000, BLOCK_MAX_EVENTS};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree struct profile_event *decoded = g_new(struct profile_event, BLOCK_MAX_EVENTS);
	AUTO(block_codec) *codec = block_codec_create();

	(void)state;
	for (size_t i = 0, size; i < G_N_ELEMENTS(counts); i++) {
		g_autofree struct profile_event *events = random_events(random, counts[i]);
		const void *encoded = block_encode(codec, events, counts[i], &size);
		g_autofree char *block = g_memdup2(encoded, size);

		assert_int_equal(block_decode(codec, block, size, decoded), counts[i]);
		for (size_t at = 0; at < counts[i]; at++)
			assert_same_event(&decoded[at], &events[at]);
		block[size / 2] ^= 0x10;
		assert_int_equal(block_decode(codec, block, size, decoded), 0);
	}
}

static bool collect(void *sorted, const struct profile_event *events, size_t count,
		    struct error *err)
{
	(void)err;
	assert_in_range(count, 1, BLOCK_MAX_EVENTS);
	g_array_append_vals(sorted, events, count);
	return true;
}

static void check_sorting(size_t count, size_t batch_size)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(batch_size);
	g_autofree struct profile_event *events = random_events(random, count);
	g_autofree bool *seen = g_new0(bool, count + 1);
	g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(*events));
	AUTO(event_sorter) *sorter = event_sorter_create(g_get_tmp_dir(), batch_size);
	struct error err;

	for (size_t i = 0; i < count; i++)
		assert_true(event_sorter_add(sorter, &events[i], &err));
	assert_true(event_sorter_drain(sorter, collect, sorted, &err));
	assert_int_equal(sorted->len, count);
	for (size_t i = 0; i < count; i++) {
		const struct profile_event *event = &g_array_index(sorted, struct profile_event, i);

		assert_true(!i || event_time(event - 1) <= event_time(event));
		assert_same_event(event, &events[event->summary - 1]);
		assert_false(seen[event->summary]);
		seen[event->summary] = true;
	}
}

static void sorting_loses_nothing_with_or_without_spilling(void **state)
{
	(void)state;
	check_sorting(0, 10);
	check_sorting(50, 1);
	check_sorting(40000, 100000);
	check_sorting(40000, 10000);
	check_sorting(40001, 333);
}

static void a_duration_lies_within_its_bucket(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	(void)state;
	for (int i = 0; i < 10000; i++) {
		int64_t duration_ns = any_magnitude(random);
		uint32_t bucket = histogram_bucket(duration_ns);

		assert_in_range(duration_ns, histogram_bucket_start(bucket),
				histogram_bucket_start(bucket + 1) - 1);
	}
	assert_true(histogram_bucket(INT64_MAX) < HISTOGRAM_BUCKETS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocks_keep_every_value_and_notice_a_changed_byte),
		cmocka_unit_test(sorting_loses_nothing_with_or_without_spilling),
		cmocka_unit_test(a_duration_lies_within_its_bucket),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
