#include "attrib/profile/event_sorter.h"

#include <fcntl.h>
#include <stdlib.h>

#include "attrib/profile/event_block.h"
#include "attrib/profile/schema.h"
#include "attrib/util/order.h"

/* A merge holds one block of each batch that overlaps the present moment, so they are small. */
#define SPILLED_BLOCK_EVENTS 4096

struct spilled_batch {
	off_t next_offset;
	off_t end_offset;
	struct profile_event head;    /* the next event, known even before a block is loaded */
	struct profile_event *events; /* the loaded block */
	size_t count;
	size_t taken;
};

struct event_sorter {
	char *directory;
	size_t batch_size;
	GArray *batch;
	GArray *spilled; /* struct spilled_batch; a heap by `head` during the merge */
	FILE *spill;
	struct block_codec *codec;
	struct profile_event *decoded;
};

static void release_batch(void *batch)
{
	g_free(((struct spilled_batch *)batch)->events);
}

struct event_sorter *event_sorter_create(const char *directory, size_t batch_size)
{
	struct event_sorter *sorter = g_new0(struct event_sorter, 1);

	sorter->directory = g_strdup(directory);
	sorter->batch_size = batch_size;
	sorter->batch = g_array_new(false, false, sizeof(struct profile_event));
	sorter->spilled = g_array_new(false, false, sizeof(struct spilled_batch));
	g_array_set_clear_func(sorter->spilled, release_batch);
	return sorter;
}

void event_sorter_destroy(struct event_sorter *sorter)
{
	if (!sorter)
		return;
	if (sorter->spill)
		fclose(sorter->spill);
	block_codec_destroy(sorter->codec);
	g_array_unref(sorter->batch);
	g_array_unref(sorter->spilled);
	g_free(sorter->decoded);
	g_free(sorter->directory);
	g_free(sorter);
}

static int compare_events(const void *left, const void *right)
{
	const struct profile_event *a = left, *b = right;

	if (event_time(a) != event_time(b))
		return event_time(a) < event_time(b) ? -1 : 1;
	if (a->call_ns != b->call_ns)
		return a->call_ns < b->call_ns ? -1 : 1;
	return RISING(a->summary, b->summary);
}

static struct profile_event *sort_batch(GArray *batch)
{
	struct profile_event *events = (struct profile_event *)batch->data;

	for (size_t i = 1; i < batch->len; i++) {
		if (compare_events(&events[i - 1], &events[i]) > 0) {
			qsort(events, batch->len, sizeof(*events), compare_events);
			break;
		}
	}
	return events;
}

static bool open_spill(struct event_sorter *sorter, struct error *err)
{
	g_autofree char *path = g_build_filename(sorter->directory, ".attrib-sort-XXXXXX", NULL);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return error_from_errno(err, "cannot make a temporary file in %s",
					sorter->directory);
	unlink(path);
	sorter->spill = fdopen(fd, "w+b");
	if (!sorter->spill) {
		close(fd);
		return error_set(err, "out of memory");
	}
	sorter->codec = block_codec_create();
	sorter->decoded = g_new(struct profile_event, BLOCK_MAX_EVENTS);
	return true;
}

static bool spill_batch(struct event_sorter *sorter, struct error *err)
{
	if (!sorter->spill && !open_spill(sorter, err))
		return false;
	const struct profile_event *events = sort_batch(sorter->batch);
	struct spilled_batch batch = {.next_offset = ftello(sorter->spill), .head = events[0]};

	for (size_t at = 0, size; at < sorter->batch->len; at += SPILLED_BLOCK_EVENTS) {
		size_t count = MIN(SPILLED_BLOCK_EVENTS, sorter->batch->len - at);
		const void *block = block_encode(sorter->codec, events + at, count, &size);

		fwrite(&size, sizeof(size), 1, sorter->spill);
		fwrite(block, 1, size, sorter->spill);
	}
	if (fflush(sorter->spill) != 0 || ferror(sorter->spill))
		return error_from_errno(err, "cannot write a temporary file in %s",
					sorter->directory);
	batch.end_offset = ftello(sorter->spill);
	g_array_append_val(sorter->spilled, batch);
	g_array_set_size(sorter->batch, 0);
	return true;
}

