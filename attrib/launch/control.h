/* The other end of cupti_hooks/format/control.h: turns the recording of a running job on and off.
 * `folder` is its spool. */
#pragma once

#include <glib.h>

#include "attrib/util/error.h"
#include "cupti_hooks/format/control.h"

/* Makes the control file, and returns a descriptor of it; or -1. The launcher keeps that open, by
 * which control_find_folder knows it. */
int control_create(const char *folder, bool is_paused, struct error *err);
/* Once the program has ended. */
void control_remove(const char *folder);

/* The spool that this launcher, or a process of its job, works on; or NULL. Use g_free. */
char *control_find_folder(int64_t pid);

/* `*number` receives that of the request. */
bool control_request(const char *folder, bool records, uint32_t *number, struct error *err);

/* How many of the job's living CUDA processes have given each answer to a request. */
struct control_answers {
	unsigned by_state[CONTROL_BROKEN + 1];
	unsigned missing;
};

/* Adds to `answers`. */
void control_count_answers(const char *folder, uint32_t number, struct control_answers *answers);
