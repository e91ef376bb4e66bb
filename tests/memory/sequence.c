/* sequence WORD...: does what each word says, in turn. A word is a name, or NAME=NUMBER. */
#include <cuda.h>
#include <cudaProfiler.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

static void use_device(int ordinal)
{
	CUcontext context;

	cuDevicePrimaryCtxRetain(&context, ordinal);
	cuCtxSetCurrent(context);
}

int main(int argc, char **argv)
{
	CUdeviceptr last = 0;
	void *pinned;
	CUstream stream = NULL;

	cuInit(0);
	use_device(0);
	for (int i = 1; i < argc; i++) {
		const char *name = strsep(&argv[i], "=");
		long number = argv[i] ? strtol(argv[i], NULL, 10) : 0;

		if (strcmp(name, "make") == 0)
			cuMemAlloc(&last, number * MIB); /* a block */
		else if (strcmp(name, "free") == 0)
			cuMemFree(last);
		else if (strcmp(name, "manage") == 0)
			cuMemAllocManaged(&last, number * MIB, CU_MEM_ATTACH_GLOBAL);
		else if (strcmp(name, "stream") == 0)
			cuStreamCreate(&stream, 0);
		else if (strcmp(name, "order") == 0)
			cuMemAllocAsync(&last, number * MIB, stream);
		else if (strcmp(name, "pin") == 0)
			cuMemHostAlloc(&pinned, number * MIB, 0);
		else if (strcmp(name, "device") == 0)
			use_device((int)number);
		else if (strcmp(name, "start") == 0)
			cuProfilerStart();
		else if (strcmp(name, "stop") == 0)
			cuProfilerStop();
		else
			return 2;
	}
	return 0;
}
