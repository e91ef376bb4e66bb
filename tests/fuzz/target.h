/* A fuzz target: one parser of outside input. `make fuzz` links it with libFuzzer; `make test`
 * links it with seeded.c, which runs a fixed set of mutations. A broken property aborts. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Adds valid inputs to start from, as GBytes. */
void target_add_seeds(GPtrArray *seeds);

/* How many mutations seeded.c tries: about a second's worth. */
extern const unsigned target_rounds;

static inline void add_text_seed(GPtrArray *seeds, const char *text)
{
	g_ptr_array_add(seeds, g_bytes_new(text, strlen(text)));
}
