#include "cupti_hooks/memory/journal.h"

#include <pthread.h>

#include "cupti_hooks/capture/capture_range.h"
#include "cupti_hooks/format/environment.h"
#include "cupti_hooks/output/definitions.h"
#include "cupti_hooks/python/interpreter.h"

enum {
	CACHED_DEVICES = 64,
	MAX_HELD_BACK = 1 << 20,
};

enum memory_mode memory_mode;

/* Taken before the spool's locks, and never held across a call into the driver. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Under that lock: */
static struct ring *ring; /* NULL if none was left, and the shared one serves */
static bool has_asked_for_ring;
static struct id_table held_back; /* key_of -> struct spool_block * */
static uint32_t held_since_turn;
static struct id_table freed_addresses; /* since the last block was added */

void journal_read_environment(void)
{
	const char *setting = getenv(HOOK_ENV_MEMORY) ?: "";
	memory_mode = MEMORY_LARGE_TENSORS;
	if (strcmp(setting, "all") == 0)
		memory_mode = MEMORY_ALL_TENSORS;
	else if (strcmp(setting, "none") == 0)
		memory_mode = MEMORY_OFF;
}

bool journal_is_open(void)
{
	return memory_mode != MEMORY_OFF && LOAD_RELAXED(spool_state) == SPOOL_OPEN &&
	       !(python.is_finalizing && python.is_finalizing());
}

uint16_t journal_device(uint32_t ordinal)
{
	static _Atomic uint16_t ids[CACHED_DEVICES];
	if (ordinal >= CACHED_DEVICES)
		return define_device(ordinal);
	if (UNLIKELY(!LOAD_ACQUIRE(ids[ordinal])))
		STORE_RELEASE(ids[ordinal], define_device(ordinal));
	return LOAD_ACQUIRE(ids[ordinal]);
}

COLD static void claim_ring(void)
{
	SPOOL_LOCKED;
	has_asked_for_ring = true;
	ring = spool_state == SPOOL_OPEN ? ring_claim() : NULL;
}

static void append(const struct spool_record *head)
{
	if (UNLIKELY(!has_asked_for_ring))
		claim_ring();
	spool_append(ring, head, head->size);
}

/* It goes in the shared ring, which is drained first, so that no ring is taken for it alone. */
void journal_set_detail(enum spool_detail detail)
{
	struct spool_memory_detail record = {
		.head = SPOOL_HEAD(spool_memory_detail, SPOOL_MEMORY_DETAIL), .detail = detail};
	spool_write(&record.head);
}

static struct id_key key_of(const struct spool_record *head, uint64_t address)
{
	uint32_t source = head->flags & SPOOL_BLOCK_SOURCE_BITS;
	return (struct id_key){source == SPOOL_SOURCE_POOLED ? SPOOL_SOURCE_PLAIN : source,
			       address};
}

static int compare_ages(const void *left, const void *right)
{
	const struct spool_block *a = (const void *)((const struct id_slot *)left)->value;
	const struct spool_block *b = (const void *)((const struct id_slot *)right)->value;
	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

COLD static void write_held_back(void)
{
	struct id_slot *slots = held_back.slots;
	size_t count = 0;
	for (size_t i = 0; i < held_back.capacity; i++)
		if (slots[i].value)
			slots[count++] = slots[i];
	qsort(slots, count, sizeof *slots, compare_ages);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE struct spool_block *block = (void *)slots[i].value;
		append(&block->head);
	}
	id_table_clear(&held_back);
}

static void append_after_held_back(const struct spool_record *head)
{
	if (UNLIKELY(held_back.count))
		write_held_back();
	append(head);
}

/* A whole range may have come and gone since the last record. */
static void write_if_met_by_range(void)
{
	uint32_t turns = capture_range_turns();
	if (held_back.count && (turns != held_since_turn || capture_range_is_on()))
		write_held_back();
	held_since_turn = turns;
}

/* A handle is not held back, because its mappings refer to it. */
COLD static bool hold_back(const struct spool_block *block)
{
	write_if_met_by_range();
	struct id_key key = key_of(&block->head, block->address);
	if (key.high == SPOOL_SOURCE_HANDLE || held_back.count >= MAX_HELD_BACK ||
	    id_table_get(&held_back, key))
		return false;
	struct spool_block *copy = malloc(sizeof *copy);
	if (!copy)
		return false;
	*copy = *block;
	if (id_table_put(&held_back, key, (uintptr_t)copy))
		return true;
	free(copy);
	return false;
}

void journal_add_block(const struct spool_block *block)
{
	pthread_mutex_lock(&lock);
	if (UNLIKELY(freed_addresses.count))
		id_table_clear(&freed_addresses);
	if (LIKELY(capture_range_is_on()) || !hold_back(block))
		append_after_held_back(&block->head);
	pthread_mutex_unlock(&lock);
}

COLD static bool forget_held_back(const struct spool_block_freed *freed)
{
	write_if_met_by_range();
	AUTO_FREE void *block =
		(void *)id_table_remove(&held_back, key_of(&freed->head, freed->address));
	return block != NULL;
}

void journal_free_block(const struct spool_block_freed *freed)
{
	pthread_mutex_lock(&lock);
	if (LIKELY(!held_back.count) || !forget_held_back(freed))
		append(&freed->head);
	pthread_mutex_unlock(&lock);
}

bool journal_is_first_free(uint64_t address)
{
	struct id_key key = id_key_of_word(address);
	pthread_mutex_lock(&lock);
	bool is_first = !id_table_get(&freed_addresses, key);
	if (is_first)
		id_table_cache(&freed_addresses, key, 1, ID_TABLE_CACHE_ENTRIES);
	pthread_mutex_unlock(&lock);
	return is_first;
}

void journal_write(const struct spool_record *head)
{
	pthread_mutex_lock(&lock);
	append_after_held_back(head);
	pthread_mutex_unlock(&lock);
}

void journal_flush(bool is_last)
{
	/* An exit from a signal handler may have left the lock held. */
	if (pthread_mutex_trylock(&lock) != 0)
		return;
	if (is_last && held_back.count)
		write_held_back();
	write_if_met_by_range();
	pthread_mutex_unlock(&lock);
}
