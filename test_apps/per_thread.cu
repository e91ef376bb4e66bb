// Built with --default-stream per-thread: each thread's launches go to a stream of its own.
#include <thread>

#include "support.cuh"

__global__ void work()
{
}

static void launch(int times)
{
	for (int i = 0; i < times; i++)
		work<<<1, 1>>>();              // expect: work (kernels=5)
	check(cudaStreamSynchronize(nullptr)); // expect: cudaStreamSynchronize (kernels=0)
}

int main()
{
	std::thread other(launch, 2);
	launch(3);
	other.join();
	work<<<1, 1, 0, cudaStreamLegacy>>>(); // expect: work (kernels=1) as legacy
	check(cudaDeviceSynchronize());
	return 0;
}
