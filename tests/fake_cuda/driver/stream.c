/* The GPU's timeline. It runs on the real clock, so a synchronization really waits. */
#include <stdatomic.h>
#include <stdio.h>
#include <sys/param.h>

#include "tests/fake_cuda/driver/driver.h"

#define LAUNCH_LATENCY_NS 1000
#define SHORTEST_SLEEP_NS 200000

struct CUevent_st {
	uint64_t instant_ns;
};

static uint32_t last_stream_id = 6; /* the first default stream is 7 on a real GPU too */
static _Atomic uint64_t fault_at_ns = UINT64_MAX;

bool fake_driver_has_faulted(void)
{
	return fault_at_ns != UINT64_MAX && fault_at_ns <= now_ns();
}

static CUresult sticky_error(void)
{
	return fake_driver_has_faulted() ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

void stream_init(CUstream stream, CUcontext context, bool blocking)
{
	LOCKED;
	*stream = (struct CUstream_st){context, ++last_stream_id, blocking, 0, NULL, 0};
	announce(CUPTI_CBID_RESOURCE_STREAM_CREATED, context, stream, NULL);
}

static CUstream resolve_in(CUcontext context, CUstream handle)
{
	static _Thread_local struct CUstream_st own;
	if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
		return handle;
	if (!context)
		return NULL;
	if (handle != CU_STREAM_PER_THREAD)
		return &context->default_stream;
	if (own.context != context)
		stream_init(&own, context, true);
	return &own;
}

CUstream stream_resolve(CUstream handle)
{
	return resolve_in(current_context(), handle);
}

uint32_t fake_driver_stream_id(CUcontext context, CUstream handle)
{
	CUstream stream = resolve_in(context_or_current(context), handle);
	return stream && (!context || stream->context == context) ? stream->id : 0;
}

static uint64_t ready_at_ns(CUstream stream)
{
	const struct CUctx_st *context = stream->context;
	if (stream == &context->default_stream)
		return context->blocking_free_at_ns;
	return MAX(stream->free_at_ns, stream->blocking ? context->default_stream.free_at_ns : 0);
}

static void occupy(CUstream stream, uint64_t until_ns)
{
	CUcontext context = stream->context;
	stream->free_at_ns = MAX(stream->free_at_ns, until_ns);
	context->free_at_ns = MAX(context->free_at_ns, until_ns);
	if (stream->blocking)
		context->blocking_free_at_ns = MAX(context->blocking_free_at_ns, until_ns);
}

void stream_schedule(CUstream stream, const struct operation *operation, struct placement origin)
{
	CUcontext context = stream->context;
	const bool serial = operation->kind == OPERATION_KERNEL && fake_driver_serializes_kernels();
	if (serial && operation->needs_partner) {
		fprintf(stderr, "stand-in CUDA: serializing %s would hang\n", operation->name);
		abort();
	}
	const uint64_t earliest_ns = now_ns() + LAUNCH_LATENCY_NS;
	struct placement placement = origin;
	placement.device = context->device;
	placement.context = context->id;
	placement.stream = stream->id;
	placement.start_ns = MAX(earliest_ns, serial ? context->free_at_ns : ready_at_ns(stream));
	placement.end_ns = placement.start_ns + operation->duration_ns;
	occupy(stream, placement.end_ns + operation->children_ns);
	if (operation->starts_early && !serial)
		placement.start_ns = MAX(earliest_ns, stream->last_start_ns + LAUNCH_LATENCY_NS);
	stream->last_start_ns = placement.start_ns;
	/* Only serial tracing sees the time of kernels launched from the device. */
	if (serial)
		placement.end_ns += operation->children_ns;
	/* Concurrent tracing breaks a graph's kernel that launches children. */
	if (operation->faults || (origin.graph && operation->children_ns &&
				  tool_records(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)))
		fault_at_ns = MIN(fault_at_ns, placement.end_ns);
	if (attached_tool)
		attached_tool->record(operation, &placement);
}

CUresult stream_submit(CUstream handle, const struct operation *operation)
{
	LOCKED;
	CUstream stream = stream_resolve(handle);
	if (!stream)
		return CUDA_ERROR_INVALID_CONTEXT;
	if (fake_driver_has_faulted())
		return CUDA_ERROR_ILLEGAL_ADDRESS;
	if (stream->capture)
		graph_add_operation(stream->capture, operation);
	else
		stream_schedule(stream, operation,
				(struct placement){.correlation = current_correlation()});
	return CUDA_SUCCESS;
}

CUresult wait_until(uint64_t instant_ns)
{
	instant_ns = MIN(instant_ns, fault_at_ns);
	const struct timespec until = {instant_ns / 1000000000, instant_ns % 1000000000};
	for (uint64_t now; (now = now_ns()) < instant_ns;)
		if (instant_ns - now > SHORTEST_SLEEP_NS)
			clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL);
	return sticky_error();
}

