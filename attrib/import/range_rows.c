#include "attrib/import/range_rows.h"

#include "attrib/import/backlog.h"
#include "attrib/import/notes.h"
#include "attrib/import/record_times.h"
#include "attrib/import/started_ranges.h"
#include "attrib/profile/range_domains.h"
#include "attrib/util/number_folding.h"
#include "attrib/util/number_format.h"
#include "attrib/util/order.h"

/* A process that is cut short leaves ranges open. Of one name, this many are more than recursion.
 */
#define LEAKS_DESPITE_ABRUPT_END 64
/* With so many leaks, the hook makes room by dropping those and no other range. */
#define LEAKS_THAT_MAKE_ROOM 64
#define MAX_NAME_IN_NOTE 60
#define MAX_FAMILY_BYTES 1024
#define CACHE_SLOTS 1024

/* The ranges of one domain whose names differ only by a number. */
struct family {
	uint32_t id;
	bool is_library;
	bool was_repeated;
	bool is_leaky;
	int64_t abandoned; /* by threads that have ended */
	/* These two count the pushes that are open now as well: */
	int64_t unpopped;
	int64_t unpopped_for_good; /* those whose thread ran to its end */
	const char *example;
	uint32_t first_range; /* the spool's id of that */
};

struct range {
	uint32_t parent; /* the spool's id */
	uint32_t flags;  /* SPOOL_RANGE_* */
	const char *domain;
	const char *name;
	struct family *family; /* found when first needed */
	uint32_t row;
	uint32_t depth; /* of the row */
};

struct range_rows {
	struct profile_writer *writer;
	struct definitions *definitions;
	size_t backlog;
	GArray *ranges;         /* of struct range, by id; element 0 is for "none" */
	GHashTable *families;   /* by domain and pattern */
	struct backlog *halves; /* struct spool_range_event: one end, until the other comes */
	GArray *unended;
	GArray *captures;   /* of int64_t: when recording was turned on */
	int64_t told_leaks; /* pushes that a note has told of, and that their repetition ended */
	uint32_t with_rows; /* the ranges up to this id have theirs */
	GArray *ended;      /* struct started_range: those that later records may fall into */
	struct started_ranges *started;
	struct cached_row {
		const struct started_range *started;
		uint32_t pushed_row;
		uint32_t row;      /* of the whole path */
		uint32_t last_row; /* of its last pushed range */
	} cache[CACHE_SLOTS];
};

struct range_rows *range_rows_create(struct profile_writer *writer, struct definitions *definitions,
				     size_t backlog)
{
	struct range_rows *ranges = g_new0(struct range_rows, 1);

	ranges->writer = writer;
	ranges->definitions = definitions;
	ranges->backlog = backlog;
	ranges->ranges = g_array_new(false, false, sizeof(struct range));
	g_array_append_vals(ranges->ranges, &(struct range){.name = "(unnamed)"}, 1);
	ranges->families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	ranges->halves = backlog_create(sizeof(struct spool_range_event));
	ranges->unended = g_array_new(false, false, sizeof(struct spool_range_event));
	ranges->captures = g_array_new(false, false, sizeof(int64_t));
	ranges->ended = g_array_new(false, false, sizeof(struct started_range));
	ranges->started = started_ranges_create();
	return ranges;
}

void range_rows_destroy(struct range_rows *ranges)
{
	if (!ranges)
		return;
	g_array_unref(ranges->ranges);
	g_hash_table_unref(ranges->families);
	backlog_destroy(ranges->halves);
	g_array_unref(ranges->unended);
	g_array_unref(ranges->captures);
	g_array_unref(ranges->ended);
	started_ranges_destroy(ranges->started);
	g_free(ranges);
}

static uint32_t checked(struct range_rows *ranges, uint32_t id)
{
	if (id < ranges->ranges->len)
		return id;
	definitions_count_flaw(ranges->definitions);
	return 0;
}

static struct range *range_of(struct range_rows *ranges, uint32_t id)
{
	return &g_array_index(ranges->ranges, struct range, checked(ranges, id));
}

