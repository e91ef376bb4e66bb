// The plain C++ half of program.cu.
#include <cuda_runtime_api.h>

#include "program.h"

namespace
{
struct device_view {
	float *values;

	float at(int index) const
	{
		float value;
		// expect: cudaMemcpy (copies=1 bytes=4)
		cudaMemcpy(&value, values + index, sizeof value, cudaMemcpyDeviceToHost);
		return value;
	}
};
} // namespace

float first_scaled(float *values)
{
	cudaMemset(values, 0, COUNT * sizeof(float)); // expect: cudaMemset (memsets=1)
	scale_all(values);
	return device_view{values}.at(0);
}
