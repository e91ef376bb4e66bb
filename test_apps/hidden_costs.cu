// Thrust lines that look free and are not.
#include <nvtx3/nvToolsExt.h>
#include <thrust/device_vector.h>
#include <thrust/fill.h>

#include "support.cuh"

__global__ void spin(uint64_t duration_ns)
{
	busy_wait(duration_ns);
}

// case: element_reads
static void element_reads()
{
	// expect: thrust::device_vector::device_vector (kernels=1)
	thrust::device_vector<int> values(100000, 1);
	spin<<<1, 1>>>(1 * MS); // expect: spin (kernels=1 ms=1)
	long sum = 0;
	for (size_t i = 0; i < values.size(); i++)
		sum += values[i]; // expect: device_vector element read (kernels=0 copies=100000)
	printf("sum %ld\n", sum);
}

// case: hidden_waits
static void hidden_waits()
{
	nvtxRangePushA("fills"); // CUB opens ranges of its own inside this one
	// expect: thrust::device_vector::device_vector (kernels=1)
	thrust::device_vector<int> values(32, 1);
	const auto first = values.begin(), last = values.end();
	// These two load the kernels, which is a wait of its own.
	thrust::fill(first, last, 2);                           // expect: thrust::fill (kernels=1)
	thrust::fill(thrust::cuda::par_nosync, first, last, 2); // expect: thrust::fill (kernels=1)

	spin<<<1, 1>>>(50 * MS);      // expect: spin (kernels=1 ms=50)
	thrust::fill(first, last, 3); // expect: thrust::fill (kernels=1) as waits
	spin<<<1, 1>>>(50 * MS);      // expect: spin (kernels=1 ms=50)
	// expect: thrust::fill (kernels=1) as nosync
	thrust::fill(thrust::cuda::par_nosync, first, last, 4);
	check(cudaDeviceSynchronize());
	nvtxRangePop();
}

int main(int argc, char **argv)
{
	return run_case(argc, argv, {CASE(element_reads), CASE(hidden_waits)});
}
