// A functor under thrust::transform. Its hot line spends its time inside libcu++'s headers.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>

#include <cuda/std/complex>

#include "../support.cuh"

struct orbit {
	int rounds;

	__device__ float operator()(float start) const
	{
		const cuda::std::complex<float> c(-0.1f, 0.2f + start);
		cuda::std::complex<float> z = c;
#pragma unroll 8
		for (int i = 0; i < rounds; i++)
			z = z * z + c; // as functor_line
		return z.real();
	}
};

int main()
{
	constexpr int COUNT = 1 << 20;
	float *values;
	check(cudaMalloc(&values, COUNT * sizeof *values));
	check(cudaMemset(values, 0, COUNT * sizeof *values));
	// as transform_site
	thrust::transform(thrust::device, values, values + COUNT, values, orbit{2000});
	check(cudaFree(values));
	return 0;
}
