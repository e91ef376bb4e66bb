/* A profile that is written over hours, and outlives its writer.
 *
 * As time goes on, the writer settles the events that nothing can precede any more: it adds them
 * up, and moves them into files of their own. A checkpoint is a profile of the tables and totals so
 * far, with the events that are not yet settled and the caller's own state. It replaces the one
 * before it at a stroke. Any writer can resume from it, to go on or to finish, and any number can
 * finish from it at once. */
#pragma once

#include "attrib/profile/carry.h"
#include "attrib/profile/checkpoint_files.h"
#include "attrib/profile/writer.h"

struct checkpoint;

bool checkpoint_is_in(const char *folder);
struct checkpoint *checkpoint_open(const char *folder, struct error *err);
void checkpoint_destroy(struct checkpoint *checkpoint);
DEFINE_AUTO(checkpoint)

/* The caller's state. It lasts as long as the checkpoint. */
struct carry *checkpoint_state(struct checkpoint *checkpoint);
/* For a state that has failed to load. Returns false. */
bool checkpoint_reject(const struct checkpoint *checkpoint, struct error *err);

/* Gives an empty writer all that the checkpoint's had, with the same ids. */
bool checkpoint_resume(const struct checkpoint *checkpoint, struct profile_writer *writer,
		       struct error *err);

/* A writer that settles and saves into `folder`, and is never finished. It holds its unsettled
 * events in memory. */
struct profile_writer *checkpoint_writer_create(const char *folder, struct error *err);

size_t checkpoint_unsettled_count(const struct profile_writer *writer);
/* An instant with about this many unsettled events from it on. */
int64_t checkpoint_instant_leaving(struct profile_writer *writer, size_t count);
/* Up to here, events are settled. A call or range from before it may still be added. So may a GPU
 * operation, but the time in which it ran has been counted as idle. */
int64_t checkpoint_settled_ns(const struct profile_writer *writer);
/* Settles the events before about this instant, if they are worth a block. */
bool checkpoint_settle(struct profile_writer *writer, int64_t until_ns, struct error *err);

/* Where the oldest file of settled events ends; INT64_MAX if there is none. */
int64_t checkpoint_first_drop_ns(const struct profile_writer *writer);
/* Removes the oldest file of settled events or changes of memory, if they are all before this
 * instant. Their totals stay. Returns whether there was one. */
bool checkpoint_drop_events(struct profile_writer *writer, int64_t before_ns);

/* A file of events should span about `span_ns`. `*bytes` receives the checkpoint's size. */
bool checkpoint_save(struct profile_writer *writer, const struct carry *state, int64_t span_ns,
		     uint64_t *bytes, struct error *err);
