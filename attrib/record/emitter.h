/* Hands one process's events to the writer, remembering the summaries of recent keys. The first
 * failure sticks, so that the join need not check after every event. */
#pragma once

#include "attrib/profile/writer.h"

struct emitter;

struct emitter *emitter_create(struct profile_writer *writer, uint32_t process);
void emitter_destroy(struct emitter *emitter);

/* Fills in the key's process and the event's summary. */
void emitter_add(struct emitter *emitter, struct profile_key *key, struct profile_event *event);
bool emitter_check(const struct emitter *emitter, struct error *err);
