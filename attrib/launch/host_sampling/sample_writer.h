/* Writes one process's files of samples: attrib/import/spool/host_sample_file.h. After a failure to
 * write, it writes no more. */
#pragma once

#include "attrib/import/spool/host_sample_file.h"
#include "attrib/launch/host_sampling/mapped_code.h"
#include "attrib/launch/host_sampling/python_code.h"
#include "attrib/util/cleanup.h"
#include "attrib/util/error.h"

struct sample_writer;

/* `header` is that of the spool file at `spool_path`. NULL if the file cannot be made. */
struct sample_writer *sample_writer_create(const char *spool_path,
					   const struct spool_header *header);
void sample_writer_destroy(struct sample_writer *writer);
DEFINE_AUTO(sample_writer)

/* These return ids, and define what is new. */
uint32_t sample_writer_module(struct sample_writer *writer, struct mapped_module *module);
uint32_t sample_writer_code(struct sample_writer *writer, struct python_code *code);
uint32_t sample_writer_stack(struct sample_writer *writer, const struct spool_frame *frames,
			     size_t depth, uint16_t flags);

/* Its times are CLOCK_MONOTONIC's here. */
void sample_writer_stretch(struct sample_writer *writer, struct host_record_stretch stretch);

/* Says what is missing, why, and the cure; each `format` only once. */
void sample_writer_note(struct sample_writer *writer, const char *format, ...) PRINTF_LIKE(2);

/* Goes on in a new file if one is due, or this one has been dropped. If it returns true, the ids
 * of stacks are void. */
bool sample_writer_turn_file(struct sample_writer *writer);

/* Returns false if anything has been lost. */
bool sample_writer_flush(struct sample_writer *writer);
