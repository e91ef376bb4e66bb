// Launches through other people's code, and names that could mislead.
#include "../support.cuh"

#include <thread>

#include "bundled/loops.cuh"
#include "third_party/launcher.cuh"

// case: vendored
void setup()
{
	// expect: framework::advance (kernels=1 ms=50)
	framework::advance(50 * MS, [] __device__(uint64_t ns) { busy_wait(ns); });
}

void solve()
{
	for (int step = 0; step < 10; step++) {
		// expect: framework::advance (kernels=10 ms=10)
		framework::advance(1 * MS, [] __device__(uint64_t ns) { busy_wait(ns); });
	}
}

static void vendored()
{
	setup();
	solve();
	check(cudaDeviceSynchronize());
}

// case: loops
void loops()
{
	// clang-format off
	// expect: Kokkos::parallel_for (kernels=1 ms=1)
	Kokkos::parallel_for(1 * MS, [] __device__(uint64_t ns) {
		busy_wait(ns);
	});
	// expect: Kokkos::parallel_for (kernels=1 ms=2)
	Kokkos::parallel_for(2 * MS, [] __device__(uint64_t ns) {
		busy_wait(ns / 2);
		busy_wait(ns / 2);
	});
	// expect: Kokkos::parallel_for (kernels=1 ms=4)
	Kokkos::parallel_for(4 * MS, [] __host__ __device__(uint64_t ns) {
#ifdef __CUDA_ARCH__
		busy_wait(ns);
#endif
	});
	// clang-format on
	Kokkos::fence(); // expect: Kokkos::fence (kernels=0)
	puts("done");
}

// case: huge_names
#define TWICE(word) word##word
#define DOUBLED(word) TWICE(word)
#define JOINED(a, b) a##b
#define FOLLOWED(a, b) JOINED(a, b)
#define LONG_WORD                                                                                  \
	DOUBLED(DOUBLED(DOUBLED(DOUBLED(DOUBLED(DOUBLED(DOUBLED(DOUBLED(expression_))))))))

struct FOLLOWED(LONG_WORD, tree) {
};
template <class Tree, int Last> struct node {
};

template <class Node> __global__ void evaluate()
{
}

static void huge_names()
{
	using tree = FOLLOWED(LONG_WORD, tree);
	evaluate<node<tree, 1>><<<1, 1>>>(); // expect: evaluate (kernels=1) as one
	evaluate<node<tree, 2>><<<1, 1>>>(); // expect: evaluate (kernels=1) as two
	check(cudaDeviceSynchronize());
}

// case: namesakes
__global__ void relax(int)
{
}

// A host function that shares its kernel's name is still the user's.
void relax(int sweeps, bool wait)
{
	relax<<<1, 1>>>(sweeps); // expect: relax (kernels=1)
	if (wait)
		check(cudaDeviceSynchronize());
}

extern "C" __global__ void unmangled()
{
}

namespace
{
__global__ void hidden()
{
}
} // namespace

// So is a namespace or function that only looks like NVIDIA's.
namespace cuda
{
template <int Order> __global__ void smooth()
{
}

void cudaSmooth()
{
	smooth<2><<<1, 1>>>(); // expect: cuda::smooth (kernels=1)
	check(cudaGetLastError());
}
} // namespace cuda

static void namesakes()
{
	relax(3, true);
	unmangled<<<1, 1>>>(); // expect: unmangled (kernels=1)
	hidden<<<1, 1>>>();    // expect: hidden (kernels=1)
	cuda::cudaSmooth();
	check(cudaDeviceSynchronize());
}

// case: bodies
static void bodies()
{
	std::thread worker([] {
		hidden<<<1, 1>>>(); // expect: hidden (kernels=1) as in_lambda
		check(cudaDeviceSynchronize());
	});
	worker.join();
#pragma omp parallel num_threads(2)
	{
		hidden<<<1, 1>>>(); // expect: hidden (kernels=2) as in_openmp
		check(cudaDeviceSynchronize());
	}
}

// case: numbered
extern "C" int arrays_evaluate(void);

static void numbered()
{
	check(cudaFree(nullptr));
	check(arrays_evaluate()); // expect: arrays_evaluate (kernels=1)
	check(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
	return run_case(argc, argv,
			{CASE(vendored), CASE(loops), CASE(huge_names), CASE(namesakes),
			 CASE(bodies), CASE(numbered)});
}
