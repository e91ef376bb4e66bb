/* One line for each GPU operation, in time order, streamed in constant memory. */
#pragma once

#include <stdio.h>

#include "attrib/model/keys.h"

struct trace {
	const struct model *model;
	bool has_host_calls; /* also synchronizations, allocations and NVTX ranges */
	uint64_t limit;      /* 0: none */
};

bool trace_print_text(const struct trace *trace, FILE *out, struct error *err);
bool trace_print_csv(const struct trace *trace, FILE *out, struct error *err);
bool trace_print_json(const struct trace *trace, FILE *out, struct error *err);

/* The rest is for those three. */

static inline bool trace_includes(const struct trace *trace, const struct entry *entry)
{
	return trace->has_host_calls || key_is_operation(&entry->summary->key);
}

/* Visits the events to print, until the limit or until `out` has failed. */
bool trace_scan(const struct trace *trace, FILE *out, entry_event_visitor visit, void *context,
		struct error *err);
