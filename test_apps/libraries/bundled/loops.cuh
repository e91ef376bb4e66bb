// Plays a library that was copied into the user's tree, where only its namespace gives it away.
#pragma once

namespace Kokkos
{
namespace Impl
{
template <class Body> __global__ void spin_loop(uint64_t duration_ns, Body body)
{
	body(duration_ns);
}

template <class Body> struct ParallelFor {
	Body body;
	void execute(uint64_t duration_ns) const
	{
		const auto launch = [&] { spin_loop<<<1, 1>>>(duration_ns, body); };
		launch();
	}
};
} // namespace Impl

template <class Body> void parallel_for(uint64_t duration_ns, Body body)
{
	Impl::ParallelFor<Body>{body}.execute(duration_ns);
}

inline void fence()
{
	check(cudaDeviceSynchronize());
}
} // namespace Kokkos
