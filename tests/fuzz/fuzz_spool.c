/* Any spool gives an error, or a profile that the reader accepts. */
#include <xxhash.h>

#include "tests/fuzz/target.h"
#include "tests/unit/spool_builder.h"

const unsigned target_rounds = 2000;

/* Small limits bring evictions within reach of small inputs. */
#define LIMITS ((struct join_limits){.window = 4, .backlog = 4})
/* Making and saving a profile takes many times as long as the parsing. So one input in this many
 * gets a profile of its own, and the others are added to one that is thrown away. */
#define SHARE 32

static void check_alone(const uint8_t *data, size_t size)
{
	struct error err;
	AUTO(profile_writer) *writer = profile_writer_create(NULL, &err);

	g_assert(writer);
	if (!import_spool_bytes(writer, data, size, LIMITS, &err))
		return;

	AUTO(profile) *profile = profile_writer_finish_and_open(writer, &err);
	if (!profile)
		g_error("the profile of an accepted spool is refused: %s", err.message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct profile_writer *shared;
	struct error err;

	if (XXH3_64bits(data, size) % SHARE == 0) {
		g_clear_pointer(&shared, profile_writer_destroy);
		check_alone(data, size);
		return 0;
	}
	if (!shared)
		shared = profile_writer_create(NULL, &err);
	g_assert(shared);
	import_spool_bytes(shared, data, size, LIMITS, &err);
	return 0;
}

void target_add_seeds(GPtrArray *seeds)
{
	AUTO(spool_builder) *spool = spool_builder_sample();

	g_ptr_array_add(seeds, g_bytes_new(spool->bytes->data, spool->bytes->len));
}