static struct family *family_of(struct range_rows *ranges, struct range *range)
{
	if (range->family)
		return range->family;

	g_autofree char *start = g_strndup(range->name, strnlen(range->name, MAX_FAMILY_BYTES));
	g_autofree char *pattern = name_without_numbers(start);
	g_autofree char *key = g_strconcat(range->domain ?: "", "\n", pattern, NULL);
	range->family = g_hash_table_lookup(ranges->families, key);
	if (!range->family) {
		range->family = g_new(struct family, 1);
		*range->family = (struct family){
			.id = g_hash_table_size(ranges->families),
			.is_library = range_domain_is_library(range->domain),
			.example = range->name,
			.first_range = range - (struct range *)ranges->ranges->data};
		g_hash_table_insert(ranges->families, g_steal_pointer(&key), range->family);
	}
	return range->family;
}

/* ---- The first reading ---- */

void range_rows_define(struct range_rows *ranges, const struct spool_range *record)
{
	const char *name = definitions_string(ranges->definitions, record->name, NULL);
	struct range range = {
		.parent = checked(ranges, record->parent),
		.flags = record->head.flags,
		.domain = definitions_label(ranges->definitions, record->domain),
		.name = name && *name ? name : "(unnamed)",
	};

	if (record->id != ranges->ranges->len) {
		definitions_count_flaw(ranges->definitions);
		return;
	}
	if (range.flags & SPOOL_RANGE_REPEATED)
		family_of(ranges, &range)->was_repeated = true;
	g_array_append_vals(ranges->ranges, &range, 1);
}

/* False for a pushed range. Also for a library's start/end range, which would take the work of the
 * user's, and then not be shown. */
static bool read_started(struct range_rows *ranges, const struct spool_range_event *record,
			 int64_t end_ns, struct started_range *started)
{
	struct range *range = range_of(ranges, record->range);

	if (!(range->flags & SPOOL_RANGE_STARTED) || family_of(ranges, range)->is_library ||
	    !is_instant(record->start_ns))
		return false;
	*started = (struct started_range){.start_ns = record->start_ns,
					  .end_ns = MAX(end_ns, record->start_ns),
					  .instance = record->instance,
					  .range = record->range,
					  .thread = record->thread};
	return true;
}

/* NULL for a start/end range. */
static struct family *family_of_push(struct range_rows *ranges,
				     const struct spool_range_event *record)
{
	struct range *range = range_of(ranges, record->range);

	return range->flags & SPOOL_RANGE_STARTED ? NULL : family_of(ranges, range);
}

void range_rows_preview(struct range_rows *ranges, const struct spool_range_event *record)
{
	struct spool_range_event other;
	struct started_range started;

	if (record->head.kind == SPOOL_RANGE_END &&
	    read_started(ranges, record, record->end_ns, &started))
		g_array_append_val(ranges->ended, started);
	if (record->head.flags & SPOOL_RANGE_EVENT_ABANDONED && family_of_push(ranges, record))
		family_of_push(ranges, record)->abandoned++;
	if (backlog_take(ranges->halves, record->instance, &other))
		return;
	backlog_add(ranges->halves, record->instance, record);
	/* Dropped uncounted: its end may yet come, and must not count a second time. */
	if (backlog_length(ranges->halves) > ranges->backlog)
		backlog_take_oldest(ranges->halves, &other);
}

void range_rows_note_capture(struct range_rows *ranges, const struct spool_recording *record)
{
	if (record->on)
		g_array_append_val(ranges->captures, record->time_ns);
}

/* ---- Between the readings ---- */

static void collect_unended(void *item, void *unended)
{
	const struct spool_range_event *record = item;

	if (record->head.kind == SPOOL_RANGE_BEGIN)
		g_array_append_vals(unended, record, 1);
}

static void count_abandoned(void *key G_GNUC_UNUSED, void *value, void *unused G_GNUC_UNUSED)
{
	struct family *family = value;

	family->unpopped = family->unpopped_for_good = family->abandoned;
}

