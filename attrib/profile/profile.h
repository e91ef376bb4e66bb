/* Reading a profile. Opening loads the small tables and checks every reference and bound in them,
 * so that callers can trust ids, enums and sums. Events and source text are read on demand. */
#pragma once

#include <glib.h>

#include "attrib/profile/event.h"
#include "attrib/profile/histogram.h"
#include "attrib/profile/rows.h"
#include "attrib/util/cleanup.h"
#include "attrib/util/error.h"

#define PROFILE_MAX_STACK_DEPTH 65536 /* logical frames */
#define PROFILE_MAX_RANGE_DEPTH 1024
#define PROFILE_MAX_STRING_BYTES (1 << 20)
#define PROFILE_MAX_SOURCE_BYTES (64 << 20)

struct profile;

/* Whether `path` is a profile of any version, whole or not. */
bool profile_is_at(const char *path);

struct profile *profile_open(const char *path, struct error *err);
void profile_destroy(struct profile *profile);
DEFINE_AUTO(profile)

/* Ids run from 1 to this, inclusive. */
uint32_t profile_count(const struct profile *profile, enum profile_table table);

/* profile_run(profile, id), profile_frame(profile, id) and so on. Rows last as long as `profile`.
 */
#define X(singular, plural, constant)                                                              \
	const struct profile_##singular *profile_##singular(const struct profile *profile,         \
							    uint32_t id);
PROFILE_TABLES(X)
#undef X

/* Sets `*text` to a file's bytes as they were at the run, or to NULL if they were not kept. */
bool profile_read_source(const struct profile *profile, uint32_t file, GBytes **text,
			 struct error *err);

/* The `hash` of a file with this text. Release with g_free. */
char *profile_source_hash(const void *text, size_t size);

/* Events with from_ns <= event_time < to_ns. */
struct time_window {
	int64_t from_ns;
	int64_t to_ns;
};
#define WHOLE_RUN ((struct time_window){0, INT64_MAX})

/* Returns false to end the scan early, which is no error. */
typedef bool (*event_visitor)(void *context, const struct profile_event *events, size_t count);

/* Visits events in time order, a block at a time, in constant memory. */
bool profile_scan(const struct profile *profile, struct time_window window, event_visitor visit,
		  void *context, struct error *err);
