// Time that is not a kernel's own: overlap, waiting, and an idle GPU.
#include <unistd.h>

#include "support.cuh"

__global__ void spin(uint64_t duration_ns)
{
	busy_wait(duration_ns);
}

// case: overlap
static void overlap()
{
	const cudaStream_t left = create_stream(), right = create_stream();
	preload(spin);
	spin<<<1, 1, 0, left>>>(100 * MS);  // expect: spin (kernels=1 ms=100)
	spin<<<1, 1, 0, right>>>(100 * MS); // expect: spin (kernels=1 ms=100)
	check(cudaDeviceSynchronize());
}

// case: only_waits
static void only_waits()
{
	spin<<<1, 1>>>(50 * MS);        // expect: spin (kernels=1 ms=50)
	check(cudaDeviceSynchronize()); // expect: cudaDeviceSynchronize (kernels=0 copies=0)
}

// case: idle_gap
static void idle_gap()
{
	spin<<<1, 1>>>(1 * MS); // expect: spin (kernels=1 ms=1) as before
	check(cudaDeviceSynchronize());
	usleep(20 * 1000);
	spin<<<1, 1>>>(2 * MS); // expect: spin (kernels=1 ms=2) as after
	check(cudaDeviceSynchronize());
}

// case: no_launches
static void no_launches()
{
	check(cudaSetDevice(0));
}

int main(int argc, char **argv)
{
	return run_case(argc, argv,
			{CASE(overlap), CASE(only_waits), CASE(idle_gap), CASE(no_launches)});
}
