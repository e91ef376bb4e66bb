/* What the two targets for profiles share. */
#pragma once

#include <glib.h>

/* A small profile with rows in most tables. */
GBytes *sample_profile(void);

/* Opens `bytes` as a profile. If that is accepted, scans and merges it, and runs the reading
 * command that `choice` picks. */
void exercise_profile(const void *bytes, size_t size, unsigned choice);
