/* A bounds-checked reader of little-endian DWARF data. A read past the end gives zeros and sets
 * `failed`, which stays set, so that one check can follow many reads. */
#pragma once

#include <string.h>

#include "symbolizer/elf_file.h"

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool failed;
};

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset)
{
	if (offset >= bytes.size)
		return (struct cursor){.failed = true};
	return (struct cursor){bytes.data + offset, bytes.data + bytes.size, false};
}

static inline bool cursor_done(const struct cursor *cursor)
{
	return cursor->at == cursor->end;
}

/* Steps over `size` bytes and returns a cursor on them alone. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	if (cursor->failed || size > (uint64_t)(cursor->end - cursor->at)) {
		*cursor = (struct cursor){.failed = true};
		return *cursor;
	}
	cursor->at += size;
	return (struct cursor){cursor->at - size, cursor->at, false};
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
	if (!cursor_done(cursor))
		return *cursor->at++;
	cursor->failed = true;
	return 0;
}

/* `size` is at most 8. */
static inline uint64_t cursor_fixed(struct cursor *cursor, unsigned size)
{
	uint64_t value = 0;
	for (unsigned i = 0; i < size; i++)
		value |= (uint64_t)cursor_byte(cursor) << (8 * i);
	return value;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64;) {
		uint8_t byte = cursor_byte(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift < 64)
			value |= UINT64_MAX << shift;
		break;
	}
	return value;
}

static inline uint64_t cursor_unsigned(struct cursor *cursor)
{
	return cursor_leb128(cursor, false);
}

/* "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	const uint8_t *nul = cursor_done(cursor) ? NULL : memchr(start, 0, cursor->end - start);
	if (!nul) {
		*cursor = (struct cursor){.failed = true};
		return "";
	}
	cursor->at = nul + 1;
	return (const char *)start;
}
