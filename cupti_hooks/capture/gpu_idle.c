#include "cupti_hooks/capture/gpu_idle.h"

#include "cupti_hooks/support/cuda_libraries.h"

static bool context_is_idle(CUcontext context)
{
	CUevent all_work;
	bool is_idle = false;
	if (driver.CtxPushCurrent_v2(context) != CUDA_SUCCESS)
		return false;
	if (driver.EventCreate(&all_work, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
		is_idle = driver.CtxRecordEvent(context, all_work) == CUDA_SUCCESS &&
			  driver.EventQuery(all_work) == CUDA_SUCCESS;
		driver.EventDestroy_v2(all_work);
	}
	driver.CtxPopCurrent_v2(&context);
	return is_idle;
}

static bool primary_context_is_idle(int ordinal)
{
	CUdevice device;
	unsigned flags;
	int is_active;
	if (driver.DeviceGet(&device, ordinal) != CUDA_SUCCESS ||
	    driver.DevicePrimaryCtxGetState(device, &flags, &is_active) != CUDA_SUCCESS)
		return false;
	if (!is_active)
		return true; /* retaining would make one */
	CUcontext context;
	if (driver.DevicePrimaryCtxRetain(&context, device) != CUDA_SUCCESS)
		return false;
	bool is_idle = context_is_idle(context);
	driver.DevicePrimaryCtxRelease_v2(device);
	return is_idle;
}

bool gpus_are_idle(CUcontext current)
{
	int count;
	bool are_idle = (!current || context_is_idle(current)) &&
			driver.DeviceGetCount(&count) == CUDA_SUCCESS;
	for (int ordinal = 0; are_idle && ordinal < count; ordinal++)
		are_idle = primary_context_is_idle(ordinal);
	return are_idle;
}
