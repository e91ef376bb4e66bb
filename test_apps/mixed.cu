// One program's own kernels beside Thrust, CUB, cuBLAS and cuRAND.
#include <cub/device/device_scan.cuh>
#include <cublas_v2.h>
#include <curand.h>
#include <thrust/device_ptr.h>
#include <thrust/reduce.h>

#include <vector>

#include "support.cuh"

constexpr int SIDE = 512;
constexpr int N = SIDE * SIDE;
constexpr size_t BYTES = N * sizeof(float);

__global__ void scale(float *values, float factor)
{
	values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}

template <class T> __global__ void clamp(T *values, T limit)
{
	T &value = values[blockIdx.x * blockDim.x + threadIdx.x];
	value = min(value, limit);
}

static void randomize(float *values)
{
	curandGenerator_t generator;
	check(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
	// expect: curandGenerateUniform (kernels>0)
	check(curandGenerateUniform(generator, values, N));
	check(curandDestroyGenerator(generator));
}

static void multiply(const float *a, const float *b, float *product)
{
	const float one = 1, zero = 0;
	cublasHandle_t handle;
	check(cublasCreate(&handle)); // expect: cublasCreate (optional)
	// expect: cublasSgemm (kernels>0)
	check(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, a, SIDE, b,
			  SIDE, &zero, product, SIDE));
	check(cublasDestroy(handle));
}

static void running_sum(const float *in, float *out)
{
	void *scratch = nullptr;
	size_t scratch_bytes = 0;
	check(cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, in, out, N));
	check(cudaMalloc(&scratch, scratch_bytes));
	// expect: cub::DeviceScan::InclusiveSum (kernels=2)
	check(cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, in, out, N));
	check(cudaFree(scratch));
}

int main()
{
	float *a, *b, *c, *pinned;
	check(cudaMalloc(&a, BYTES)); // expect: cudaMalloc (allocs=1)
	check(cudaMalloc(&b, BYTES)); // expect: cudaMalloc (allocs=1)
	check(cudaMalloc(&c, BYTES)); // expect: cudaMalloc (allocs=1)
	check(cudaMallocHost(&pinned, BYTES));

	const std::vector<float> ones(N, 1);
	// expect: cudaMemcpy (copies=1 bytes=1048576)
	check(cudaMemcpy(a, ones.data(), BYTES, cudaMemcpyHostToDevice));
	check(cudaMemset(c, 0, BYTES)); // expect: cudaMemset (memsets=1)
	randomize(b);

	scale<<<N / 256, 256>>>(a, 0.5f); // expect: scale (kernels=1)
	for (int pass = 0; pass < 3; pass++)
		scale<<<N / 256, 256>>>(b, 0.5f); // expect: scale (kernels=3)
	multiply(a, b, c);
	clamp<<<N / 256, 256>>>(c, 1.0f); // expect: clamp (kernels=1)
	running_sum(c, a);

	const thrust::device_ptr<float> first(c);
	const float total = thrust::reduce(first, first + N); // expect: thrust::reduce (kernels>0)
	// expect: cudaMemcpyAsync (copies=1 bytes=1048576)
	check(cudaMemcpyAsync(pinned, a, BYTES, cudaMemcpyDeviceToHost));
	check(cudaDeviceSynchronize()); // expect: cudaDeviceSynchronize (kernels=0)
	printf("total %.0f, last running sum %.0f\n", total, pinned[N - 1]);

	check(cudaFreeHost(pinned));
	for (float *buffer : {a, b, c})
		check(cudaFree(buffer));
	return 0;
}
