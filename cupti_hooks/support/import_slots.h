/* A loaded file reaches another's function through a slot that the loader fills in. Writing to the
 * slot puts the hook in between. A static or -Bsymbolic build has no slot, and is left alone. */
#pragma once

#include <link.h>

#include "cupti_hooks/support/base.h"

/* The first loaded file whose name begins with `prefix`. Needs FORKS_HELD_OFF. */
bool import_slots_find_module(const char *prefix, struct dl_phdr_info *found);

/* Safe for a module that is still being loaded. */
bool import_slots_has(const struct dl_phdr_info *module, const char *symbol);
/* Returns whether `module` had a slot for `symbol`. */
bool import_slots_replace(const struct dl_phdr_info *module, const char *symbol,
			  const void *replacement);

/* Given what a slot holds now. Returns what it is to hold, or NULL. */
typedef const void *slot_rewriter(const void *target, void *context);
/* Visits all of a module's slots, in one pass. */
void import_slots_rewrite(const struct dl_phdr_info *module, slot_rewriter *rewrite, void *context);

/* How many times a library has been loaded. Needs FORKS_HELD_OFF. */
uint64_t import_slots_load_count(void);
