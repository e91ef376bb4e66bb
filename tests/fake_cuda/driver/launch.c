/* Kernel launches. What a kernel does is scripted by its name, as README.md lists. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "tests/fake_cuda/driver/driver.h"

#define DEFAULT_KERNEL_NS 2000
#define MAX_BLOCK_THREADS 1024

static uint64_t argument(void **args, int index)
{
	return args ? *(const uint64_t *)args[index] : 0;
}

static void follow_script(struct operation *kernel, void **args)
{
	const char *name = kernel->name;
	kernel->duration_ns = strstr(name, "spin") ? argument(args, 0) : DEFAULT_KERNEL_NS;
	if (strstr(name, "spin_then_launch"))
		kernel->children_ns = argument(args, 1) * argument(args, 2);
	if (strstr(name, "repeat_body"))
		kernel->loop_passes = argument(args, 0);
	kernel->faults = strstr(name, "write_out_of_bounds");
	kernel->needs_partner = strstr(name, "handshake");
}

struct operation kernel_operation(CUfunction function, const CUlaunchConfig *config, void **args)
{
	struct operation kernel = {
		.kind = OPERATION_KERNEL,
		.name = function_name_in_records(function),
		.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
		.block = {config->blockDimX, config->blockDimY, config->blockDimZ},
		.shared_bytes = config->sharedMemBytes,
	};
	for (unsigned i = 0; i < config->numAttrs; i++) {
		if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
			kernel.starts_early =
				config->attrs[i].value.programmaticStreamSerializationAllowed;
		if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
			memcpy(kernel.cluster, &config->attrs[i].value.clusterDim,
			       sizeof kernel.cluster);
	}
	follow_script(&kernel, args);
	return kernel;
}

/* Prefers readers, as the real driver's does. */
static pthread_rwlock_t context_lock = PTHREAD_RWLOCK_INITIALIZER;
static useconds_t launch_us;

__attribute__((constructor)) static void choose_launch_time(void)
{
	launch_us = setting("FAKE_CUDA_LAUNCH_US", 0);
}

static void linger_in_launch(uint64_t kernel_ns)
{
	if (!launch_us)
		return;
	pthread_rwlock_rdlock(&context_lock);
	usleep(launch_us + kernel_ns / 1000);
	pthread_rwlock_unlock(&context_lock);
}

void fake_driver_await_break_in_launches(void)
{
	if (pthread_rwlock_wrlock(&context_lock) != 0)
		abort();
	pthread_rwlock_unlock(&context_lock);
}

static CUresult launch(CUfunction function, const CUlaunchConfig *config, void **args)
{
	const uint64_t threads =
		(uint64_t)config->blockDimX * config->blockDimY * config->blockDimZ;
	if (!function || threads == 0 || threads > MAX_BLOCK_THREADS || config->gridDimX == 0)
		return CUDA_ERROR_INVALID_VALUE;
	function_load(function); /* lazily: after the ENTER callback of the first launch */
	const struct operation kernel = kernel_operation(function, config, args);
	linger_in_launch(kernel.duration_ns);
	return stream_submit(config->hStream, &kernel);
}

#define SHAPE_PARAMETERS                                                                           \
	unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,     \
		unsigned block_z, unsigned shared_bytes
#define SHAPE grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes

CUresult cuLaunchKernel(CUfunction function, SHAPE_PARAMETERS, CUstream stream, void **args,
			void **extra)
{
	const CUlaunchConfig config = {SHAPE, stream, NULL, 0};
	TRACED_LAUNCH(cuLaunchKernel, function_name(function), launch(function, &config, args),
		      function, SHAPE, stream, args, extra);
}

CUresult cuLaunchKernel_ptsz(CUfunction function, SHAPE_PARAMETERS, CUstream stream, void **args,
			     void **extra)
{
	const CUlaunchConfig config = {SHAPE, per_thread(stream), NULL, 0};
	TRACED_LAUNCH(cuLaunchKernel_ptsz, function_name(function), launch(function, &config, args),
		      function, SHAPE, stream, args, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, SHAPE_PARAMETERS, CUstream stream,
				   void **args)
{
	const CUlaunchConfig config = {SHAPE, stream, NULL, 0};
	TRACED_LAUNCH(cuLaunchCooperativeKernel, function_name(function),
		      launch(function, &config, args), function, SHAPE, stream, args);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **args,
			  void **extra)
{
	TRACED_LAUNCH(cuLaunchKernelEx, function_name(function), launch(function, config, args),
		      config, function, args, extra);
}
