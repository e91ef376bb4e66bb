// Softmax of a matrix, a row at a time, the way it is often first written with Thrust.
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <cstdio>

constexpr int ROWS = 200;
constexpr int COLUMNS = 1 << 16;

__global__ void make_logits(float *row, int seed)
{
	const int column = blockIdx.x * blockDim.x + threadIdx.x;
	row[column] = 4 * sinf(0.37f * column + seed);
}

struct shifted_exp {
	float peak;
	__host__ __device__ float operator()(float x) const
	{
		return expf(x - peak);
	}
};

struct normalize {
	float peak, sum;
	__host__ __device__ float operator()(float x) const
	{
		return expf(x - peak) / sum;
	}
};

using iterator = thrust::device_vector<float>::iterator;

static float softmax_row(iterator first, iterator last, iterator out)
{
	const cuda::std::plus<float> add;
	// expect: thrust::max_element (kernels>0)
	iterator largest = thrust::max_element(first, last);
	const float peak = *largest; // expect: device_vector element read (kernels=0 copies=200)
	// expect: thrust::transform_reduce (kernels>0 copies=200)
	const float sum = thrust::transform_reduce(first, last, shifted_exp{peak}, 0.0f, add);
	// expect: thrust::transform (kernels=200 copies=0)
	thrust::transform(first, last, out, normalize{peak, sum});
	return 1 / sum;
}

int main()
{
	// expect: thrust::device_vector::device_vector (kernels=1)
	thrust::device_vector<float> logits(COLUMNS);
	// expect: thrust::device_vector::device_vector (kernels=1)
	thrust::device_vector<float> result(ROWS * COLUMNS);

	float confidence = 0;
	for (int row = 0; row < ROWS; row++) {
		// expect: make_logits (kernels=200)
		make_logits<<<COLUMNS / 256, 256>>>(thrust::raw_pointer_cast(logits.data()), row);
		confidence +=
			softmax_row(logits.begin(), logits.end(), result.begin() + row * COLUMNS);
	}
	printf("mean top probability %.3g\n", confidence / ROWS);
	return 0;
}
