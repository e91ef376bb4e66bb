/* Address map: which of many ranges holds an address. Ranges may nest, overlap and repeat, as those
 * of symbols and of duplicated inline functions do. A zeroed map is empty. Add, seal, then find. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct address_range {
	uint64_t start;
	uint64_t reach; /* the furthest end of this range and those before it */
	uint32_t size;
	uint32_t value;
};

struct address_map {
	struct address_range *ranges; /* once sealed: by start, then by value */
	size_t count;
	size_t capacity;
};

void address_map_deinit(struct address_map *map);

/* Ignores an empty range, and one of 4 GiB or more. */
void address_map_add(struct address_map *map, uint64_t start, uint64_t end, uint32_t value);
void address_map_seal(struct address_map *map);

/* Of the ranges that hold `address`, the one that starts last, and of those the lowest value. */
const struct address_range *address_map_find(const struct address_map *map, uint64_t address);
