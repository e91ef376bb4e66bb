#include <curand.h>

#include "tests/fake_cuda/libraries/library.h"

#define STATE_BYTES 4096

curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type)
{
	return cuMemAlloc((CUdeviceptr *)generator, STATE_BYTES) == CUDA_SUCCESS
		       ? CURAND_STATUS_SUCCESS
		       : CURAND_STATUS_ALLOCATION_FAILED;
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator)
{
	cuMemFree((CUdeviceptr)generator);
	return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float *values, size_t count)
{
	return launch_kernel("_Z13generate_seedy", 64) && launch_kernel("_Z13gen_sequencedPfm", 64)
		       ? CURAND_STATUS_SUCCESS
		       : CURAND_STATUS_LAUNCH_FAILURE;
}
