/* The memo: room in a large profile for what it takes a scan of all its events to find.
 *
 * It is filled in once the profile is safely in its place. That overwrites only the room itself, so
 * a kill or a full disk can cost nothing but the memo. A memo that is torn or damaged reads as
 * none.
 */
#pragma once

#include "attrib/profile/profile.h"

/* For the writer. Does nothing unless the profile has all of its events, and very many. */
bool memo_make_room(const struct profile *profile, struct error *err);
/* Quick, however large the profile. */
bool memo_has_room(const char *path);

/* Changes the file, which `profile` may not see. Does nothing if it cannot, as for lack of room. */
void memo_write(const struct profile *profile, const void *bytes, size_t size);
/* Outside input; NULL if there is none. */
GBytes *memo_read(const struct profile *profile);
