"""The scripted profiles that several tests read."""

from harness import MS, US
from scripted_profile import (
    CHILDREN_INCLUDED,
    CHILDREN_NOT_TIMED,
    FAILED,
    Script,
    in_main,
    thrust,
)

SOLVER_SOURCE = """\
#include <thrust/device_vector.h>

static void relax(float *grid, int n)
{
	smooth<<<n / 256, 256>>>(grid);
}

static float residual(thrust::device_vector<float> &grid)
{
	return thrust::reduce(grid.begin(), grid.end(), 0.0f, thrust::maximum<float>());
}

// Iterates until the residual is small.
// Each step relaxes a coarse grid and a fine one.

int main()
{
	std::vector<float> input = read_input();
	cudaMalloc(&fine, BYTES);
	cudaMemcpy(fine, input.data(), BYTES, cudaMemcpyHostToDevice);
	for (int step = 0; step < 200; step++) {
		relax(coarse, N / 8);
		relax(fine, N);
		if (residual(grid) < 1e-6)
			break;
	}
	finish<<<64, 256>>>(fine);
	cudaDeviceSynchronize();
	for (int i = 0; i < 2000; i++)
		total += grid[i];
	cudaFree(fine);
	return 0;
}
"""


def solver():
    """A helper with two callers, a Thrust call in a loop, a wait, and reads one by one."""
    script = Script()
    script.source("app.cu", SOLVER_SOURCE)
    with script.range("read input"):
        script.sleep(30 * MS)
    script.allocate(in_main(19), 64 << 20, 2 * MS)
    script.copy(in_main(20), 64 << 20, 5 * MS, "HtoD")
    with script.range("solve"):
        for step in range(200):
            with script.range("relax"):
                script.launch(
                    [("relax", "app.cu", 5), *in_main(22)], "smooth", 50 * US + step, grid=8
                )
                script.launch([("relax", "app.cu", 5), *in_main(23)], "smooth", 400 * US + step)
            reduce = thrust("reduce", [("residual", "app.cu", 10), *in_main(24)])
            script.allocate(reduce, 4096, 30 * US)
            with script.range("cub::DeviceReduce::Reduce", domain="CCCL"):
                script.launch(reduce, "reduce_tiles", 60 * US)
                script.launch(reduce, "reduce_last_tile", 2 * US, grid=1)
            script.copy(reduce, 4, 1500)
            script.free(reduce, 40 * US)
    script.sleep(20 * MS)
    script.launch(in_main(27), "finish", 50 * MS)
    script.sync(in_main(28))
    for _ in range(2000):
        script.copy(thrust("copy", in_main(30)), 4, 1400)
    script.free(in_main(31))
    return script


def sizes():
    """Three sizes, twice over, on one grid. Nothing waits, so the GPU runs behind the host."""
    script = Script()
    script.launch(in_main(5), "warm_up", MS)
    for size in [1024, 4096, 1 << 20] * 2:
        script.allocate(in_main(10), size)
        script.allocate(in_main(10), size)
        for repeat in range(3):
            script.launch(in_main(12), "square", MS + size + repeat)
        script.free(in_main(13))
    return script


def crash():
    """All that a report warns of."""
    script = Script(ending="device fault", exit_status=1, dropped=12)
    script.launch(in_main(10), "parent", 16 * MS, children="_Z7add_onePi", flags=CHILDREN_INCLUDED)
    script.launch(in_main(11), "parent", MS, children="_Z7add_onePi", flags=CHILDREN_NOT_TIMED)
    for _ in range(10):
        script.launch(in_main(14), "captured", MS, graph=in_main(18))
    script.launch([("step", None, 1), ("main", None, 2)], "scale", 2 * MS)
    script.launch([], "stray", MS)
    script.launch(in_main(20), "innocent", None)
    script.launch(in_main(21), "guilty", None)
    script.sync(in_main(22), flags=FAILED)
    return script


def rank(number):
    """Rank r launches r + 1 kernels from one line; only rank 0 copies."""
    script = Script(rank=number, host=f"node{number // 2}")
    for _ in range(number + 1):
        script.launch(in_main(10), "work", MS, device=number % 2)
    if number == 0:
        script.copy(in_main(12), 1 << 20, 100 * US, memory="pinned")
    return script
