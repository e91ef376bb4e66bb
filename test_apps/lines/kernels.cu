// Kernels whose hot lines are obvious, for `run --lines`. Tests find a line by its `as NAME` mark.
#include <thread>

#include "../support.cuh"

constexpr int BLOCKS = 264;
constexpr int THREADS = 256;
constexpr int ROUNDS = 100000;

// clang-format off
__global__ void two_loops(float *out, int rounds)
{
	float x = threadIdx.x;
	for (int i = 0; i < rounds; i++) x = x * 0.999f + 1; // as short_loop
	for (int i = 0; i < 3 * rounds; i++) x = x * 0.998f + 2; // as long_loop
	out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

__global__ void two_branches(float *out, int rounds, bool left)
{
	float x = threadIdx.x;
	if (left)
		for (int i = 0; i < rounds; i++) x = x * 0.999f + 1; // as left_branch
	else
		for (int i = 0; i < rounds; i++) x = __sinf(x) + 2; // as right_branch
	out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

__noinline__ __device__ float damp(float x, int rounds)
{
	for (int i = 0; i < rounds; i++) x = x * 0.997f + 3; // as called_loop
	return x;
}

__global__ void in_graph(float *out, int rounds)
{
	out[blockIdx.x * blockDim.x + threadIdx.x] = damp(threadIdx.x, rounds);
}
// clang-format on

static float *allocate()
{
	float *out;
	check(cudaMalloc(&out, BLOCKS * THREADS * sizeof *out));
	return out;
}

static void loops()
{
	float *out = allocate();
	two_loops<<<BLOCKS, THREADS>>>(out, ROUNDS); // as loops_site
	check(cudaFree(out));
}

static void branches()
{
	float *out = allocate();
	for (int i = 0; i < 2; i++) {
		two_branches<<<BLOCKS, THREADS>>>(out, ROUNDS, true);      // as left_site
		two_branches<<<BLOCKS / 2, THREADS>>>(out, ROUNDS, false); // as right_site
	}
	check(cudaFree(out));
}

static void graph()
{
	float *out = allocate();
	cudaStream_t stream = create_stream();
	cudaGraph_t captured;
	cudaGraphExec_t executable;
	check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	in_graph<<<BLOCKS, THREADS, 0, stream>>>(out, 2 * ROUNDS); // as graph_site
	check(cudaStreamEndCapture(stream, &captured));
	check(cudaGraphInstantiate(&executable, captured));
	for (int i = 0; i < 2; i++)
		check(cudaGraphLaunch(executable, stream));
	check(cudaStreamSynchronize(stream));
	check(cudaFree(out));
}

static void all()
{
	loops();
	graph();
	branches();
}

// One site that changes its branch halfway, when few of its launches are still sampled.
static void many()
{
	float *out = allocate();
	for (int i = 0; i < 2048; i++) {
		volatile int number = i; // or the compiler makes two loops, with two stacks
		bool left = number < 1024;
		two_branches<<<BLOCKS, THREADS>>>(out, left ? 8000 : 850, left); // as many_site
	}
	check(cudaFree(out));
}

static void slow()
{
	float *out = allocate();
	two_loops<<<BLOCKS, THREADS>>>(out, 200 * ROUNDS); // as slow_site
	check(cudaFree(out));
}

__global__ void await_flag(volatile int *flag)
{
	while (!*flag)
		;
}

__global__ void raise_flag(volatile int *flag)
{
	*flag = 1;
}

// The first kernel cannot end until the second runs, so waiting for it would hang the program.
static void partners()
{
	int *flag = reinterpret_cast<int *>(allocate());
	check(cudaMemset(flag, 0, sizeof *flag));
	check(cudaDeviceSynchronize());
	preload(raise_flag);
	preload(two_loops);
	cudaStream_t first = create_stream(), second = create_stream();
	await_flag<<<1, 1, 0, first>>>(flag);
	raise_flag<<<1, 1, 0, second>>>(flag);
	check(cudaDeviceSynchronize());
	loops();
}

// Two threads launch at once, and the context is replaced halfway.
static void threads()
{
	for (int round = 0; round < 2; round++) {
		std::thread other(branches);
		loops();
		other.join();
		check(cudaDeviceReset());
	}
}

int main(int argc, char **argv)
{
	return run_case(argc, argv,
			{CASE(loops), CASE(branches), CASE(graph), CASE(all), CASE(many),
			 CASE(slow), CASE(partners), CASE(threads)});
}