bool event_sorter_add(struct event_sorter *sorter, const struct profile_event *event,
		      struct error *err)
{
	g_array_append_vals(sorter->batch, event, 1);
	return sorter->batch->len < sorter->batch_size || spill_batch(sorter, err);
}

static bool load_block(struct event_sorter *sorter, struct spilled_batch *batch, struct error *err)
{
	size_t size = 0;
	bool sized = fseeko(sorter->spill, batch->next_offset, SEEK_SET) == 0 &&
		     fread(&size, sizeof(size), 1, sorter->spill) == 1 &&
		     size < (size_t)batch->end_offset;
	g_autofree void *block = sized ? g_malloc(size) : NULL;

	batch->taken = batch->count = 0;
	if (block && fread(block, size, 1, sorter->spill) == 1)
		batch->count = block_decode(sorter->codec, PROFILE_FORMAT_VERSION, block, size,
					    sorter->decoded);
	if (!batch->count)
		return error_set(err, "cannot read back a temporary file in %s", sorter->directory);
	g_free(batch->events);
	batch->events = g_memdup2(sorter->decoded, batch->count * sizeof(*batch->events));
	batch->next_offset += (off_t)(sizeof(size) + size);
	return true;
}

static void sift_down(GArray *heap)
{
	struct spilled_batch *batches = (struct spilled_batch *)heap->data;

	for (size_t at = 0, child = 1; child < heap->len; at = child, child = 2 * at + 1) {
		if (child + 1 < heap->len &&
		    compare_events(&batches[child + 1].head, &batches[child].head) < 0)
			child++;
		if (compare_events(&batches[at].head, &batches[child].head) <= 0)
			return;
		struct spilled_batch parent = batches[at];
		batches[at] = batches[child];
		batches[child] = parent;
	}
}

/* Moves the earliest batch on by one event. */
static bool advance_heap(struct event_sorter *sorter, struct error *err)
{
	struct spilled_batch *top = &g_array_index(sorter->spilled, struct spilled_batch, 0);

	if (!top->count && !load_block(sorter, top, err))
		return false;
	if (++top->taken == top->count && top->next_offset == top->end_offset) {
		g_array_remove_index_fast(sorter->spilled, 0);
	} else {
		if (top->taken == top->count && !load_block(sorter, top, err))
			return false;
		top->head = top->events[top->taken];
	}
	sift_down(sorter->spilled);
	return true;
}

static int compare_heads(const void *a, const void *b)
{
	return compare_events(&((const struct spilled_batch *)a)->head,
			      &((const struct spilled_batch *)b)->head);
}

static bool merge_spilled(struct event_sorter *sorter, sorted_events_sink sink, void *context,
			  struct error *err)
{
	g_autofree struct profile_event *merged = g_new(struct profile_event, BLOCK_MAX_EVENTS);
	GArray *heap = sorter->spilled;

	g_array_sort(heap, compare_heads);
	while (heap->len) {
		size_t count = 0;

		while (heap->len && count < BLOCK_MAX_EVENTS) {
			merged[count++] = g_array_index(heap, struct spilled_batch, 0).head;
			if (!advance_heap(sorter, err))
				return false;
		}
		if (!sink(context, merged, count, err))
			return false;
	}
	return true;
}

bool event_sorter_drain_before(struct event_sorter *sorter, int64_t until_ns,
			       sorted_events_sink sink, void *context, struct error *err)
{
	size_t count = sorter->batch->len;

	if (sorter->spill)
		return (!count || spill_batch(sorter, err)) &&
		       merge_spilled(sorter, sink, context, err);
	const struct profile_event *events = sort_batch(sorter->batch);
	while (count && event_time(&events[count - 1]) >= until_ns)
		count--;
	for (size_t at = 0; at < count; at += BLOCK_MAX_EVENTS)
		if (!sink(context, events + at, MIN(BLOCK_MAX_EVENTS, count - at), err))
			return false;
	if (count)
		g_array_remove_range(sorter->batch, 0, count);
	return true;
}

bool event_sorter_drain(struct event_sorter *sorter, sorted_events_sink sink, void *context,
			struct error *err)
{
	return event_sorter_drain_before(sorter, INT64_MAX, sink, context, err);
}

GArray *event_sorter_held(struct event_sorter *sorter)
{
	sort_batch(sorter->batch);
	return sorter->batch;
}

size_t event_sorter_held_count(const struct event_sorter *sorter)
{
	return sorter->batch->len;
}
