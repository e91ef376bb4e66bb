// Launch-bound workloads of empty kernels: launches KIND SIZE STEPS
#include <cuda_profiler_api.h>
#include <sched.h>

#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "workload.cuh"

#define NOINLINE __attribute__((noinline))
#define KEEP_FRAME() asm volatile("" ::: "memory")

constexpr long WARM_UP = 2000;

__global__ void empty()
{
}

NOINLINE static void storm(int depth, long count, cudaStream_t stream)
{
	if (depth > 1)
		storm(depth - 1, count, stream);
	else
		for (long i = 0; i < count; i++)
			empty<<<1, 1, 0, stream>>>();
	KEEP_FRAME();
}

// Each bit of `path` picks one of two call sites, so all paths end at one stack pointer.
NOINLINE static void branch(int levels, unsigned path)
{
	if (levels == 0) {
		storm(30, 1, nullptr);
	} else if (path & 1) {
		branch(levels - 1, path >> 1);
		asm volatile("# odd");
	} else {
		branch(levels - 1, path >> 1);
		asm volatile("# even");
	}
	KEEP_FRAME();
}

static void many_stacks(int stack_count, long steps)
{
	const int levels = 32 - __builtin_clz(stack_count);
	measure(WARM_UP, steps, 1, [&](long count) {
		for (long i = 0; i < count; i++)
			branch(levels, i % stack_count);
	});
}

static void many_threads(int thread_count, long steps)
{
	std::vector<cudaStream_t> streams(thread_count);
	for (cudaStream_t &stream : streams)
		check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
	const long rounded = steps - steps % thread_count;
	measure(thread_count * 250, rounded, 1, [&](long count) {
		std::vector<std::thread> threads;
		for (cudaStream_t stream : streams)
			threads.emplace_back(storm, 50, count / thread_count, stream);
		for (std::thread &thread : threads)
			thread.join();
	});
}

static void replay_graph(int node_count, long steps)
{
	cudaStream_t stream;
	cudaGraph_t graph;
	cudaGraphExec_t executable;
	check(cudaStreamCreate(&stream));
	check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	storm(50, node_count, stream);
	check(cudaStreamEndCapture(stream, &graph));
	check(cudaGraphInstantiate(&executable, graph, 0));
	measure(node_count * 100, steps - steps % node_count, 1, [&](long count) {
		for (long i = 0; i < count / node_count; i++)
			cudaGraphLaunch(executable, stream);
	});
}

template <int N> __global__ void marker()
{
}

static void take_turn(const char *order, int depth, long count)
{
	void (*const markers[])() = {marker<0>, marker<1>, marker<2>, marker<3>};
	const bool captures = strcmp(order, "capture") == 0;
	int number;
	if (captures)
		check(cudaProfilerStart());
	if (sscanf(order, "marker%d", &number) == 1)
		markers[number % 4]<<<1, 1>>>();
	else
		storm(depth, count, nullptr);
	check(cudaDeviceSynchronize());
	if (captures)
		check(cudaProfilerStop());
}

// Obeys lines such as "launch 1000" on stdin, and prints the nanoseconds that each took. All such
// programs launch from one core, since cores differ by more than some set-ups do.
static void take_turns(int depth)
{
	char order[16];
	long count;
	cpu_set_t all, one;
	check(cudaFree(nullptr));
	sched_getaffinity(0, sizeof all, &all);
	CPU_ZERO(&one);
	CPU_SET(CPU_COUNT(&all) / 2, &one);
	sched_setaffinity(0, sizeof one, &one);
	while (scanf("%15s %ld", order, &count) == 2) {
		const long long start_ns = monotonic_ns();
		take_turn(order, depth, count);
		printf("%lld\n", monotonic_ns() - start_ns);
		fflush(stdout);
	}
}

int main(int argc, char **argv)
{
	const std::string kind = argc == 4 ? argv[1] : "";
	const int size = argc == 4 ? atoi(argv[2]) : 0;
	const long steps = argc == 4 ? atol(argv[3]) : 0;
	if (size > 0 && kind == "storm") {
		measure(WARM_UP, steps, 1, [&](long count) { storm(size, count, nullptr); });
	} else if (size > 0 && kind == "stacks") {
		many_stacks(size, steps);
	} else if (size > 0 && kind == "threads") {
		many_threads(size, steps);
	} else if (size > 0 && kind == "graph") {
		replay_graph(size, steps);
	} else if (size > 0 && kind == "turns") {
		take_turns(size);
	} else {
		fprintf(stderr, "usage: launches storm|stacks|threads|graph|turns SIZE LAUNCHES\n");
		return 2;
	}
	return 0;
}
