/* PyTorch's RecordFunction, by which it tells profilers of autograd nodes and of labels. It is C++
 * with no stable layout, so the layout is checked before anything relies on it. */
#pragma once

#include "cupti_hooks/support/base.h"

struct record_function;

enum record_scope {
	SCOPE_OPERATOR = 0,
	SCOPE_BACKWARD_NODE = 1,
	SCOPE_LABEL = 7,
};

/* `start` returns a std::unique_ptr, which to C is a first argument that it fills and returns. */
typedef void **record_start(void **context, const struct record_function *record);
typedef void record_end(const struct record_function *record, void *context);

/* `library` is a handle of libtorch_cpu. Returns whether it is as the functions below expect. */
bool record_function_bind(void *library);

/* Returns a handle, never 0. What has started before an unsubscription still ends. */
uint64_t record_function_subscribe(enum record_scope scope, record_start *start, record_end *end);
void record_function_unsubscribe(uint64_t handle);

const char *record_function_name(const struct record_function *record);
/* Of a node: the number that it took on the thread that made it, or -1; and that thread. */
int64_t record_function_number(const struct record_function *record);
uint64_t record_function_forward_thread(const struct record_function *record);
/* PyTorch's own number for the calling thread. */
uint64_t record_function_thread(void);
