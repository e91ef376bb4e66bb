#include <cublas_v2.h>

#include "tests/fake_cuda/libraries/library.h"

#define WORKSPACE_BYTES (1 << 20)

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
	return cuMemAlloc((CUdeviceptr *)handle, WORKSPACE_BYTES) == CUDA_SUCCESS
		       ? CUBLAS_STATUS_SUCCESS
		       : CUBLAS_STATUS_ALLOC_FAILED;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
	cuMemFree((CUdeviceptr)handle);
	return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t transpose_a,
			      cublasOperation_t transpose_b, int m, int n, int k,
			      const float *alpha, const float *a, int lda, const float *b, int ldb,
			      const float *beta, float *c, int ldc)
{
	return launch_kernel("sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize64x64x8", m / 64 + 1)
		       ? CUBLAS_STATUS_SUCCESS
		       : CUBLAS_STATUS_EXECUTION_FAILED;
}
