/* Any file is refused, or is a profile that every command can read. */
#include <xxhash.h>

#include "tests/fuzz/profile_sample.h"
#include "tests/fuzz/target.h"

const unsigned target_rounds = 300;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	exercise_profile(data, size, (unsigned)XXH3_64bits(data, size));
	return 0;
}

void target_add_seeds(GPtrArray *seeds)
{
	g_ptr_array_add(seeds, sample_profile());
}
