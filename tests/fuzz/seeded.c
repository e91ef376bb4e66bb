/* Runs a fuzz target on the same mutations of its seeds every time. Given a folder, it writes the
 * seeds there instead, as libFuzzer's first corpus. */
#include <stdio.h>

#include "tests/fuzz/target.h"

#define MAX_MUTATIONS 4
#define MAX_SPAN 64

static void mutate(GByteArray *input, GRand *random)
{
	static const uint64_t edges[] = {0,         1,          0x7f,      0xff,
					 INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX};
	size_t at = g_rand_int_range(random, 0, (int)input->len);
	size_t from = g_rand_int_range(random, 0, (int)input->len);
	size_t span = g_rand_int_range(random, 1, MAX_SPAN);
	const uint64_t *edge = &edges[g_rand_int_range(random, 0, G_N_ELEMENTS(edges))];

	span = MIN(span, input->len - MAX(at, from));
	switch (g_rand_int_range(random, 0, 8)) {
	case 0:
		g_byte_array_remove_range(input, at, span);
		break;
	case 1:
		memmove(input->data + at, input->data + from, span);
		break;
	case 2:
	case 3:
		at -= at % 4;
		memcpy(input->data + at, edge, MIN(span % 2 ? 4 : 8, input->len - at));
		break;
	default:
		input->data[at] ^= 1 << g_rand_int_range(random, 0, 8);
	}
}

static void try_mutation(GBytes *seed, GRand *random)
{
	g_autoptr(GByteArray) input = g_bytes_unref_to_array(g_bytes_ref(seed));

	for (int left = g_rand_int_range(random, 1, MAX_MUTATIONS + 1); left > 0 && input->len > 1;
	     left--)
		mutate(input, random);
	/* An exact copy, so that the sanitizer sees a read beyond the end. */
	g_autofree uint8_t *exact = g_memdup2(input->data, input->len);
	if (exact)
		LLVMFuzzerTestOneInput(exact, input->len);
}

static int write_seeds(const GPtrArray *seeds, const char *folder)
{
	for (unsigned i = 0; i < seeds->len; i++) {
		g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, i);
		size_t size;
		const char *bytes = g_bytes_get_data(seeds->pdata[i], &size);
		if (!g_file_set_contents(path, bytes, (gssize)size, NULL)) {
			perror(path);
			return 1;
		}
	}
	return 0;
}

int main(int argc, char **argv)
{
	g_autoptr(GPtrArray) seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	target_add_seeds(seeds);
	if (argc > 1)
		return write_seeds(seeds, argv[1]);
	for (unsigned round = 0; round < target_rounds; round++)
		try_mutation(seeds->pdata[round % seeds->len], random);
	printf("%s: %u mutations passed\n", argv[0], target_rounds);
	return 0;
}
