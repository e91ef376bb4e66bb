/* The origins of XLA's operations in one process, from the words of its NVTX ranges. Those list
 * the stacks at which JAX traced each part of an operation, as a tree:
 *
 *     - /src/train.py:43:16[step]
 *     -- /src/model.py:20:12[Block.__call__] dot_general
 *     -- /src/model.py:21:15[Block.__call__] add */
#pragma once

#include "attrib/import/compiled/origin.h"
#include "attrib/profile/carry.h"

/* A spool_xla_operation. Any member may be NULL. */
struct xla_operation {
	const char *program, *common_sources, *title, *sources;
};

struct xla_programs;

struct xla_programs *xla_programs_create(void);
void xla_programs_destroy(struct xla_programs *programs);
/* What their first runs have told. The strings are seen again. */
void xla_programs_carry(struct xla_programs *programs, struct carry *carry);

/* For all of a spool's strings, before any origin. They tell which programs the process compiled,
 * and so which it took from a cache. */
void xla_programs_see_string(struct xla_programs *programs, const char *text);

/* `caller` is the innermost line outside installed packages that was running, or NULL. For a
 * function of JAX's own, whose line that is, the origin has no compiler. */
struct origin xla_origin(struct xla_programs *programs, const struct xla_operation *operation,
			 const struct origin_frame *caller);
