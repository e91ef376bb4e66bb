#include "attrib/record/emitter.h"

#include <xxhash.h>

#define CACHE_SLOTS 4096
/* Without the padding at its end. */
#define KEY_BYTES (offsetof(struct profile_key, destination) + sizeof(uint32_t))
_Static_assert(sizeof(struct profile_key) - KEY_BYTES < 8, "destination is the last field");

struct emitter {
	struct profile_writer *writer;
	uint32_t process;
	bool failed;
	struct error failure;
	struct cached_summary {
		uint8_t key[KEY_BYTES];
		uint32_t summary;
	} cache[CACHE_SLOTS];
};

struct emitter *emitter_create(struct profile_writer *writer, uint32_t process)
{
	struct emitter *emitter = g_new0(struct emitter, 1);

	emitter->writer = writer;
	emitter->process = process;
	return emitter;
}

void emitter_destroy(struct emitter *emitter)
{
	g_free(emitter);
}

static uint32_t summary_of(struct emitter *emitter, const struct profile_key *key)
{
	struct cached_summary *slot = &emitter->cache[XXH3_64bits(key, KEY_BYTES) % CACHE_SLOTS];

	if (!slot->summary || memcmp(slot->key, key, KEY_BYTES) != 0) {
		memcpy(slot->key, key, KEY_BYTES);
		slot->summary = profile_add_summary(emitter->writer,
						    &(struct profile_summary){.key = *key});
	}
	return slot->summary;
}

void emitter_add(struct emitter *emitter, struct profile_key *key, struct profile_event *event)
{
	if (emitter->failed)
		return;
	key->process = emitter->process;
	event->summary = summary_of(emitter, key);
	emitter->failed = !profile_add_event(emitter->writer, event, &emitter->failure);
}

bool emitter_check(const struct emitter *emitter, struct error *err)
{
	return !emitter->failed || error_set(err, "%s", emitter->failure.message);
}
