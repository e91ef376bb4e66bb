/* One process's spool into a profile: its definitions, its events, how it ended, and notes on
 * whatever is missing. A cut or damaged spool gives what can be read, and a note. */
#pragma once

#include "attrib/import/join.h"
#include "attrib/import/spool/spool_reader.h"
#include "attrib/import/survey.h"

/* Over all of a run's processes. */
struct import_results {
	int64_t first_ns;
	int64_t last_ns;
	struct time_window work; /* holds all operations; zeros if none was timed */
	bool capture_began;
	bool was_blind;
	bool has_more_elsewhere; /* another host may hold, or be recording, more of the run */
};

struct process_import {
	struct profile_writer *writer;
	struct stack_namer *namer;
	const struct run_description *description;
	uint32_t run;
	struct join_limits limits;
	/* For the progress line: of all the run's spools. */
	uint64_t bytes_done;
	uint64_t bytes_in_all;
	bool saves_checkpoints;
	struct import_results results;
};

/* One process's spool, read whole or, while it grows, in segments. Each segment has both readings.
 * Reading fails only if the profile cannot be written, or the user interrupts. */
struct spool_pass;

struct spool_pass *spool_pass_create(struct process_import *import,
				     const struct spool_header *header);
void spool_pass_destroy(struct spool_pass *reading);
DEFINE_AUTO(spool_pass)

/* Reads on for about `length` bytes. Each segment may come from a reader of its own. */
bool spool_pass_read(struct spool_pass *reading, struct spool_reader *reader, uint64_t length,
		     struct error *err);
/* Reads the rest, and ends the process. `reader` is NULL if the spool is gone. */
bool spool_pass_finish(struct spool_pass *reading, struct spool_reader *reader, struct error *err);

const struct spool_header *spool_pass_header(const struct spool_pass *reading);
const struct survey *spool_pass_survey(const struct spool_pass *reading);
/* Of its process; 0 until it has read something. */
uint32_t spool_pass_row(const struct spool_pass *reading);
/* Of the next record. */
uint64_t spool_pass_offset(const struct spool_pass *reading);

/* The earliest instant since `from_ns` at which a call began whose events are still to come; or
 * INT64_MAX. */
int64_t spool_pass_first_open_ns(struct spool_pass *reading, int64_t from_ns);
/* Gives the writer the events before this instant that are held for their order. */
bool spool_pass_release(struct spool_pass *reading, int64_t until_ns, struct error *err);

/* Saving needs a segment to have been read, and loading a pass that has read none. */
void spool_pass_carry(struct spool_pass *reading, struct carry *carry);

/* The row, from `from` on, of the process that wrote this header; or 0. */
uint32_t spool_process_row(const struct profile *rows, const struct spool_header *header,
			   uint32_t from);
