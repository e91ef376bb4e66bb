// A user's own extension, for torch_extension.py. It needs none of PyTorch's headers.
__global__ void halve(float *values)
{
	values[threadIdx.x] /= 2;
}

extern "C" int launch_halve(float *values, int count)
{
	halve<<<1, count>>>(values); // expect: halve (kernels=3)
	return cudaGetLastError();
}
