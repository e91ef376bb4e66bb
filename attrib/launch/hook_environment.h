/* The environment that loads the hook into a program: the caller's own, with a few additions. */
#pragma once

#include <glib.h>

#include "attrib/util/error.h"

struct hook_settings {
	const char *hook;          /* absolute */
	const GPtrArray *cupti;    /* of struct cupti_copy * */
	const char *spool;         /* absolute */
	const char *nested;        /* NULL for the default */
	const char *capture_range; /* or NULL */
	int64_t capture_count;     /* 0 for all */
	const char *memory;        /* NULL for the default */
	bool lines;
	bool paused;
	int64_t piece_bytes; /* these three may be 0 */
	int64_t disk_reserve_bytes;
	int64_t memory_reserve_bytes;
};

/* Release with g_strfreev. */
char **hook_environment_create(const struct hook_settings *settings);

/* Fails if this environment already loads another tool, such as nsys. */
bool hook_environment_check_free(struct error *err);

/* The NVTX tool that this environment names and the hook will replace; or NULL. */
const char *hook_environment_displaced_tool(void);

bool hook_environment_check_capture_range(const char *capture_range, struct error *err);
