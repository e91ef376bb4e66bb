/* Timing kernels that launch kernels.
 *
 * A concurrent kernel record ends when the parent's own threads do, and children have no records.
 * A serial one covers the whole tree, but while that kind is on, it serializes every launch in the
 * process and spoils graphs' times. So it is on only for the length of the parent's launch, and by
 * default only when nothing else could be running beside that kernel anyway. */
#pragma once

#include "cupti_hooks/cuda_libraries.h"
#include "cupti_hooks/thread.h"

/* Reads the environment. */
void nested_init(void);
/* As --nested never, until it is turned on again. Returns whether that is a change. */
bool nested_turn_off(void);
void nested_turn_on_again(void);

/* What could run beside a kernel. */
void nested_count_context(int change);
void nested_stream_created(CUstream stream, bool non_blocking);
void nested_stream_destroyed(CUstream stream);
void nested_per_thread_stream_used(void);

/* `--nested always` */
bool nested_is_forced(void);

/* Around the launch of a kernel that can launch children. The first returns whether it switched to
 * serial records; if so the second must follow. `stream` is as cuLaunchKernel would take it. */
bool nested_begin_launch(CUstream stream);
void nested_end_launch(void);
/* Whether nested_begin_launch would. */
bool nested_would_serialize(CUstream stream);
/* As nested_begin_launch, whatever else may run. */
bool nested_serialize(void);

/* Whether CUPTI can be told to stop its concurrent records without risk of a deadlock. */
bool nested_can_switch_safely(void);
