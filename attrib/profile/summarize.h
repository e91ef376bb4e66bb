/* Works out summaries, gaps and busy times from events in time order. Private to this folder. */
#pragma once

#include "attrib/profile/sweep.h"

void summarize_events(struct profile *profile, struct device_sweep *sweep,
		      const struct profile_event *events, size_t count);
