/* Device code: turns an offset in a cubin's function into the frames that the source had there.
 *
 * A cubin built with -lineinfo has a line table and no other DWARF. An extension of NVIDIA's gives
 * each inlined row the row that called it, so the table alone holds the inline chain. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define DEVICE_CODE_MAX_FRAMES 256 /* the innermost are kept */

struct device_frame {
	const char *symbol; /* mangled; NULL if unknown */
	const char *file;   /* as the compiler wrote it */
	uint32_t line;
};

struct device_code;

/* Copies the bytes. Never returns NULL: a damaged cubin acts as one without lines. */
struct device_code *device_code_create(const void *cubin, size_t size);
void device_code_destroy(struct device_code *code);

/* Fills `frames`, innermost first, and returns their number: 0 if the address has no line. Their
 * strings last as long as `code`. */
size_t device_code_lookup(const struct device_code *code, const char *function, uint64_t offset,
			  struct device_frame frames[DEVICE_CODE_MAX_FRAMES]);
