// A kernel that NVRTC compiles with line information. Its hot line is line 4 of
// "generated_loop.cu".
#include <cuda.h>
#include <nvrtc.h>

#include <string>

#include "../support.cuh"

static const char SOURCE[] = R"(extern "C" __global__ void generated(float *out, int rounds)
{
	float x = threadIdx.x;
	for (int i = 0; i < rounds; i++) x = x * 0.999f + 1;
	out[threadIdx.x] = x;
})";

static std::string compile()
{
	const char *options[] = {"-lineinfo"};
	nvrtcProgram program;
	size_t size;
	check(nvrtcCreateProgram(&program, SOURCE, "generated_loop.cu", 0, nullptr, nullptr));
	check(nvrtcCompileProgram(program, 1, options));
	check(nvrtcGetPTXSize(program, &size));
	std::string ptx(size, '\0');
	check(nvrtcGetPTX(program, ptx.data()));
	check(nvrtcDestroyProgram(&program));
	return ptx;
}

int main()
{
	int rounds = 400000;
	float *out;
	void *arguments[] = {&out, &rounds};
	CUmodule module;
	CUfunction kernel;
	check(cudaMalloc(&out, 256 * sizeof *out));
	check(cuModuleLoadData(&module, compile().c_str()));
	check(cuModuleGetFunction(&kernel, module, "generated"));
	// as generated_site
	check(cuLaunchKernel(kernel, 132, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr));
	check(cuCtxSynchronize());
	check(cuModuleUnload(module));
	return 0;
}
