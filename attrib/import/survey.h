/* What the first reading of a spool learns of its process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "cupti_hooks/format/spool.h"

#define SURVEY_MAX_NOTES 64

struct survey {
	struct spool_process process;
	struct spool_cuda cuda;
	struct spool_fault fault;
	struct spool_note notes[SURVEY_MAX_NOTES];
	size_t note_count;
	bool exited;
	bool capture_began;
	bool was_blind;
	int64_t dropped;
	int64_t first_ns;
	int64_t last_ns;
	int64_t first_work_ns; /* from its first operation's start to its last one's end; or 0 */
	int64_t last_work_ns;
	int64_t stopped_ns;                 /* see profile_process */
	struct spool_checkpoint checkpoint; /* the latest */
	uint64_t calls;
	uint32_t first_correlation;
	uint32_t correlation_span;
};

/* The process was alive at this instant. */
void survey_instant(struct survey *survey, int64_t instant_ns);

void survey_call(struct survey *survey, const struct spool_call *call);
void survey_operation(struct survey *survey, const struct spool_operation *operation);
void survey_range(struct survey *survey, const struct spool_range_event *range);
void survey_checkpoint(struct survey *survey, const struct spool_checkpoint *checkpoint);
void survey_note(struct survey *survey, const struct spool_note *note);
void survey_dropped(struct survey *survey, const struct spool_dropped *dropped);
void survey_end(struct survey *survey, const struct spool_end *end);
