/* Callbacks and correlation ids. */
#include <pthread.h>
#include <stdatomic.h>

#include "tests/fake_cuda/driver/driver.h"

const struct tool *attached_tool;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Atomic uint32_t next_correlation;
static _Thread_local uint32_t correlation;

__attribute__((constructor)) static void choose_first_correlation(void)
{
	next_correlation = setting("FAKE_CUDA_FIRST_CORRELATION", 1);
}

int driver_lock(void)
{
	return pthread_mutex_lock(&lock);
}

void driver_unlock(const int *unused)
{
	pthread_mutex_unlock(&lock);
}

void fake_driver_attach(const struct tool *tool)
{
	attached_tool = tool;
}

bool tool_records(CUpti_ActivityKind kind)
{
	return attached_tool && attached_tool->records(kind);
}

bool fake_driver_serializes_kernels(void)
{
	return tool_records(CUPTI_ACTIVITY_KIND_KERNEL) &&
	       !tool_records(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

uint32_t current_correlation(void)
{
	return correlation;
}

void api_enter(struct api_call *call, CUpti_CallbackId id, const char *name, const void *params,
	       const char *symbol)
{
	*call = (struct api_call){.id = id, .outer_correlation = correlation};
	while (correlation == 0) /* a call from a callback keeps the outer call's id */
		correlation = next_correlation++;
	CUcontext context = current_context();
	call->data = (CUpti_CallbackData){
		.callbackSite = CUPTI_API_ENTER,
		.functionName = name,
		.functionParams = params,
		.symbolName = symbol,
		.context = context,
		.contextUid = context ? context->id : 0,
		.correlationData = &call->correlation_data,
		.correlationId = correlation,
	};
	if (attached_tool)
		attached_tool->callback(CUPTI_CB_DOMAIN_DRIVER_API, id, &call->data);
}

CUresult api_exit(struct api_call *call, CUresult result)
{
	CUpti_CallbackData data = call->data;
	data.callbackSite = CUPTI_API_EXIT;
	data.functionReturnValue = &result;
	if (attached_tool)
		attached_tool->callback(CUPTI_CB_DOMAIN_DRIVER_API, call->id, &data);
	correlation = call->outer_correlation;
	return result;
}

void announce(CUpti_CallbackIdResource id, CUcontext context, CUstream stream, void *descriptor)
{
	const CUpti_ResourceData data = {context, {stream}, descriptor};
	if (attached_tool)
		attached_tool->callback(CUPTI_CB_DOMAIN_RESOURCE, id, &data);
}

CUresult cuProfilerStart(void)
{
	TRACED_WITHOUT_PARAMS(cuProfilerStart, CUDA_SUCCESS);
}

CUresult cuProfilerStop(void)
{
	TRACED_WITHOUT_PARAMS(cuProfilerStop, CUDA_SUCCESS);
}
