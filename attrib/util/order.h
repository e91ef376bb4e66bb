/* What a function for sorting returns, for two numbers. Each is evaluated twice. */
#pragma once

#include <stdint.h>

#define RISING(a, b) (((a) > (b)) - ((a) < (b)))
#define FALLING(a, b) RISING(b, a)

static inline int compare_int64(const void *a, const void *b)
{
	return RISING(*(const int64_t *)a, *(const int64_t *)b);
}

static inline int compare_uint32(const void *a, const void *b)
{
	return RISING(*(const uint32_t *)a, *(const uint32_t *)b);
}
