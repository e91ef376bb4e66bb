/* One progress line on stderr, for slow steps. It appears only on a terminal, and only once the
 * work has taken long enough to notice. Call it from one thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Shows "STEP 42%", or STEP alone when `total` is 0. Cheap enough to call per block of work. */
void progress_show(const char *step, uint64_t done, uint64_t total);
/* Erases the line. Call it before printing anything else. */
void progress_clear(void);
/* For --quiet, and while something else owns the screen. */
void progress_set_muted(bool muted);
