// With host.cpp, the program that tests/builds/ builds in every way. Each line has its own count.
#include "program.h"
#include "third_party/launcher.cuh"

__global__ void scale(float *values, float factor)
{
	values[threadIdx.x] *= factor;
}

struct set_to_index {
	float *values;

	__device__ void operator()(int index) const
	{
		values[index] = index;
	}
};

void scale_all(float *values)
{
	for (int i = 0; i < 2; i++)
		scale<<<1, COUNT>>>(values, 2); // expect: scale (kernels=2)
	asm volatile("");                       // no tail call, so that -g1 loses nothing
}

namespace solver
{
static void initialise(float *values)
{
	for (int i = 0; i < 3; i++) {
		// expect: launcher::for_each (kernels=3)
		launcher::for_each(COUNT, set_to_index{values});
	}
}

__attribute__((noinline)) void relax(float *values)
{
	auto step = [values](float factor) {
		scale<<<1, COUNT>>>(values, factor); // expect: scale (kernels=4) as in_lambda
	};
	for (int i = 1; i <= 4; i++)
		step(i);
	asm volatile("");
}
} // namespace solver

int main()
{
	float *values;
	if (cudaMalloc(&values, COUNT * sizeof(float)) != cudaSuccess)
		return 1;
	solver::initialise(values);
	solver::relax(values);
	for (int i = 0; i < 5; i++)
		scale<<<1, COUNT>>>(values, 1); // expect: scale (kernels=5)
	first_scaled(values);
	return cudaFree(values) != cudaSuccess;
}