/* Another thread may be in the middle of its work when the process exits. */
static void count_unpopped(struct range_rows *ranges, const struct profile_process *process)
{
	const struct profile *rows = profile_writer_rows(ranges->writer);

	g_hash_table_foreach(ranges->families, count_abandoned, NULL);
	for (guint i = 0; i < ranges->unended->len; i++) {
		const struct spool_range_event *record =
			&g_array_index(ranges->unended, struct spool_range_event, i);
		struct family *family = family_of_push(ranges, record);
		uint32_t thread =
			definitions_row(ranges->definitions, SPOOL_THREAD, record->thread);

		if (!family)
			continue;
		family->unpopped++;
		family->unpopped_for_good += process->ending == ENDING_NORMAL &&
					     !process->is_running &&
					     profile_thread(rows, thread)->tid == process->pid;
	}
}

static void add_started(struct range_rows *ranges, struct started_range started)
{
	started.family = family_of(ranges, range_of(ranges, started.range))->id;
	started_ranges_add(ranges->started, &started);
}

/* A range that is open in a running process is expected to end, and so can be an outer one. */
static void arrange_started(struct range_rows *ranges, const struct profile_process *process)
{
	struct started_range started;

	started_ranges_destroy(ranges->started);
	ranges->started = started_ranges_create();
	memset(ranges->cache, 0, sizeof ranges->cache);
	for (guint i = 0; i < ranges->ended->len; i++)
		add_started(ranges, g_array_index(ranges->ended, struct started_range, i));
	for (guint i = 0; i < ranges->unended->len; i++)
		if (read_started(ranges,
				 &g_array_index(ranges->unended, struct spool_range_event, i),
				 process->is_running ? INT64_MAX - 1 : INT64_MAX, &started))
			add_started(ranges, started);
	started_ranges_arrange(ranges->started);
}

static bool has_leaks(const struct family *family)
{
	return family->unpopped_for_good ||
	       (family->was_repeated && family->unpopped >= LEAKS_DESPITE_ABRUPT_END);
}

static void judge_leaks(void *key G_GNUC_UNUSED, void *value, void *ranges)
{
	struct family *family = value;
	bool is_leaky = has_leaks(family) && family->was_repeated;

	if (family->is_leaky != is_leaky)
		((struct range_rows *)ranges)->with_rows = 0;
	family->is_leaky = is_leaky;
}

static bool leaks_more(const struct family *family, const struct family *than)
{
	if (!than || family->unpopped != than->unpopped)
		return !than || family->unpopped > than->unpopped;
	return family->id < than->id;
}

void range_rows_note_leaks(struct range_rows *ranges, uint32_t process)
{
	const struct family *worst = NULL;
	int64_t others = -1;
	GHashTableIter families;

	g_hash_table_iter_init(&families, ranges->families);
	for (void *value; g_hash_table_iter_next(&families, NULL, &value);) {
		struct family *family = value;

		if (!has_leaks(family) || family->is_library)
			continue;
		others++;
		ranges->told_leaks += family->is_leaky ? family->unpopped : 0;
		if (leaks_more(family, worst))
			worst = family;
	}
	if (!worst)
		return;

	g_autofree char *more =
		others ? g_strdup_printf(", as %s", format_counted(others, "other range was",
								   "other ranges were")
							    .text)
		       : g_strdup("");
	import_note(ranges->writer, process,
		    "The NVTX range \"%.*s\" was leaked%s: %s never popped, so %s. Pop it on every "
		    "path.",
		    MAX_NAME_IN_NOTE, worst->example, more,
		    format_counted(worst->unpopped, "push was", "pushes were").text,
		    worst->is_leaky ? "each holds the work up to the next push of that name, and "
				      "adds no elapsed time"
				    : "it holds all later work of its thread");
}

bool range_rows_leaks_explain_depth(const struct range_rows *ranges)
{
	return ranges->told_leaks >= LEAKS_THAT_MAKE_ROOM;
}

/* A place in a path that is being built. */
struct path {
	uint32_t row;
	uint32_t depth;
};

