// What the benchmark's programs share: timing a loop, and telling overhead.py about it.
#pragma once

#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

inline long long monotonic_ns()
{
	return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch())
		.count();
}

inline void check(cudaError_t result)
{
	if (result != cudaSuccess) {
		fprintf(stderr, "%s\n", cudaGetErrorString(result));
		exit(1);
	}
}

// Runs `work(count)` for the warm-up and again for the timed steps. `launches_per_step` is 0 if the
// program cannot know it.
template <typename Work> void measure(long warm_up, long steps, long launches_per_step, Work work)
{
	work(warm_up);
	check(cudaDeviceSynchronize());
	const long long start_ns = monotonic_ns();
	work(steps);
	check(cudaDeviceSynchronize());
	const long long end_ns = monotonic_ns();
	check(cudaGetLastError());

	rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	printf("{\"steps\": %ld, \"launches\": %ld, \"loop_ns\": %lld, \"end_ns\": %lld, "
	       "\"peak_kb\": %ld}\n",
	       steps, (warm_up + steps) * launches_per_step, end_ns - start_ns, end_ns,
	       usage.ru_maxrss);
}
