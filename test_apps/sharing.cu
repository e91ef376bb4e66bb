// A GPU that several processes take turns on, which makes their kernels look longer.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>

#include "support.cuh"

__global__ void spin(uint64_t duration_ns)
{
	busy_wait(duration_ns);
}

// No process starts its kernels before all have a context.
static void work_with(int others, std::atomic<int> *ready)
{
	preload(spin);
	for (++*ready; *ready <= others;)
		usleep(100);
	for (int i = 0; i < 40; i++)
		spin<<<1, 1>>>(10 * MS);
	check(cudaDeviceSynchronize());
}

static void run_beside(int others, bool are_recorded)
{
	auto *ready = (std::atomic<int> *)mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE,
					       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < others; i++) {
		if (fork() != 0)
			continue;
		alarm(60);
		if (!are_recorded)
			unsetenv("CUDA_INJECTION64_PATH");
		work_with(others, ready);
		exit(0);
	}
	alarm(60);
	work_with(others, ready);
	for (int status; wait(&status) > 0;)
		check(status);
}

static void alone()
{
	run_beside(0, true);
}

static void three_recorded()
{
	run_beside(2, true);
}

// One that has its context at NVML's first reading can pass for an idle one.
static void beside_strangers()
{
	usleep(500000);
	run_beside(2, false);
}

// Holds a context, as a notebook does, until its input ends.
static void idle()
{
	preload(spin);
	puts("ready");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	return run_case(argc, argv,
			{CASE(alone), CASE(three_recorded), CASE(beside_strangers), CASE(idle)});
}
