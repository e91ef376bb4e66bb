/* Contexts: each device's primary one, and those that a program creates. */
#include "tests/fake_cuda/driver/driver.h"

static struct CUctx_st primary[MAX_DEVICES];
static uint32_t last_context_id;
static _Thread_local CUcontext current;

CUcontext current_context(void)
{
	return current;
}

CUcontext context_or_current(CUcontext context)
{
	return context ? context : current;
}

uint32_t fake_driver_context_id(CUcontext context)
{
	context = context_or_current(context);
	return context ? context->id : 0;
}

uint32_t fake_driver_device_id(CUcontext context)
{
	context = context_or_current(context);
	return context ? context->device : 0;
}

static CUresult context_start(CUcontext context, CUdevice device)
{
	LOCKED;
	if (context->id)
		return CUDA_SUCCESS;
	*context = (struct CUctx_st){.id = ++last_context_id, .device = device};
	stream_init(&context->default_stream, context, true);
	announce(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, context, NULL, NULL);
	return CUDA_SUCCESS;
}

static CUresult context_wait(CUcontext context)
{
	if (!context)
		return CUDA_ERROR_INVALID_CONTEXT;
	driver_lock();
	const uint64_t free_at_ns = context->free_at_ns;
	driver_unlock(NULL);
	return wait_until(free_at_ns);
}

void fake_driver_await_gpus(void)
{
	for (int device = 0; device < MAX_DEVICES; device++)
		context_wait(&primary[device]);
}

static CUresult context_end(CUcontext context)
{
	context_wait(context);
	LOCKED;
	if (context->id)
		announce(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL, NULL);
	context->id = 0;
	if (current == context)
		current = NULL;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	*context = &primary[device];
	TRACED(cuDevicePrimaryCtxRetain, context_start(*context, device), context, device);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *is_active)
{
	LOCKED;
	*flags = 0;
	*is_active = primary[device].id != 0;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
	TRACED(cuDevicePrimaryCtxRelease_v2, CUDA_SUCCESS, device);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
	TRACED(cuDevicePrimaryCtxReset_v2, context_end(&primary[device]), device);
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *extra, unsigned flags,
			CUdevice device)
{
	*context = current = allocate(sizeof **context);
	TRACED(cuCtxCreate_v4, context_start(*context, device), context, extra, flags, device);
}

CUresult cuCtxDestroy_v2(CUcontext context)
{
	TRACED(cuCtxDestroy_v2, context_end(context), context);
}

CUresult cuCtxSetCurrent(CUcontext context)
{
	current = context;
	return CUDA_SUCCESS;
}

/* One deep. */
static _Thread_local CUcontext pushed_aside;

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
	pushed_aside = current;
	current = context;
	return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
	*context = current;
	current = pushed_aside;
	return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
	*context = current;
	return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
	*device = fake_driver_device_id(NULL);
	return current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxSynchronize(void)
{
	TRACED_WITHOUT_PARAMS(cuCtxSynchronize, context_wait(current));
}

CUresult cuCtxSynchronize_v2(CUcontext context)
{
	TRACED(cuCtxSynchronize_v2, context_wait(context_or_current(context)), context);
}
