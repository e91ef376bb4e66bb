/* Steps that were measured when a large profile was made, and kept in its memo.
 *
 * Steps follow from the events and the marks alone, so they are found by a digest of the marks.
 * Rules, filters or another search that lead to other marks find nothing, and scan the events. */
#pragma once

#include "attrib/model/loops/loop.h"

/* `loops` holds struct loop *. */
void stored_steps_write(const struct profile *profile, const GPtrArray *loops);
/* Whether the profile has the steps for `digest`; only then is `list` filled in. */
bool stored_steps_read(const struct profile *profile, uint64_t digest, struct step_list *list);
