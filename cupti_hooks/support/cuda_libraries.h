/* CUPTI and the driver, found at run time. CUPTI's symbols are versioned by its soname, so only
 * dlopen lets one build serve CUDA 12 and 13; and a second copy beside the program's would collide
 * with it. */
#pragma once

#include <cupti.h>

#include "cupti_hooks/support/base.h"

#define CUPTI_REQUIRED_FUNCTIONS(X)                                                                \
	X(GetVersion)                                                                              \
	X(GetResultString)                                                                         \
	X(GetTimestamp)                                                                            \
	X(Subscribe)                                                                               \
	X(Unsubscribe)                                                                             \
	X(EnableCallback)                                                                          \
	X(GetCallbackState)                                                                        \
	X(GetCallbackName)                                                                         \
	X(ActivityRegisterCallbacks)                                                               \
	X(ActivityEnable)                                                                          \
	X(ActivityDisable)                                                                         \
	X(ActivityGetNextRecord)                                                                   \
	X(ActivityGetNumDroppedRecords)                                                            \
	X(ActivityFlushAll)                                                                        \
	X(GetContextId)                                                                            \
	X(GetDeviceId)                                                                             \
	X(GetStreamIdEx)                                                                           \
	X(GetGraphId)                                                                              \
	X(GetGraphNodeId)

/* CUpti_SubscriberParams, which CUDA 12's headers lack. */
struct subscriber_params {
	size_t size;
	const char *name;
	char *holder;
	size_t holder_size;
};

struct cupti_library {
	void *handle;
	const char *path;
	uint32_t version; /* cuptiGetVersion */
	int release;      /* of CUDA that it came with, numbered as the driver's version is */
#define X(name) __typeof__(cupti##name) *(name);
	CUPTI_REQUIRED_FUNCTIONS(X)
#undef X
	CUptiResult (*Finalize)(void); /* may be NULL */
	/* NULL in older versions: */
	CUptiResult (*Subscribe_v2)(CUpti_SubscriberHandle *, CUpti_CallbackFunc, void *,
				    struct subscriber_params *);
	CUptiResult (*IsTracingSessionRunning)(uint8_t *);
	CUptiResult (*GetGraphExecId)(CUgraphExec, uint32_t *);
};

/* Any may be NULL. */
struct driver_library {
	int version; /* 0 if unknown */
	CUresult (*DriverGetVersion)(int *);
	CUresult (*DeviceGetCount)(int *);
	CUresult (*DeviceGet)(CUdevice *, int);
	CUresult (*DeviceGetName)(char *, int, CUdevice);
	CUresult (*DeviceGetAttribute)(int *, CUdevice_attribute, CUdevice);
	CUresult (*FuncGetAttribute)(int *, CUfunction_attribute, CUfunction);
	CUresult (*KernelGetAttribute)(int *, CUfunction_attribute, CUkernel, CUdevice);
	CUresult (*DeviceGetUuid_v2)(CUuuid *, CUdevice);
	CUresult (*GetErrorName)(CUresult, const char **);
	CUresult (*FuncGetName)(const char **, CUfunction);
	CUresult (*KernelGetName)(const char **, CUkernel);
	CUresult (*StreamGetCtx)(CUstream, CUcontext *);
	CUresult (*StreamIsCapturing)(CUstream, CUstreamCaptureStatus *);
	CUresult (*GraphGetNodes)(CUgraph, CUgraphNode *, size_t *);
	CUresult (*GraphNodeGetType)(CUgraphNode, CUgraphNodeType *);
	CUresult (*GraphNodeGetFollowers)(CUgraphNode, CUgraphNode *, size_t *);
	CUresult (*MemGetInfo_v2)(size_t *, size_t *);
	CUresult (*DeviceGetDefaultMemPool)(CUmemoryPool *, CUdevice);
	CUresult (*MemPoolGetAttribute)(CUmemoryPool, CUmemPool_attribute, void *);
	CUresult (*DeviceGetGraphMemAttribute)(CUdevice, CUgraphMem_attribute, void *);
	CUresult (*GraphMemAllocNodeGetParams)(CUgraphNode, CUDA_MEM_ALLOC_NODE_PARAMS *);
	CUresult (*GraphMemFreeNodeGetParams)(CUgraphNode, CUdeviceptr *);
	/* These two serve to read a context that is not the current one. */
	CUresult (*CtxPushCurrent_v2)(CUcontext);
	CUresult (*CtxPopCurrent_v2)(CUcontext *);
	/* The functions above only read. The next serve only to tell that the GPUs are idle. */
	CUresult (*DevicePrimaryCtxGetState)(CUdevice, unsigned *, int *);
	CUresult (*DevicePrimaryCtxRetain)(CUcontext *, CUdevice);
	CUresult (*DevicePrimaryCtxRelease_v2)(CUdevice);
	CUresult (*EventCreate)(CUevent *, unsigned);
	CUresult (*CtxRecordEvent)(CUcontext, CUevent);
	CUresult (*EventQuery)(CUevent);
	CUresult (*EventDestroy_v2)(CUevent);
	/* And these only to time parent kernels. */
	CUresult (*KernelGetFunction)(CUfunction *, CUkernel);
	CUresult (*MemAlloc_v2)(CUdeviceptr *, size_t);
	CUresult (*MemsetD8Async)(CUdeviceptr, unsigned char, size_t, CUstream);
	CUresult (*ThreadExchangeStreamCaptureMode)(CUstreamCaptureMode *);
};

/* For printf: 12080 as "12.8". */
#define RELEASE_FORMAT "%d.%d"
#define RELEASE_PARTS(release) (release) / 1000, (release) % 1000 / 10

extern struct cupti_library cupti;
extern struct driver_library driver;

/* Fills both in. On failure, `why` says what was wrong with the first candidate. */
bool cuda_libraries_load(char *why, size_t why_size);

const char *cupti_result_name(CUptiResult result);

/* Before 13.0 Update 1, turning concurrent kernel records off could deadlock. */
static inline bool cupti_can_stop_records_safely(void)
{
	return cupti.version >= 130001;
}
