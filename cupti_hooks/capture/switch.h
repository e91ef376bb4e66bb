/* Keeps CUPTI out of the program's way while nothing is being recorded.
 *
 * A paused process does not call CUPTI at all. Ahead of a capture range only rare calls are seen,
 * so that graphs keep their lines. After a stop, only cuptiFinalize gives the speed back. The way
 * there takes several of the flusher's steps, and never waits.
 *
 * The last range of a capture count ends as a stop does. After any other range CUPTI stays on: the
 * hook would be blind to graphs, blocks and cuProfilerStart while it restarted.
 *
 * Finalizing waits for all work on the GPUs, and only beside one launching thread can the hook know
 * that there is none. Two more things were seen with CUPTI 13.0. Once graphs have run, a finalize
 * and the next attach fault the device. And after callbacks have been turned off and on beside
 * launching threads, kernels bear other calls' correlation ids. So none of this is risked. */
#pragma once

#include "cupti_hooks/format/control.h"
#include "cupti_hooks/tracing/feature.h"

/* Loads CUPTI if need be, and subscribes with records and frequent calls off. Notes a failure. */
typedef bool attach_function(void);

/* Inside cuInit. False if the process cannot record. `after_first_records` is for whatever must
 * follow all of CUPTI's own setting up. */
bool switch_start(attach_function *attach, void (*after_first_records)(void), bool is_paused);

/* These four are the flusher's. */
void switch_pause(bool is_paused);
/* Returns whether it has another step to take. */
bool switch_step(void);
enum control_state switch_state(void);
/* At the exit: CUPTI stays as it is from now on. */
void switch_finish(void);

/* Whether CUPTI's records have been off at any time, so that some launches have none. */
bool switch_has_rested(void);

/* From a finalize to the next start. The hook's redirections of other libraries then do as little
 * as they can. */
bool switch_is_asleep(void);

extern _Atomic bool switch_is_going_down;
/* While that is set: whether the hook must leave this driver call alone. */
bool switch_takes_call(const struct api *api, const CUpti_CallbackData *data);
/* The same for a resource callback. */
bool switch_takes_event(void);
