/* What is different about stacks in a Python program. */
#pragma once

#include "attrib/model/sites/judge.h"

/* Corrects the verdicts that only a whole stack can. */
void python_judge(const struct catalog *catalog, struct judged_stack *stack);

bool python_frames_in(const struct judged_stack *stack);

/* What the Python frame `*index` called: the first public name on the way down. Interned. If there
 * is none, returns NULL and lowers `*index` to the frame that called CUDA. */
const char *python_call_name(const struct catalog *catalog, const struct judged_stack *stack,
			     size_t *index);
