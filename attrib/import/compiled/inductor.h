/* The origins of the kernels of torch.compile. The line of the generated module that launched one
 * is on its stack, and Inductor's cache has the rest. */
#pragma once

#include "attrib/import/compiled/origin.h"
#include "attrib/import/spool/raw_stack.h"

struct inductor;

struct inductor *inductor_create(int64_t run_start_ns);
void inductor_destroy(struct inductor *inductor);
/* The program may have compiled more since the last stack. */
void inductor_look_again(struct inductor *inductor);

/* NULL if no generated module is on the stack. Otherwise `*generated` is its innermost frame. The
 * origin lasts as long as `inductor`. */
const struct origin *inductor_origin(struct inductor *inductor, const struct raw_stack *stack,
				     const struct raw_frame **generated);
