/* The FILE operands of a reading command, as one profile. */
#pragma once

#include "attrib/profile/profile.h"

/* Each operand is a profile or a spool folder, which is left unchanged. Several are merged, one
 * open at a time, and one that is named twice counts once. With none, this takes the newest
 * profile in the current folder (with the other ranks of its job) and says so on stderr.
 * `label`, unless NULL, receives a name for titles, such as "a.attrib and 7 more"; g_free it. */
struct profile *inputs_open(int operand_count, char *const *operands, char **label,
			    struct error *err);
