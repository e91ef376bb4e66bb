// A kernel that does a little work and launches a child that does three times as much.
#include "../support.cuh"

constexpr int BLOCKS = 132;
constexpr int THREADS = 256;

// clang-format off
__global__ void child(float *out, int rounds)
{
	float x = threadIdx.x;
	for (int i = 0; i < rounds; i++) x = x * 0.998f + 2; // as child_loop
	out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

__global__ void parent(float *out, int rounds)
{
	float x = threadIdx.x;
	for (int i = 0; i < rounds; i++) x = x * 0.999f + 1; // as parent_loop
	out[blockIdx.x * blockDim.x + threadIdx.x] = x;
	if (blockIdx.x == 0 && threadIdx.x == 0)
		child<<<BLOCKS, THREADS, 0, cudaStreamTailLaunch>>>(out, 3 * rounds);
}
// clang-format on

int main()
{
	float *out;
	check(cudaMalloc(&out, BLOCKS * THREADS * sizeof *out));
	for (int i = 0; i < 2; i++)
		parent<<<BLOCKS, THREADS>>>(out, 400000); // as parent_site
	check(cudaFree(out));
	return 0;
}
