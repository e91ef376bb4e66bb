// A benchmark that calls one algorithm at ten sizes from one loop; size number i runs i times.
#include <nvtx3/nvToolsExt.h>

#include <string>

#include "support.cuh"

constexpr int SIZES = 10;
constexpr int BLOCK = 256;

__global__ void square(float *values, int count)
{
	for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
		values[i] *= values[i];
}

// case: growing_grid
static void growing_grid()
{
	float *values;
	check(cudaMalloc(&values, (BLOCK << SIZES) * sizeof(float)));
	for (int size = 1; size <= SIZES; size++)
		for (int repeat = 0; repeat < size; repeat++)
			// expect: square (kernels=55)
			square<<<1 << size, BLOCK>>>(values, BLOCK << size);
	check(cudaFree(values));
}

// case: fixed_grid
static void fixed_grid()
{
	for (int sweep = 0; sweep < 2; sweep++) {
		for (int size = 1; size <= SIZES; size++) {
			const int count = BLOCK << size;
			nvtxRangePushA(("n=" + std::to_string(count)).c_str());
			float *values;
			// expect: cudaMalloc (allocs=20) as set_up
			check(cudaMalloc(&values, count * sizeof(float)));
			for (int repeat = 0; repeat < size; repeat++)
				// expect: square (kernels=110)
				square<<<64, BLOCK>>>(values, count);
			check(cudaFree(values));
			nvtxRangePop();
		}
	}
}

int main(int argc, char **argv)
{
	return run_case(argc, argv, {CASE(growing_grid), CASE(fixed_grid)});
}
