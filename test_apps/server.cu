// A program that runs for as long as it is wanted, and does what it is told on stdin: one order a
// line, each answered on stdout when its GPU work is done.
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "support.cuh"

constexpr int NODES = 4;

static cudaStream_t stream, aside;
static std::vector<cudaGraphExec_t> graphs;
static std::vector<std::thread> workers;
static std::atomic<bool> is_busy;
static std::atomic<long> launched;

__global__ void spin(uint64_t duration_ns)
{
	busy_wait(duration_ns);
}

__global__ void tick()
{
}

static void first(long count)
{
	for (long i = 0; i < count; i++)
		tick<<<1, 1, 0, stream>>>(); // site: first
}

static void second(long count)
{
	for (long i = 0; i < count; i++)
		spin<<<1, 1, 0, stream>>>(10 * US); // site: second
}

// It stands for a kernel that waits for the host's next step, such as a receive.
static void linger(long milliseconds)
{
	int count;
	check(cudaGetDeviceCount(&count));
	check(cudaSetDevice(count - 1));
	aside = create_stream();
	spin<<<1, 1, 0, aside>>>(milliseconds * MS); // site: linger
	check(cudaSetDevice(0));
}

// Fails if something has waited for that kernel already.
static void outlast()
{
	check(cudaStreamQuery(aside) != cudaErrorNotReady);
	check(cudaStreamSynchronize(aside));
}

static void replay(long number)
{
	check(cudaGraphLaunch(graphs.at(number), stream)); // site: replay
}

// It suits either kind of capture range.
static void in_range(long count)
{
	check(cudaProfilerStart());
	nvtxRangePushA("wanted");
	first(count);
	nvtxRangePop();
	check(cudaProfilerStop());
}

// Only the stand-in CUDA takes this for compressed data.
static void decompress(long bytes)
{
	CUmemDecompressParams part = {};
	part.srcNumBytes = bytes;
	check(cuMemBatchDecompressAsync(&part, 1, 0, nullptr, stream));
}

static void outside(long count)
{
	for (long i = 0; i < count; i++)
		tick<<<2, 1, 0, stream>>>(); // site: outside
}

// All graphs have the same kernels, so that only their nodes can tell their lines apart.
static cudaGraphExec_t capture(cudaStream_t into, bool is_early)
{
	cudaGraph_t graph;
	cudaGraphExec_t executable;
	check(cudaStreamBeginCapture(into, cudaStreamCaptureModeThreadLocal));
	for (int i = 0; is_early && i < NODES; i++)
		tick<<<1, 1, 0, into>>>(); // site: early node
	for (int i = 0; !is_early && i < NODES; i++)
		tick<<<1, 2, 0, into>>>(); // site: late node
	check(cudaStreamEndCapture(into, &graph));
	check(cudaGraphInstantiate(&executable, graph, 0));
	check(cudaGraphDestroy(graph));
	return executable;
}

// A capture that stays open from one order to the next.
static void extend_capture(long count)
{
	if (!aside) {
		aside = create_stream();
		check(cudaStreamBeginCapture(aside, cudaStreamCaptureModeRelaxed));
	}
	for (long i = 0; i < count; i++)
		tick<<<1, 1, 0, aside>>>(); // site: open node
}

static void end_capture()
{
	cudaGraph_t graph;
	check(cudaStreamEndCapture(aside, &graph));
}

static void only_wait()
{
	cudaStream_t own = create_stream();
	while (is_busy) {
		check(cudaStreamSynchronize(own));
		usleep(1000);
	}
}

static void storm()
{
	cudaStream_t own = create_stream();
	while (is_busy) {
		for (int i = 0; i < 200; i++)
			tick<<<1, 1, 0, own>>>(); // site: storm
		check(cudaStreamSynchronize(own));
		launched += 200;
	}
}

static void replay_and_recapture()
{
	cudaStream_t own = create_stream();
	while (is_busy) {
		cudaGraphExec_t executable = capture(own, false);
		for (int round = 0; round < 100 && is_busy; round++) {
			for (int i = 0; i < 50; i++)
				check(cudaGraphLaunch(executable, own)); // site: storm of replays
			check(cudaStreamSynchronize(own));
			launched += 50 * NODES;
		}
		check(cudaGraphExecDestroy(executable));
	}
}

static void take_steps()
{
	cudaStream_t own = create_stream();
	while (is_busy) {
		spin<<<1, 1, 0, own>>>(5 * MS); // site: step
		tick<<<1, 1, 0, own>>>();
		check(cudaStreamSynchronize(own));
		usleep(5000);
	}
}

static void rest()
{
	is_busy = false;
	for (std::thread &worker : workers)
		worker.join();
	workers.clear();
}

static void start(long count, void (*work)())
{
	is_busy = true;
	for (long i = 0; i < count; i++)
		workers.emplace_back(work);
}

static void obey(const char *order, long number)
{
	static void *block;
	if (strcmp(order, "first") == 0)
		first(number);
	else if (strcmp(order, "second") == 0)
		second(number);
	else if (strcmp(order, "linger") == 0)
		linger(number);
	else if (strcmp(order, "outlast") == 0)
		outlast();
	else if (strcmp(order, "range") == 0)
		in_range(number);
	else if (strcmp(order, "outside") == 0)
		outside(number);
	else if (strcmp(order, "decompress") == 0)
		decompress(number);
	else if (strcmp(order, "capture") == 0)
		graphs.push_back(capture(stream, graphs.empty()));
	else if (strcmp(order, "extend") == 0)
		extend_capture(number);
	else if (strcmp(order, "end") == 0)
		end_capture();
	else if (strcmp(order, "waiters") == 0)
		start(number, only_wait);
	else if (strcmp(order, "replay") == 0)
		replay(number);
	else if (strcmp(order, "storm") == 0)
		start(number, storm);
	else if (strcmp(order, "replays") == 0)
		start(number, replay_and_recapture);
	else if (strcmp(order, "steps") == 0)
		start(number, take_steps);
	else if (strcmp(order, "allocate") == 0)
		check(cudaMalloc(&block, number));
	else if (strcmp(order, "free") == 0)
		check(cudaFree(block));
	else if (strcmp(order, "rest") == 0)
		rest();
	else
		abort();
}

int main()
{
	char order[32];
	long number;
	stream = create_stream();
	setvbuf(stdout, nullptr, _IOLBF, 0);
	printf("%d\n", getpid());
	while (scanf("%31s %ld", order, &number) == 2) {
		obey(order, number);
		check(cudaStreamSynchronize(stream));
		printf("%ld\n", launched.load());
	}
	rest();
	check(cudaDeviceSynchronize());
	return 0;
}