/* Beyond the limit, a range takes its parent's place. */
static void extend(struct range_rows *ranges, struct path *path, struct profile_range range)
{
	range.parent = path->row;
	if (path->depth + 1 < PROFILE_MAX_RANGE_DEPTH)
		path->depth++;
	else
		range.parent =
			profile_range(profile_writer_rows(ranges->writer), path->row)->parent;
	path->row = profile_add_range(ranges->writer, &range);
}

static struct profile_range row_for(const struct range *range)
{
	return (struct profile_range){
		.domain = range->domain,
		.name = range->name,
		.flags = range->flags & SPOOL_RANGE_STARTED ? RANGE_STARTED : 0,
	};
}

void range_rows_settle(struct range_rows *ranges, uint32_t process)
{
	struct profile_process own = *profile_process(profile_writer_rows(ranges->writer), process);

	backlog_visit(ranges->halves, collect_unended, g_array_set_size(ranges->unended, 0));
	count_unpopped(ranges, &own);
	g_hash_table_foreach(ranges->families, judge_leaks, ranges);
	arrange_started(ranges, &own);
	for (uint32_t id = ranges->with_rows + 1; id < ranges->ranges->len; id++) {
		struct range *range = range_of(ranges, id);
		const struct range *parent = range_of(ranges, range->parent);
		struct path path = {parent->row, parent->depth};

		if (!(range->flags & SPOOL_RANGE_REPEATED && range->family->is_leaky))
			extend(ranges, &path, row_for(range));
		range->row = path.row;
		range->depth = path.depth;
	}
	ranges->with_rows = ranges->ranges->len - 1;
}

/* ---- Between segments ---- */

static int by_start(const void *a, const void *b)
{
	const struct spool_range_event *one = a, *other = b;

	return RISING(one->start_ns, other->start_ns);
}