static uint64_t stream_free_at_ns(CUstream handle)
{
	LOCKED;
	CUstream stream = stream_resolve(handle);
	return stream && !stream->capture ? ready_at_ns(stream) : 0;
}

CUresult stream_wait(CUstream handle)
{
	return wait_until(stream_free_at_ns(handle));
}

static CUresult query(uint64_t instant_ns)
{
	return instant_ns > now_ns() && !fake_driver_has_faulted() ? CUDA_ERROR_NOT_READY
								   : sticky_error();
}

static CUresult stream_create(CUstream *stream, unsigned flags)
{
	if (!current_context())
		return CUDA_ERROR_INVALID_CONTEXT;
	*stream = allocate(sizeof **stream);
	stream_init(*stream, current_context(), !(flags & CU_STREAM_NON_BLOCKING));
	return CUDA_SUCCESS;
}

static CUresult stream_destroy(CUstream stream)
{
	announce(CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING, stream->context, stream, NULL);
	return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
	TRACED(cuStreamCreate, stream_create(stream, flags), stream, flags);
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
	TRACED(cuStreamDestroy_v2, stream_destroy(stream), stream);
}

CUresult cuStreamSynchronize(CUstream stream)
{
	TRACED(cuStreamSynchronize, stream_wait(stream), stream);
}

CUresult cuStreamSynchronize_ptsz(CUstream stream)
{
	TRACED(cuStreamSynchronize_ptsz, stream_wait(per_thread(stream)), stream);
}

CUresult cuStreamQuery(CUstream stream)
{
	TRACED(cuStreamQuery, query(stream_free_at_ns(stream)), stream);
}

static CUresult event_record(CUevent event, CUstream stream)
{
	const uint64_t free_at_ns = stream_free_at_ns(stream), now = now_ns();
	event->instant_ns = MAX(free_at_ns, now);
	return sticky_error();
}

static CUresult hold_for_event(CUstream stream, CUevent event)
{
	LOCKED;
	occupy(stream_resolve(stream), event->instant_ns);
	return sticky_error();
}

/* The function does not run. It holds its stream for the nanoseconds that its argument points to.
 */
static CUresult hold_for_host(CUstream handle, const uint64_t *duration_ns)
{
	LOCKED;
	CUstream stream = stream_resolve(handle);
	const uint64_t now = now_ns();
	occupy(stream, MAX(ready_at_ns(stream), now) + *duration_ns);
	return sticky_error();
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument)
{
	TRACED(cuLaunchHostFunc, hold_for_host(stream, argument), stream, function, argument);
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context)
{
	*context = stream_resolve(handle)->context;
	return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
	*event = allocate(sizeof **event);
	return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
	free(event);
	return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
	TRACED(cuEventRecord, event_record(event, stream), event, stream);
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event)
{
	LOCKED;
	event->instant_ns = context->free_at_ns;
	return sticky_error();
}

CUresult cuEventQuery(CUevent event)
{
	TRACED(cuEventQuery, query(event->instant_ns), event);
}

CUresult cuEventSynchronize(CUevent event)
{
	TRACED(cuEventSynchronize, wait_until(event->instant_ns), event);
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end)
{
	*milliseconds = (float)(int64_t)(end->instant_ns - start->instant_ns) / 1e6F;
	return query(end->instant_ns);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
	TRACED(cuStreamWaitEvent, hold_for_event(stream, event), stream, event, flags);
}
