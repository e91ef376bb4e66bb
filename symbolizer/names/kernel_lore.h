/* What well-known kernels do, and which public calls launch them. All of it is inference from a
 * name: several calls share a kernel, and releases differ. */
#pragma once

#include "symbolizer/names/kernel_traits.h"

struct kernel_lore {
	const char *library;
	const char *does;  /* a sentence */
	const char *calls; /* one a line, the likeliest first; NULL if there is no telling */
};

/* False if nothing is known. `name` is mangled or not, and may be damaged; `traits` are its own. */
bool kernel_lore_find(const char *name, const struct kernel_traits *traits,
		      struct kernel_lore *lore);
