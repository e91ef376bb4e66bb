// Stands for PyTorch's autograd engine: runs one node on a thread of its own while the caller
// waits.
#include <cuda.h>
#include <pthread.h>

#include <thread>

using callback = void (*)();

namespace torch::autograd::generated
{
struct MulBackward0 {
	static void apply(CUfunction kernel, callback before, callback after);
};

void MulBackward0::apply(CUfunction kernel, callback before, callback after)
{
	if (before)
		before();
	cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
	if (after)
		after();
}
} // namespace torch::autograd::generated

extern "C" void run_backward(const char *thread_name, CUcontext context, CUfunction kernel,
			     callback before, callback after)
{
	std::thread([=] {
		pthread_setname_np(pthread_self(), thread_name);
		cuCtxSetCurrent(context);
		torch::autograd::generated::MulBackward0::apply(kernel, before, after);
	}).join();
}
