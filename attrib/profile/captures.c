#include "attrib/profile/captures.h"

#include "attrib/util/order.h"

struct captures {
	GArray *rows; /* of struct profile_capture, by process and then time */
};

static int compare_captures(const void *a, const void *b)
{
	const struct profile_capture *one = a, *other = b;

	if (one->process != other->process)
		return one->process < other->process ? -1 : 1;
	return RISING(one->start_ns, other->start_ns);
}

struct captures *captures_create(const struct profile *profile)
{
	struct captures *captures = g_new(struct captures, 1);

	captures->rows = g_array_new(false, false, sizeof(struct profile_capture));
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_CAPTURES); id++)
		g_array_append_vals(captures->rows, profile_capture(profile, id), 1);
	g_array_sort(captures->rows, compare_captures);
	return captures;
}

void captures_destroy(struct captures *captures)
{
	if (captures)
		g_array_unref(captures->rows);
	g_free(captures);
}

bool captures_began(const struct captures *captures, uint32_t process, int64_t from_ns,
		    int64_t to_ns)
{
	const struct profile_capture *rows = (const void *)captures->rows->data;
	struct profile_capture from = {process, from_ns};
	unsigned low = 0, high = captures->rows->len;

	while (low < high) {
		unsigned middle = low + (high - low) / 2;
		if (compare_captures(&rows[middle], &from) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < captures->rows->len && rows[low].process == process &&
	       rows[low].start_ns <= to_ns;
}
