// NVTX ranges, and the two ways to leave a warm-up out of a recording.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <thread>

#include "support.cuh"

__global__ void work()
{
}

static void launch(int times)
{
	for (int i = 0; i < times; i++)
		work<<<1, 1>>>();
	check(cudaDeviceSynchronize());
}

static nvtxEventAttributes_t registered(nvtxDomainHandle_t domain, const char *text)
{
	nvtxEventAttributes_t attributes = {};
	attributes.version = NVTX_VERSION;
	attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
	attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
	attributes.message.registered = nvtxDomainRegisterStringA(domain, text);
	return attributes;
}

// Each range has a launch count of its own, so that the report shows any mix-up.
static void every_kind()
{
	nvtxRangePushA("read input"); // before CUDA starts, and with no GPU work
	usleep(20 * 1000);
	nvtxRangePop();
	launch(1);

	for (int i = 0; i < 2; i++) {
		nvtxRangePushA("step");
		launch(1);
		nvtxRangePushA("solve");
		launch(2);
		std::thread(launch, 8).join(); // another thread, so outside these ranges
		nvtxRangePop();
		nvtxRangePop();
	}

	nvtxRangePushW(L"größe");
	launch(5);
	nvtxRangePop();

	const nvtxRangeId_t request = nvtxRangeStartA("request");
	launch(6);
	std::thread(nvtxRangeEnd, request).join();

	const nvtxDomainHandle_t domain = nvtxDomainCreateA("physics");
	const nvtxEventAttributes_t collide = registered(domain, "collide");
	nvtxDomainRangePushEx(domain, &collide);
	launch(7);
	nvtxDomainRangePop(domain);
}

static cudaGraphExec_t capture(cudaStream_t stream)
{
	cudaGraph_t graph;
	cudaGraphExec_t executable;
	check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	work<<<1, 1, 0, stream>>>(); // expect: work (kernels=2)
	check(cudaStreamEndCapture(stream, &graph));
	check(cudaGraphInstantiate(&executable, graph));
	return executable;
}

// The marks are for a recording of the measured part alone. Its graph is captured before that.
static void warm_up()
{
	const cudaStream_t stream = create_stream();
	const cudaGraphExec_t graph = capture(stream);
	check(cudaGraphLaunch(graph, stream));
	launch(10);

	for (int round = 0; round < 2; round++) {
		check(cudaProfilerStart());
		nvtxRangePushA("measured");
		work<<<1, 1>>>(); // expect: work (kernels=2) as measured
		check(cudaGraphLaunch(graph, stream));
		check(cudaDeviceSynchronize());
		nvtxRangePop();
		check(cudaProfilerStop());
		launch(20);
	}
}

int main(int argc, char **argv)
{
	return run_case(argc, argv, {CASE(every_kind), CASE(warm_up)});
}