/* `unended` is in order of start. */
static bool holds_a_start(const struct started_range *started, const GArray *unended)
{
	const struct spool_range_event *open = (const void *)unended->data;
	guint low = 0;

	for (guint high = unended->len; low < high;) {
		guint middle = low + (high - low) / 2;

		if (open[middle].start_ns < started->start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < unended->len && open[low].start_ns <= started->end_ns;
}

void range_rows_forget_before(struct range_rows *ranges, int64_t instant_ns)
{
	struct started_range *ended = (void *)ranges->ended->data;
	guint kept = 0;

	g_array_sort(ranges->unended, by_start);
	for (guint i = 0; i < ranges->ended->len; i++)
		if (ended[i].end_ns >= instant_ns || holds_a_start(&ended[i], ranges->unended))
			ended[kept++] = ended[i];
	g_array_set_size(ranges->ended, kept);
}

struct abandoned_count {
	uint64_t range;
	int64_t count;
};

static void collect_abandoned(void *key G_GNUC_UNUSED, void *value, void *counts)
{
	const struct family *family = value;

	if (family->abandoned)
		g_array_append_vals(
			counts, &(struct abandoned_count){family->first_range, family->abandoned},
			1);
}

void range_rows_carry(struct range_rows *ranges, struct carry *carry)
{
	g_autoptr(GArray) counts = g_array_new(false, false, sizeof(struct abandoned_count));

	backlog_carry(ranges->halves, carry);
	carry_array(carry, ranges->captures);
	carry_array(carry, ranges->ended);
	g_hash_table_foreach(ranges->families, collect_abandoned, counts);
	carry_array(carry, counts);
	for (guint i = 0; i < counts->len; i++) {
		struct abandoned_count each = g_array_index(counts, struct abandoned_count, i);

		family_of(ranges, range_of(ranges, each.range))->abandoned = each.count;
	}
}

/* ---- The second reading ---- */

/* How many outer levels the paths of two ranges share. */
static uint32_t shared_depth(const struct profile *rows, const struct range *a,
			     const struct range *b)
{
	struct path left = {a->row, a->depth};
	struct path right = {b->row, b->depth};

	while (left.row != right.row) {
		struct path *deeper = left.depth > right.depth ? &left : &right;

		*deeper =
			(struct path){profile_range(rows, deeper->row)->parent, deeper->depth - 1};
	}
	return left.depth;
}

/* The pushed ranges of a call, as they are put into a path one by one. */
struct weave {
	const struct range *pushed;
	uint32_t rows[PROFILE_MAX_RANGE_DEPTH]; /* outermost first */
	uint32_t done;
	struct path path;
	uint32_t last_row;
};

static void weave_pushed(struct range_rows *ranges, struct weave *weave, uint32_t depth)
{
	for (; weave->done < depth; weave->done++) {
		extend(ranges, &weave->path,
		       *profile_range(profile_writer_rows(ranges->writer),
				      weave->rows[weave->done]));
		weave->last_row = weave->path.row;
	}
}

/* A start/end range goes inside those pushed ranges that it was started in, and around the rest. */
static void weave_started(struct range_rows *ranges, struct weave *weave,
			  const struct started_range *started)
{
	const struct range *range = range_of(ranges, started->range);

	if (started->outer)
		weave_started(ranges, weave, started->outer);
	weave_pushed(ranges, weave,
		     shared_depth(profile_writer_rows(ranges->writer),
				  range_of(ranges, range->parent), weave->pushed));
	extend(ranges, &weave->path, row_for(range));
}

static const struct cached_row *
combine(struct range_rows *ranges, const struct started_range *started, const struct range *pushed)
{
	struct cached_row *slot =
		&ranges->cache[(started->instance * 31 + pushed->row) % CACHE_SLOTS];

	if (slot->started == started && slot->pushed_row == pushed->row)
		return slot;

	struct weave weave = {.pushed = pushed};
	for (uint32_t i = pushed->depth, row = pushed->row; i-- > 0;) {
		weave.rows[i] = row;
		row = profile_range(profile_writer_rows(ranges->writer), row)->parent;
	}
	weave_started(ranges, &weave, started);
	weave_pushed(ranges, &weave, pushed->depth);
	*slot = (struct cached_row){started, pushed->row, weave.path.row, weave.last_row};
	return slot;
}

uint32_t range_rows_of_call(struct range_rows *ranges, uint32_t range, int64_t time_ns)
{
	const struct started_range *started = started_ranges_latest(ranges->started, time_ns);
	const struct range *pushed = range_of(ranges, range);

	return started ? combine(ranges, started, pushed)->row : pushed->row;
}

static bool reaches_a_capture(const struct range_rows *ranges,
			      const struct spool_range_event *record)
{
	const int64_t *captures = (const int64_t *)ranges->captures->data;
	guint low = 0;

	for (guint high = ranges->captures->len; low < high;) {
		guint middle = low + (high - low) / 2;

		if (captures[middle] < record->start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low < ranges->captures->len &&
	       (record->head.kind == SPOOL_RANGE_BEGIN || captures[low] < record->end_ns);
}

uint32_t range_rows_of_event(struct range_rows *ranges, const struct spool_range_event *record)
{
	const struct range *range = range_of(ranges, record->range);
	const struct started_range *started;

	if (record->head.flags & SPOOL_RANGE_EVENT_UNCAPTURED && !reaches_a_capture(ranges, record))
		return 0;
	if (range->flags & SPOOL_RANGE_STARTED) {
		started = started_ranges_find(ranges->started, record->start_ns, record->instance);
		return started ? combine(ranges, started, range_of(ranges, range->parent))->row
			       : range->row;
	}
	started = started_ranges_latest(ranges->started, record->start_ns);
	return started ? combine(ranges, started, range)->last_row : range->row;
}

const char *range_rows_name(struct range_rows *ranges, uint32_t range)
{
	return range_of(ranges, range)->name;
}

const GArray *range_rows_unended(const struct range_rows *ranges)
{
	return ranges->unended;
}

bool range_rows_was_leaked(struct range_rows *ranges, uint32_t range)
{
	struct range *own = range_of(ranges, range);

	return !(own->flags & SPOOL_RANGE_STARTED) && family_of(ranges, own)->is_leaky;
}
