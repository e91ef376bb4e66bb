// storm THREADS LAUNCHES: the threads share that many empty launches. After each tenth of them it
// prints its peak memory in kB, which a profiler inside it must keep flat.
#include <sys/resource.h>

#include <thread>
#include <vector>

#include "support.cuh"

constexpr int ROUNDS = 10;

__global__ void even()
{
}

__global__ void odd()
{
}

static void launch(cudaStream_t stream, long pairs)
{
	for (long i = 0; i < pairs; i++) {
		even<<<1, 1, 0, stream>>>(); // expect: even (kernels>0)
		odd<<<1, 1, 0, stream>>>();  // expect: odd (kernels>0)
	}
	check(cudaStreamSynchronize(stream));
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fprintf(stderr, "usage: %s THREADS LAUNCHES\n", argv[0]);
		return 2;
	}
	std::vector<cudaStream_t> streams(atoi(argv[1]));
	for (cudaStream_t &stream : streams)
		stream = create_stream();
	const long pairs = atol(argv[2]) / 2 / ROUNDS / streams.size();
	for (int round = 0; round < ROUNDS; round++) {
		std::vector<std::thread> threads;
		for (cudaStream_t stream : streams)
			threads.emplace_back(launch, stream, pairs);
		for (std::thread &thread : threads)
			thread.join();
		rusage usage;
		getrusage(RUSAGE_SELF, &usage);
		printf("%ld\n", usage.ru_maxrss);
	}
	return 0;
}
