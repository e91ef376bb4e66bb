/* Turns recorded stacks into a profile's stacks: symbolizes them, and keeps their sources. One
 * namer serves all the processes of a run, so each binary is read once. */
#pragma once

#include "attrib/import/compiled/origin_rows.h"
#include "attrib/import/spool/raw_stack.h"
#include "attrib/import/spool/run_description.h"
#include "attrib/import/spool/saved_stacks.h"
#include "symbolizer/symbolizer.h"

/* The symbolizer that these options ask for. `debug_directories` may be NULL. */
struct symbolizer *symbolizer_for(const GPtrArray *debug_directories, bool debuginfod);

struct stack_namer;

/* Stacks found in `saved`, which may be NULL, are taken from there. The arguments must outlast
 * the namer. */
struct stack_namer *stack_namer_create(struct profile_writer *writer,
				       const struct run_description *run,
				       struct saved_stacks *saved, bool debuginfod);
void stack_namer_destroy(struct stack_namer *namer);
DEFINE_AUTO(stack_namer)

/* Before any module: the binary `path` is to be read from `original` if it has been replaced by the
 * time that it is needed. Both must outlast the namer. */
void stack_namer_read_instead(struct stack_namer *namer, const char *path, const char *original);

/* Before stacks that were recorded after the last one was added, as a running program's are. */
void stack_namer_look_again(struct stack_namer *namer);
/* Once the writer has taken on the rows of this run's checkpoint. */
void stack_namer_resume(struct stack_namer *namer);
/* Before the rows are saved: a later stack may have shown that an earlier file's text is wanted. */
bool stack_namer_complete_sources(struct stack_namer *namer, struct error *err);

/* The namer's own copy of a module, which is what a raw_frame must point to. Two plug-ins that were
 * loaded at one address, or from one path, are told apart by what they were. */
const struct raw_module *stack_namer_module(struct stack_namer *namer,
					    const struct raw_module *module);

/* A module's row says how good its debug information is where the stacks pass, so show the namer
 * all of a process's stacks before adding any. */
void stack_namer_preview(struct stack_namer *namer, const struct raw_stack *stack);
/* Returns the stack's row, or 0 for one with no frames. */
uint32_t stack_namer_add(struct stack_namer *namer, const struct raw_stack *stack);

/* For adding origins to its stacks. It lasts as long as the namer. */
struct origin_rows stack_namer_origin_rows(struct stack_namer *namer);

/* The row of a source file that device code was compiled from. */
uint32_t stack_namer_add_source(struct stack_namer *namer, const char *path);

/* False if some source text could not be written. */
bool stack_namer_check(const struct stack_namer *namer, struct error *err);
