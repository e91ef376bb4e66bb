// Two gathers of identical types: one kernel name, two lines, and the first does four times the
// work.
#include <thrust/device_vector.h>
#include <thrust/gather.h>
#include <thrust/sequence.h>

#include <cstdio>

int main()
{
	const int n = 1 << 22;
	// expect: thrust::device_vector::device_vector (kernels=1)
	thrust::device_vector<int> map(n);
	// expect: thrust::device_vector::device_vector (kernels=1)
	thrust::device_vector<float> values(n);
	// expect: thrust::device_vector::device_vector (kernels=1)
	thrust::device_vector<float> all(n);
	// expect: thrust::device_vector::device_vector (kernels=1)
	thrust::device_vector<float> quarter(n / 4);

	thrust::sequence(map.begin(), map.end(), n - 1, -1); // expect: thrust::sequence (kernels=1)
	thrust::sequence(values.begin(), values.end());      // expect: thrust::sequence (kernels=1)

	// expect: thrust::gather (kernels=1 copies=0)
	thrust::gather(map.begin(), map.end(), values.begin(), all.begin());
	// expect: thrust::gather (kernels=1 copies=0)
	thrust::gather(map.begin(), map.begin() + n / 4, all.begin(), quarter.begin());

	const float last = quarter[n / 4 - 1]; // expect: device_vector element read (copies=1)
	printf("gathered %.0f\n", last);
	return 0;
}
