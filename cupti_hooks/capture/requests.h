/* The process's end of `attrib start` and `attrib stop`; see format/control.h. */
#pragma once

#include <stdbool.h>

/* Once. Returns whether the job is paused. */
bool requests_init(void);

/* On the flusher's thread: obeys and answers the latest request, and moves the switch on. Returns
 * whether there was one just now, so that the next step, or request, is due soon. */
bool requests_follow(void);

/* When the process stops listening. */
void requests_finish(void);
