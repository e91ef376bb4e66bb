#include "symbolizer/address_map.h"

#include <glib.h>

void address_map_deinit(struct address_map *map)
{
	g_free(map->ranges);
	*map = (struct address_map){0};
}

void address_map_add(struct address_map *map, uint64_t start, uint64_t end, uint32_t value)
{
	if (end <= start || end - start > UINT32_MAX)
		return;
	if (map->count == map->capacity) {
		map->capacity = MAX(16, 2 * map->capacity);
		map->ranges = g_renew(struct address_range, map->ranges, map->capacity);
	}
	map->ranges[map->count++] =
		(struct address_range){.start = start, .size = end - start, .value = value};
}

static int compare_ranges(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->value > b->value) - (a->value < b->value);
}

void address_map_seal(struct address_map *map)
{
	if (map->count == 0)
		return;
	map->capacity = map->count;
	map->ranges = g_renew(struct address_range, map->ranges, map->capacity);
	qsort(map->ranges, map->count, sizeof *map->ranges, compare_ranges);

	uint64_t reach = 0;
	for (size_t i = 0; i < map->count; i++) {
		reach = MAX(reach, map->ranges[i].start + map->ranges[i].size);
		map->ranges[i].reach = reach;
	}
}

static size_t count_starting_by(const struct address_map *map, uint64_t address)
{
	size_t low = 0, high = map->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (map->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct address_range *address_map_find(const struct address_map *map, uint64_t address)
{
	const struct address_range *found = NULL;
	for (size_t i = count_starting_by(map, address); i-- > 0;) {
		const struct address_range *range = &map->ranges[i];
		if (range->reach <= address || (found && range->start != found->start))
			break;
		if (address - range->start < range->size)
			found = range;
	}
	return found;
}
