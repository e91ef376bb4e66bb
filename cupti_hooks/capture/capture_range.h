/* When to record: inside `run --capture-range`, and unless the job is paused. The hook drops the
 * operations of the calls that it did not record, so this is exact whatever CUPTI is doing;
 * switch.h makes it cheap. */
#pragma once

#include "cupti_hooks/format/spool.h"
#include "cupti_hooks/support/base.h"

bool capture_range_is_on(void);
/* The two halves of that. Without a capture range, it is always entered. */
bool capture_range_is_entered(void);
bool capture_range_is_paused(void);
void capture_range_pause(bool paused);
/* Whether the last range of `run --capture-count` has ended. None is entered after that. */
bool capture_range_is_over(void);

/* `function` is called, with no lock held, before recording is turned on by the range, and without
 * `wants_records` when the capture of a graph has begun. */
void capture_range_on_need(void (*function)(bool wants_records));
/* Once all records have been delivered: calls that the hook does not see count as not recorded. */
void capture_range_forget_calls(void);
/* Tells the spool's reader, with the next change, that correlation ids may have started again. */
void capture_range_note_new_ids(void);
/* Tells it that blocks can be made and freed unseen from now on. */
void capture_range_note_blindness(void);
/* How often recording has gone on or off. */
uint32_t capture_range_turns(void);

/* Whether an NVTX range of this name turns recording on. Such ranges may overlap, in any threads:
 * recording is on while any is open. `domain` is NULL for the default one. */
bool capture_range_matches(const char *domain, const char *name, size_t name_length);
void capture_range_enter(void);
void capture_range_leave(void);

/* Whether the operation's call was recorded. `graph` is the executable that ran it, or 0. */
bool capture_range_admits(const struct spool_operation *operation, uint32_t graph);
