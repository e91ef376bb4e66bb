// Kernels of known duration: one kernel from several lines, on two streams, from four threads.
#include <thread>
#include <vector>

#include "support.cuh"

__global__ void spin(uint64_t duration_ns)
{
	busy_wait(duration_ns);
}

static void one_after_another()
{
	spin<<<1, 1>>>(10 * MS); // expect: spin (kernels=1 ms=10)
	for (int i = 0; i < 5; i++)
		spin<<<1, 1>>>(4 * MS); // expect: spin (kernels=5 ms=20)
	check(cudaDeviceSynchronize());
}

static void on_two_streams()
{
	const cudaStream_t left = create_stream(), right = create_stream();
	spin<<<1, 1, 0, left>>>(15 * MS); // expect: spin (kernels=1 ms=15)
	spin<<<1, 1, 0, right>>>(5 * MS); // expect: spin (kernels=1 ms=5)
	check(cudaDeviceSynchronize());
}

static void worker()
{
	const cudaStream_t stream = create_stream();
	for (int i = 0; i < 3; i++)
		spin<<<1, 1, 0, stream>>>(2 * MS); // expect: spin (kernels=12 ms=24)
	check(cudaStreamSynchronize(stream));
}

int main()
{
	one_after_another();
	on_two_streams();
	std::vector<std::thread> workers;
	for (int i = 0; i < 4; i++)
		workers.emplace_back(worker);
	for (std::thread &thread : workers)
		thread.join();
	puts("spun for 74 ms");
	return 0;
}
