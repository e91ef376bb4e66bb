/* Stream capture and graphs. */
#include "tests/fake_cuda/runtime/runtime.h"

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
	return FORWARD(cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode));
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
					  const cudaGraphNode_t *after,
					  const cudaGraphEdgeData *edges, size_t count,
					  enum cudaStreamCaptureMode mode)
{
	return FORWARD(cuStreamBeginCaptureToGraph(stream, graph, after, NULL, count,
						   (CUstreamCaptureMode)mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
	return FORWARD(cuStreamEndCapture(stream, graph));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
	return FORWARD(cuStreamIsCapturing(stream, (CUstreamCaptureStatus *)status));
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags)
{
	return FORWARD(cuGraphCreate(graph, flags));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
	return FORWARD(cuGraphDestroy(graph));
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t original)
{
	return FORWARD(cuGraphClone(clone, original));
}

static CUDA_KERNEL_NODE_PARAMS driver_kernel(const struct cudaKernelNodeParams *kernel)
{
	return (CUDA_KERNEL_NODE_PARAMS){
		.func = __cudart_function(kernel->func),
		.gridDimX = kernel->gridDim.x,
		.gridDimY = kernel->gridDim.y,
		.gridDimZ = kernel->gridDim.z,
		.blockDimX = kernel->blockDim.x,
		.blockDimY = kernel->blockDim.y,
		.blockDimZ = kernel->blockDim.z,
		.sharedMemBytes = kernel->sharedMemBytes,
		.kernelParams = kernel->kernelParams,
	};
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
				   const cudaGraphNode_t *after, size_t count,
				   const struct cudaKernelNodeParams *kernel)
{
	const CUDA_KERNEL_NODE_PARAMS params = driver_kernel(kernel);
	return FORWARD(cuGraphAddKernelNode(node, graph, after, count, &params));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
					     const struct cudaKernelNodeParams *kernel)
{
	const CUDA_KERNEL_NODE_PARAMS params = driver_kernel(kernel);
	return FORWARD(cuGraphExecKernelNodeSetParams(executable, node, &params));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
				     const cudaGraphNode_t *after, size_t count, void *to,
				     const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
	const CUDA_MEMCPY3D copy = {
		.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
		.srcDevice = (CUdeviceptr)from,
		.dstMemoryType = CU_MEMORYTYPE_UNIFIED,
		.dstDevice = (CUdeviceptr)to,
		.WidthInBytes = bytes,
		.Height = 1,
		.Depth = 1,
	};
	return FORWARD(cuGraphAddMemcpyNode(node, graph, after, count, &copy, NULL));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph,
				   const cudaGraphNode_t *after, size_t count,
				   const struct cudaMemsetParams *fill)
{
	const CUDA_MEMSET_NODE_PARAMS params = {(CUdeviceptr)fill->dst, fill->pitch, fill->value,
						fill->elementSize,      fill->width, fill->height};
	return FORWARD(cuGraphAddMemsetNode(node, graph, after, count, &params, NULL));
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *node, cudaGraph_t graph,
				       const cudaGraphNode_t *after, size_t count,
				       cudaGraph_t child)
{
	return FORWARD(cuGraphAddChildGraphNode(node, graph, after, count, child));
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t graph,
					     unsigned default_value, unsigned flags)
{
	*handle = 1;
	return cudaSuccess;
}

/* Only for conditional nodes. */
cudaError_t cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
			     const cudaGraphEdgeData *edges, size_t count,
			     struct cudaGraphNodeParams *loop)
{
	CUgraphNodeParams params = {.type = (CUgraphNodeType)loop->type};
	const cudaError_t result =
		FORWARD(cuGraphAddNode(node, graph, after, NULL, count, &params));
	loop->conditional.phGraph_out = params.conditional.phGraph_out;
	return result;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
				 unsigned long long flags)
{
	return FORWARD(cuGraphInstantiateWithFlags(executable, graph, flags));
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
				cudaGraphExecUpdateResultInfo *info)
{
	return FORWARD(cuGraphExecUpdate(executable, graph, (CUgraphExecUpdateResultInfo *)info));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
	return FORWARD(cuGraphExecDestroy(executable));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
	return FORWARD(cuGraphLaunch(executable, stream));
}
