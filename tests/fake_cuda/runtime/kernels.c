/* The kernels that nvcc's generated code registers at start-up, and their launches. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "tests/fake_cuda/runtime/runtime.h"

struct fatbin_wrapper {
	int magic, version;
	const void *image;
};

struct fatbin {
	const void *image;
	CUmodule module; /* NULL until a kernel is used */
};

struct kernel {
	struct kernel *next;
	struct fatbin *fatbin;
	const void *host_function;
	const char *name;
	CUfunction function;
};

struct call_configuration {
	dim3 grid, block;
	size_t shared_bytes;
	cudaStream_t stream;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kernel *kernels;
static _Thread_local struct call_configuration configuration;

void **__cudaRegisterFatBinary(const struct fatbin_wrapper *wrapper)
{
	struct fatbin *fatbin = calloc(1, sizeof *fatbin);
	fatbin->image = wrapper->image;
	return (void **)fatbin;
}

void __cudaRegisterFatBinaryEnd(void **fatbin)
{
}

void __cudaUnregisterFatBinary(void **fatbin)
{
	pthread_mutex_lock(&lock);
	for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
		if (kernel->fatbin == (struct fatbin *)fatbin)
			kernel->host_function = NULL;
	pthread_mutex_unlock(&lock);
}

void __cudaRegisterFunction(void **fatbin, const void *host_function, char *device_function,
			    const char *name)
{
	struct kernel *kernel = malloc(sizeof *kernel);
	pthread_mutex_lock(&lock);
	*kernel = (struct kernel){kernels, (struct fatbin *)fatbin, host_function, name, NULL};
	kernels = kernel;
	pthread_mutex_unlock(&lock);
}

void __cudaRegisterVar(void **fatbin)
{
}

char __cudaInitModule(void **fatbin)
{
	return true;
}

CUfunction __cudart_function(const void *host_function)
{
	pthread_mutex_lock(&lock);
	struct kernel *kernel = kernels;
	while (kernel && kernel->host_function != host_function)
		kernel = kernel->next;
	if (kernel && !kernel->fatbin->module)
		cuModuleLoadData(&kernel->fatbin->module, kernel->fatbin->image);
	if (kernel && !kernel->function)
		cuModuleGetFunction(&kernel->function, kernel->fatbin->module, kernel->name);
	pthread_mutex_unlock(&lock);
	return kernel ? kernel->function : NULL;
}

cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *host_function)
{
	*kernel = (cudaKernel_t)host_function;
	return cudaSuccess;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
				     cudaStream_t stream)
{
	configuration = (struct call_configuration){grid, block, shared_bytes, stream};
	return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
				       cudaStream_t *stream)
{
	*grid = configuration.grid;
	*block = configuration.block;
	*shared_bytes = configuration.shared_bytes;
	*stream = configuration.stream;
	return cudaSuccess;
}

#define LAUNCH_PARAMETERS                                                                          \
	const void *kernel, dim3 grid, dim3 block, void **args, size_t shared_bytes,               \
		cudaStream_t stream
#define LAUNCH_ARGUMENTS                                                                           \
	__cudart_function(kernel), grid.x, grid.y, grid.z, block.x, block.y, block.z,              \
		shared_bytes, stream, args

extern __typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;

cudaError_t __cudaLaunchKernel(LAUNCH_PARAMETERS)
{
	return FORWARD(cuLaunchKernel(LAUNCH_ARGUMENTS, NULL));
}

cudaError_t __cudaLaunchKernel_ptsz(LAUNCH_PARAMETERS)
{
	return FORWARD(cuLaunchKernel_ptsz(LAUNCH_ARGUMENTS, NULL));
}

cudaError_t cudaLaunchKernel(LAUNCH_PARAMETERS)
{
	return FORWARD(cuLaunchKernel(LAUNCH_ARGUMENTS, NULL));
}

cudaError_t cudaLaunchKernel_ptsz(LAUNCH_PARAMETERS)
{
	return FORWARD(cuLaunchKernel_ptsz(LAUNCH_ARGUMENTS, NULL));
}

cudaError_t cudaLaunchCooperativeKernel(LAUNCH_PARAMETERS)
{
	return FORWARD(cuLaunchCooperativeKernel(LAUNCH_ARGUMENTS));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **args)
{
	const CUlaunchConfig driver_config = {
		config->gridDim.x,        config->gridDim.y,  config->gridDim.z,
		config->blockDim.x,       config->blockDim.y, config->blockDim.z,
		config->dynamicSmemBytes, config->stream,     (CUlaunchAttribute *)config->attrs,
		config->numAttrs,
	};
	return FORWARD(cuLaunchKernelEx(&driver_config, __cudart_function(kernel), args, NULL));
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *function, const void *kernel)
{
	return FORWARD(cuFuncLoad(*function = __cudart_function(kernel)));
}

/* CUB picks its tuning by `ptxVersion`. */
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
	*attributes = (struct cudaFuncAttributes){
		.ptxVersion = 90, .binaryVersion = 90, .maxThreadsPerBlock = 1024, .numRegs = 16};
	return FORWARD(cuFuncLoad(__cudart_function(kernel)));
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value)
{
	return FORWARD(cuFuncLoad(__cudart_function(kernel)));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel,
								   int threads, size_t shared_bytes,
								   unsigned flags)
{
	*blocks = 2048 / threads;
	return FORWARD(cuFuncLoad(__cudart_function(kernel)));
}
