// Thrust workloads: algorithms softmax|sort ELEMENTS STEPS
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <string>

#include "workload.cuh"

constexpr int BLOCK = 256;

__global__ void scramble(float *values, unsigned count, unsigned seed)
{
	const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < count)
		values[i] = ((i + seed) * 2654435761u >> 8) / float(1 << 22);
}

struct scaled_exp {
	float peak, sum;
	__host__ __device__ float operator()(float x) const
	{
		return expf(x - peak) / sum;
	}
};

static void refill(thrust::device_vector<float> &values, unsigned seed)
{
	scramble<<<(values.size() + BLOCK - 1) / BLOCK, BLOCK>>>(
		thrust::raw_pointer_cast(values.data()), values.size(), seed);
}

static void softmax(thrust::device_vector<float> &row)
{
	const float peak = *thrust::max_element(row.begin(), row.end());
	const float sum = thrust::transform_reduce(row.begin(), row.end(), scaled_exp{peak, 1},
						   0.0f, cuda::std::plus<float>());
	thrust::transform(row.begin(), row.end(), row.begin(), scaled_exp{peak, sum});
}

int main(int argc, char **argv)
{
	const std::string kind = argc == 4 ? argv[1] : "";
	if (kind != "softmax" && kind != "sort") {
		fprintf(stderr, "usage: algorithms softmax|sort ELEMENTS STEPS\n");
		return 2;
	}
	thrust::device_vector<float> values(atol(argv[2]));
	const bool sorting = kind == "sort";
	measure(sorting ? 3 : 100, atol(argv[3]), 0, [&](long count) {
		for (long step = 0; step < count; step++) {
			refill(values, step);
			if (sorting)
				thrust::sort(values.begin(), values.end());
			else
				softmax(values);
		}
	});
	return 0;
}
