/* Plays a closed library: it is stripped, and compiles a kernel that is named by a number. */
#include <cuda.h>
#include <stddef.h>

int arrays_evaluate(void);

static const char generated[] = ".version 8.0\n"
				".target sm_75\n"
				".address_size 64\n"
				".visible .entry KER9182736455463728190() { ret; }\n";

__attribute__((noinline)) static CUresult compile_and_launch(void)
{
	CUmodule module;
	CUfunction kernel;
	CUresult status = cuModuleLoadData(&module, generated);
	if (status == CUDA_SUCCESS)
		status = cuModuleGetFunction(&kernel, module, "KER9182736455463728190");
	if (status == CUDA_SUCCESS)
		status = cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
	return status;
}

int arrays_evaluate(void)
{
	return compile_and_launch() != CUDA_SUCCESS;
}
