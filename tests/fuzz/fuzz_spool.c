/* Any spool gives an error, or a profile that the reader accepts. */
#include <xxhash.h>

#include "tests/fuzz/target.h"
#include "tests/unit/spool_builder.h"

const unsigned target_rounds = 1000;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Small limits bring evictions within reach of small inputs. */
	struct join_limits limits = {.window = 4, .backlog = 4};
	struct error err;
	AUTO(profile_writer) *writer = profile_writer_create(NULL, &err);

	g_assert(writer);
	if (!import_spool_bytes(writer, data, size, limits, &err))
		return 0;
	/* Saving takes ten times as long as all the parsing, so only some inputs get that far. */
	if (XXH3_64bits(data, size) % 8 != 0)
		return 0;

	AUTO(profile) *profile = profile_writer_finish_and_open(writer, &err);
	if (!profile)
		g_error("the profile of an accepted spool is refused: %s", err.message);
	return 0;
}

void target_add_seeds(GPtrArray *seeds)
{
	AUTO(spool_builder) *spool = spool_builder_sample();

	g_ptr_array_add(seeds, g_bytes_new(spool->bytes->data, spool->bytes->len));
}
