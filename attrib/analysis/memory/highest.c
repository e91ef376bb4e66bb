#include "attrib/analysis/memory/highest.h"

#include "attrib/profile/event.h"
#include "attrib/profile/memory_changes.h"

/* What the program holds in one space. */
struct course {
	int64_t end_bytes;
	int64_t gain_bytes; /* since the window began */
	int64_t highest_gain_bytes;
};

struct search {
	const struct profile *profile;
	struct time_window window;
	struct course *courses; /* by space */
};

static struct course *course_of(const struct search *search, uint32_t origin)
{
	const struct profile_memory_origin *row = profile_memory_origin(search->profile, origin);

	return row->holder == HOLDER_PROGRAM ? &search->courses[row->space] : NULL;
}

static bool follow(void *context, const struct memory_change *changes, size_t count)
{
	const struct search *search = context;

	for (const struct memory_change *change = changes; change < changes + count; change++) {
		struct course *course = course_of(search, change->origin);

		if (!course)
			continue;
		course->gain_bytes += change->bytes;
		if (change->time_ns < search->window.to_ns)
			course->highest_gain_bytes =
				MAX(course->highest_gain_bytes, course->gain_bytes);
	}
	return true;
}

static void add_ends(const struct search *search)
{
	for (uint32_t id = 1; id <= profile_count(search->profile, TABLE_MEMORY_HOLDINGS); id++) {
		const struct profile_memory_holding *holding =
			profile_memory_holding(search->profile, id);
		struct course *course = course_of(search, holding->origin);

		if (course && holding->moment == MOMENT_END)
			amount_add(&course->end_bytes, holding->bytes);
	}
}

/* A process that has ended holds nothing, whatever it never freed. */
static int64_t peak_of(const struct search *search, uint32_t space)
{
	const struct course *course = &search->courses[space];

	if (profile_memory_space(search->profile, space)->end_ns < search->window.from_ns)
		return 0;
	return course->end_bytes - course->gain_bytes + course->highest_gain_bytes;
}

bool memory_find_highest(const struct memory_book *book, enum memory_kind memory, uint32_t *space,
			 struct error *err)
{
	const struct profile *profile = book->profile;
	struct time_window window = memory_window(book->model);

	*space = memory_book_space(book, memory);
	if (!*space || window_is_whole_run(window))
		return true;

	g_autofree struct course *courses =
		g_new0(struct course, (size_t)profile_count(profile, TABLE_MEMORY_SPACES) + 1);
	struct search search = {profile, window, courses};
	enum memory_kind kind = profile_memory_space(profile, *space)->memory;
	int64_t highest_bytes = 0;

	if (!profile_scan_memory(profile, ALL_SPACES, window.from_ns, follow, &search, err))
		return false;
	add_ends(&search);
	*space = 0;
	for (guint i = 0; i < book->spaces->len; i++) {
		uint32_t id = g_array_index(book->spaces, uint32_t, i);

		if (profile_memory_space(profile, id)->memory == kind &&
		    peak_of(&search, id) > highest_bytes) {
			highest_bytes = peak_of(&search, id);
			*space = id;
		}
	}
	return true;
}
