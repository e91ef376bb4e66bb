#include "cupti_hooks/support/cuda_libraries.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "cupti_hooks/format/environment.h"

enum {
	FIRST_CUPTI_12_VERSION = 18,
	FIRST_CUPTI_13_VERSION = 130000, /* from here on, major * 10000 + ... */
};

struct cupti_library cupti;
struct driver_library driver;

static const char *const sonames[] = {HOOK_CUPTI_SONAMES};

static void load_driver(void)
{
	void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
	if (!library)
		return;
#define LOAD(name) driver.name = dlsym(library, "cu" #name)
	LOAD(DriverGetVersion);
	LOAD(DeviceGetCount);
	LOAD(DeviceGet);
	LOAD(DeviceGetName);
	LOAD(DeviceGetAttribute);
	LOAD(FuncGetAttribute);
	LOAD(KernelGetAttribute);
	LOAD(DeviceGetUuid_v2);
	LOAD(GetErrorName);
	LOAD(FuncGetName);
	LOAD(KernelGetName);
	LOAD(StreamGetCtx);
	LOAD(StreamIsCapturing);
	LOAD(GraphGetNodes);
	LOAD(GraphNodeGetType);
	/* The headers rename this one to a later version, with other arguments. */
	driver.GraphNodeGetFollowers = dlsym(library, "cuGraphNodeGetDependentNodes");
	LOAD(MemGetInfo_v2);
	LOAD(DeviceGetDefaultMemPool);
	LOAD(MemPoolGetAttribute);
	LOAD(DeviceGetGraphMemAttribute);
	LOAD(GraphMemAllocNodeGetParams);
	LOAD(GraphMemFreeNodeGetParams);
	LOAD(CtxPushCurrent_v2);
	LOAD(CtxPopCurrent_v2);
	LOAD(DevicePrimaryCtxGetState);
	LOAD(DevicePrimaryCtxRetain);
	LOAD(DevicePrimaryCtxRelease_v2);
	LOAD(EventCreate);
	LOAD(CtxRecordEvent);
	LOAD(EventQuery);
	LOAD(EventDestroy_v2);
	LOAD(KernelGetFunction);
	LOAD(MemAlloc_v2);
	LOAD(MemsetD8Async);
	LOAD(ThreadExchangeStreamCaptureMode);
#undef LOAD
	if (driver.DriverGetVersion && driver.DriverGetVersion(&driver.version) != CUDA_SUCCESS)
		driver.version = 0;
}

/* 12.0 and 12.1 cannot be told apart, and 12.9 has two numbers. */
static int release_of(uint32_t version)
{
	if (version >= FIRST_CUPTI_13_VERSION)
		return (int)(version / 10000 * 1000 + version / 100 % 100 * 10);
	return 12000 + 10 * MIN(MAX((int)version - FIRST_CUPTI_12_VERSION, 1), 9);
}

/* Returns NULL, or what is wrong with the library. */
static const char *bind_cupti(void *library)
{
#define X(name)                                                                                    \
	if (!(cupti.name = dlsym(library, "cupti" #name)))                                         \
		return "it lacks cupti" #name;
	CUPTI_REQUIRED_FUNCTIONS(X)
#undef X
	cupti.Finalize = dlsym(library, "cuptiFinalize");
	cupti.Subscribe_v2 = dlsym(library, "cuptiSubscribe_v2");
	cupti.IsTracingSessionRunning = dlsym(library, "cuptiIsTracingSessionRunning");
	cupti.GetGraphExecId = dlsym(library, "cuptiGetGraphExecId");
	if (cupti.GetVersion(&cupti.version) != CUPTI_SUCCESS)
		return "it does not work with this driver";
	if (cupti.version < FIRST_CUPTI_12_VERSION)
		return "it is older than CUDA 12";
	cupti.release = release_of(cupti.version);
	if (driver.version && cupti.release / 1000 > driver.version / 1000)
		return "it is newer than the driver";
	Dl_info file;
	cupti.path = dladdr(cupti.Subscribe, &file) ? file.dli_fname : NULL;
	cupti.handle = library;
	return NULL;
}

static bool try_cupti(const char *name, int flags, char *why, size_t why_size)
{
	void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL | flags);
	if (!library) {
		if (!why[0] && !(flags & RTLD_NOLOAD))
			snprintf(why, why_size, "%s", dlerror());
		return false;
	}
	const char *fault = bind_cupti(library);
	if (!fault)
		return true;
	if (!why[0])
		snprintf(why, why_size, "%s: %s", name, fault);
	dlclose(library);
	return false;
}

static bool try_sonames(int flags, char *why, size_t why_size)
{
	for (size_t i = 0; i < COUNT_OF(sonames); i++)
		if (try_cupti(sonames[i], flags, why, why_size))
			return true;
	return false;
}

static bool try_candidates(char *why, size_t why_size)
{
	const char *list = getenv(HOOK_ENV_CUPTI);
	AUTO_FREE char *paths = list ? strdup(list) : NULL;
	for (char *rest = paths, *path; (path = strsep(&rest, ":"));)
		if (path[0] && try_cupti(path, 0, why, why_size))
			return true;
	return false;
}

bool cuda_libraries_load(char *why, size_t why_size)
{
	why[0] = '\0';
	load_driver();
	return try_sonames(RTLD_NOLOAD, why, why_size) || try_candidates(why, why_size) ||
	       try_sonames(0, why, why_size);
}

const char *cupti_result_name(CUptiResult result)
{
	const char *name = NULL;
	return cupti.GetResultString(result, &name) == CUPTI_SUCCESS && name ? name
									     : "an unknown error";
}
