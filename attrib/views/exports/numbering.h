/* Numbers for strings, from 1, as both protobuf formats want them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

static inline GHashTable *numbering_create(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Sets `*number`. True if `text` had none before, so that its definition is still to be written. */
static inline bool numbering_add(GHashTable *numbers, const char *text, uint64_t *number)
{
	*number = GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, text));
	if (*number)
		return false;
	*number = g_hash_table_size(numbers) + 1;
	return g_hash_table_insert(numbers, g_strdup(text), GSIZE_TO_POINTER(*number));
}
