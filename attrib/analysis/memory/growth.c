#include "attrib/analysis/memory/growth.h"

#include "attrib/model/loops/loop.h"
#include "attrib/util/order.h"

/* Each look adds up all origins, so a long loop is looked at after every Nth step. */
#define MAX_LOOKS 64
#define MAX_LOOPS 4
/* A site must rise in each of this many parts of the loop, and fall at one look in ten at most. */
#define PARTS 3

struct course {
	struct growth growth;
	int64_t bytes[MAX_LOOKS];
	int64_t first_blocks;
};

struct watch {
	const struct memory_book *book;
	GHashTable *by_identity;
	GPtrArray *courses;
	size_t looks;
};

static void look(void *context, const struct memory_state *state)
{
	struct watch *watch = context;
	AUTO(memory_table) *table = memory_table_create(watch->book, state, MEMORY_BY_SITE);

	for (guint i = 0; i < table->rows->len; i++) {
		const struct memory_row *row = table->rows->pdata[i];
		struct course *course = g_hash_table_lookup(watch->by_identity, row->identity);

		if (!course) {
			course = g_new0(struct course, 1);
			course->first_blocks = watch->looks ? 0 : row->blocks;
			g_hash_table_insert(watch->by_identity, (void *)row->identity, course);
			g_ptr_array_add(watch->courses, course);
		}
		course->bytes[watch->looks] = row->bytes;
		course->growth.row = *row;
	}
	watch->looks++;
}

static bool keeps_rising(const int64_t *bytes, size_t looks)
{
	size_t falls = 0;

	for (size_t i = 1; i < looks; i++)
		falls += bytes[i] < bytes[i - 1];
	for (size_t part = 0; part < PARTS; part++)
		if (bytes[(part + 1) * (looks - 1) / PARTS] <= bytes[part * (looks - 1) / PARTS])
			return false;
	/* What is emptied now and then is no leak, however steadily it fills in between. */
	for (size_t i = (looks - 1) / PARTS; i < looks; i++)
		if (bytes[i] < bytes[i - (looks - 1) / PARTS])
			return false;
	return falls * 10 < looks;
}

/* Adds to `times` the starts of some steady steps. Returns the steps from the first to the last. */
static int64_t choose_times(const struct loop *loop, GArray *times)
{
	guint last = loop->steps->len - 1, first = loop->first_steady;
	guint looks = MIN(last - first + 1, MAX_LOOKS);

	for (guint i = 0; looks > PARTS && i < looks; i++) {
		guint index = first + (guint)((uint64_t)i * (last - first) / (looks - 1));

		g_array_append_val(times, loop_step(loop, index)->first_call_ns);
	}
	return loop_step_number(loop, last) - loop_step_number(loop, first);
}

static bool is_listed(const GArray *found, const struct memory_row *row)
{
	for (guint i = 0; i < found->len; i++)
		if (g_array_index(found, struct growth, i).row.identity == row->identity)
			return true;
	return false;
}

/* Moving a model to the GPU is a loop too, inside one call. */
static bool is_loading_model(const struct memory_row *row, const struct loop *loop)
{
	return memory_row_kind(row) == KIND_PARAMETERS && row->site &&
	       row->site->line == loop->line;
}

static bool find_in_loop(const struct memory_book *book, uint32_t space, const struct loop *loop,
			 GArray *found, struct error *err)
{
	g_autoptr(GArray) times = g_array_new(false, false, sizeof(int64_t));
	g_autoptr(GHashTable) by_identity = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) courses = g_ptr_array_new_with_free_func(g_free);
	struct watch watch = {book, by_identity, courses, 0};
	int64_t steps = choose_times(loop, times);

	if (!memory_replay(book->profile, space, times, look, &watch, err))
		return false;
	for (guint i = 0; i < courses->len; i++) {
		struct course *course = courses->pdata[i];
		struct growth *growth = &course->growth;

		if (!keeps_rising(course->bytes, watch.looks) || is_listed(found, &growth->row) ||
		    is_loading_model(&growth->row, loop))
			continue;
		growth->loop = loop->label;
		growth->steps = steps;
		growth->bytes = growth->row.bytes - course->bytes[0];
		growth->blocks = growth->row.blocks - course->first_blocks;
		g_array_append_val(found, *growth);
	}
	return true;
}

static int compare_lengths(const void *left, const void *right)
{
	const struct loop *a = *(const struct loop *const *)left;
	const struct loop *b = *(const struct loop *const *)right;

	return FALLING(a->steady_ns, b->steady_ns);
}

static int compare_gains(const void *left, const void *right)
{
	const struct growth *a = left, *b = right;

	return FALLING(a->bytes, b->bytes);
}

GArray *growth_find(const struct memory_book *book, uint32_t space, struct error *err)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct growth));
	g_autoptr(GPtrArray) longest = g_ptr_array_new();
	const struct loops *loops = model_loops(book->model, err);

	if (!loops)
		return NULL;
	/* The loops before the main one set things up, and are meant to grow. */
	for (guint i = loops->all->len; i-- > 0;) {
		g_ptr_array_add(longest, loops->all->pdata[i]);
		if (loops->all->pdata[i] == loops->main)
			break;
	}
	g_ptr_array_sort(longest, compare_lengths);
	for (guint i = 0; i < MIN(longest->len, MAX_LOOPS); i++)
		if (!find_in_loop(book, space, longest->pdata[i], found, err))
			return NULL;
	g_array_sort(found, compare_gains);
	return g_steal_pointer(&found);
}
