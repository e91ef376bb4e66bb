// A kernel compiled by NVRTC and launched by the driver API, with no CUDA runtime call at all.
#include <cuda.h>
#include <nvrtc.h>

#include <string>

#include "support.cuh"

static std::string compile(const char *source)
{
	nvrtcProgram program;
	size_t size;
	check(nvrtcCreateProgram(&program, source, "generated.cu", 0, nullptr, nullptr));
	check(nvrtcCompileProgram(program, 0, nullptr));
	check(nvrtcGetPTXSize(program, &size));
	std::string ptx(size, '\0');
	check(nvrtcGetPTX(program, ptx.data()));
	check(nvrtcDestroyProgram(&program));
	return ptx;
}

int main()
{
	const std::string ptx = compile("extern \"C\" __global__ void generated() {}");
	CUcontext context;
	CUmodule module;
	CUfunction kernel;
	check(cuInit(0));
	check(cuDevicePrimaryCtxRetain(&context, 0));
	check(cuCtxSetCurrent(context));
	check(cuModuleLoadData(&module, ptx.c_str()));
	check(cuModuleGetFunction(&kernel, module, "generated"));
	for (int i = 0; i < 3; i++)
		// expect: cuLaunchKernel (kernels=3 untimed=0)
		check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
	check(cuCtxSynchronize());
	check(cuModuleUnload(module));
	return 0;
}
