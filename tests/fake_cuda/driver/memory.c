/* Device memory is zeroed host memory. Copies and memsets really happen, at the call. */
#include <string.h>
#include <unistd.h>

#include "tests/fake_cuda/driver/driver.h"

#define TRANSFER_SETUP_NS 1000
#define BYTES_PER_NS 25
#define STAGING_BYTES (16 << 20)
#define CONTEXT_BYTES (100 << 20)

struct allocation {
	struct allocation *next;
	char *start;
	size_t bytes;
	CUpti_ActivityMemoryKind kind;
	uint32_t device;
	uint32_t context;
};

static struct allocation *allocations;

static CUresult memory_allocate(void **start, size_t bytes, CUpti_ActivityMemoryKind kind)
{
	LOCKED;
	*start = calloc(1, bytes + 1);
	if (!*start)
		return CUDA_ERROR_OUT_OF_MEMORY;
	struct allocation *added = allocate(sizeof *added);
	*added = (struct allocation){allocations,
				     *start,
				     bytes,
				     kind,
				     fake_driver_device_id(NULL),
				     fake_driver_context_id(NULL)};
	allocations = added;
	return CUDA_SUCCESS;
}

static size_t device_bytes(void)
{
	return (size_t)setting("FAKE_CUDA_DEVICE_MIB", 80 << 10) << 20;
}

/* Each context has the device to itself, and takes a fixed part. */
static size_t free_bytes(void)
{
	LOCKED;
	size_t used = CONTEXT_BYTES;
	for (const struct allocation *each = allocations; each; each = each->next)
		if (each->kind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE &&
		    each->context == fake_driver_context_id(NULL))
			used += each->bytes;
	return device_bytes() - used;
}

CUresult cuMemGetInfo_v2(size_t *free, size_t *total)
{
	*free = free_bytes();
	*total = device_bytes();
	return current_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult device_allocate(CUdeviceptr *start, size_t bytes)
{
	if (bytes > free_bytes())
		return CUDA_ERROR_OUT_OF_MEMORY;
	const unsigned delay_ms = setting("FAKE_CUDA_ALLOC_MS", 0);
	if (delay_ms)
		usleep(delay_ms * 1000);
	return memory_allocate((void **)start, bytes, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE);
}

static CUresult memory_free(void *start)
{
	LOCKED;
	for (struct allocation **link = &allocations; *link; link = &(*link)->next) {
		struct allocation *found = *link;
		if (found->start != start)
			continue;
		*link = found->next;
		free(found->start);
		free(found);
		return CUDA_SUCCESS;
	}
	return CUDA_ERROR_INVALID_VALUE;
}

static CUresult wait_and_free(void *start)
{
	CUcontext context = current_context();
	if (context)
		wait_until(context->free_at_ns);
	return memory_free(start);
}

static struct allocation describe(const char *address)
{
	LOCKED;
	for (const struct allocation *each = allocations; each; each = each->next)
		if (address >= each->start && address <= each->start + each->bytes)
			return *each;
	return (struct allocation){.kind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE};
}

static CUpti_ActivityMemcpyKind direction_of(const struct allocation *from,
					     const struct allocation *to)
{
	const bool to_device = to->kind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
	if (from->kind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE)
		return to_device ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
				 : CUPTI_ACTIVITY_MEMCPY_KIND_HTOH;
	if (!to_device)
		return CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
	return from->device == to->device ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOD
					  : CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
}

struct operation copy_operation(const void *to, const void *from, size_t bytes)
{
	const struct allocation source = describe(from), destination = describe(to);
	return (struct operation){
		.kind = OPERATION_COPY,
		.duration_ns = TRANSFER_SETUP_NS + bytes / BYTES_PER_NS,
		.bytes = bytes,
		.direction = direction_of(&source, &destination),
		.source = source.kind,
		.destination = destination.kind,
		.destination_device = destination.device,
	};
}

struct operation memset_operation(size_t bytes)
{
	return (struct operation){
		.kind = OPERATION_MEMSET,
		.duration_ns = TRANSFER_SETUP_NS + bytes / BYTES_PER_NS,
		.bytes = bytes,
		.destination = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
	};
}

/* As on a real GPU, an asynchronous copy into pageable memory blocks too, as does a large one
 * out of it. */
static CUresult copy_async(uintptr_t to, uintptr_t from, size_t bytes, CUstream stream)
{
	if (bytes == 0)
		return CUDA_SUCCESS;
	memmove((void *)to, (void *)from, bytes);
	const struct operation copy = copy_operation((void *)to, (void *)from, bytes);
	const CUresult result = stream_submit(stream, &copy);
	const bool blocks =
		copy.destination == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
		(copy.source == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE && bytes > STAGING_BYTES);
	return result == CUDA_SUCCESS && blocks ? stream_wait(stream) : result;
}

/* One operation stands for each run of copies in one direction. */
static CUresult copy_batch(const CUdeviceptr *to, const CUdeviceptr *from, const size_t *sizes,
			   size_t count, CUstream stream)
{
	struct operation batch = {0};
	for (size_t i = 0; i < count; i++) {
		memmove((void *)to[i], (void *)from[i], sizes[i]);
		struct operation copy = copy_operation((void *)to[i], (void *)from[i], sizes[i]);
		copy.batched_copies = 1;
		if (copy.direction == batch.direction) {
			copy.batched_copies += batch.batched_copies;
			copy.bytes += batch.bytes;
		} else if (i > 0) {
			stream_submit(stream, &batch);
		}
		batch = copy;
	}
	return count ? stream_submit(stream, &batch) : CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy_and_wait(uintptr_t to, uintptr_t from, size_t bytes)
{
	const CUresult result = copy_async(to, from, bytes, NULL);
	return result == CUDA_SUCCESS ? stream_wait(NULL) : result;
}

static CUresult fill(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)
{
	memset((void *)to, value, bytes);
	const struct operation operation = memset_operation(bytes);
	return stream_submit(stream, &operation);
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
	const CUpti_ActivityMemoryKind kind = describe((char *)address).kind;
	if (attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE ||
	    kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
		return CUDA_ERROR_INVALID_VALUE;
	*(CUmemorytype *)value = kind == CUPTI_ACTIVITY_MEMORY_KIND_DEVICE ? CU_MEMORYTYPE_DEVICE
									   : CU_MEMORYTYPE_HOST;
	return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *start, size_t bytes)
{
	TRACED(cuMemAlloc_v2, device_allocate(start, bytes), start, bytes);
}

CUresult cuMemAllocAsync(CUdeviceptr *start, size_t bytes, CUstream stream)
{
	TRACED(cuMemAllocAsync, device_allocate(start, bytes), start, bytes, stream);
}

CUresult cuMemAllocManaged(CUdeviceptr *start, size_t bytes, unsigned flags)
{
	TRACED(cuMemAllocManaged,
	       memory_allocate((void **)start, bytes, CUPTI_ACTIVITY_MEMORY_KIND_MANAGED), start,
	       bytes, flags);
}

CUresult cuMemHostAlloc(void **start, size_t bytes, unsigned flags)
{
	TRACED(cuMemHostAlloc, memory_allocate(start, bytes, CUPTI_ACTIVITY_MEMORY_KIND_PINNED),
	       start, bytes, flags);
}

CUresult cuMemFree_v2(CUdeviceptr start)
{
	TRACED(cuMemFree_v2, wait_and_free((void *)start), start);
}

CUresult cuMemFreeAsync(CUdeviceptr start, CUstream stream)
{
	TRACED(cuMemFreeAsync, memory_free((void *)start), start, stream);
}

CUresult cuMemFreeHost(void *start)
{
	TRACED(cuMemFreeHost, wait_and_free(start), start);
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
	TRACED(cuMemcpy, copy_and_wait(to, from, bytes), to, from, bytes);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes)
{
	TRACED(cuMemcpyHtoD_v2, copy_and_wait(to, (uintptr_t)from, bytes), to, from, bytes);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
	TRACED(cuMemcpyDtoH_v2, copy_and_wait((uintptr_t)to, from, bytes), to, from, bytes);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes)
{
	TRACED(cuMemcpyDtoD_v2, copy_async(to, from, bytes, NULL), to, from, bytes);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
	TRACED(cuMemcpyAsync, copy_async(to, from, bytes, stream), to, from, bytes, stream);
}

CUresult cuMemcpyBatchAsync_v2(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
			       CUmemcpyAttributes *how, size_t *how_from, size_t how_count,
			       CUstream stream)
{
	TRACED(cuMemcpyBatchAsync_v2, copy_batch(to, from, sizes, count, stream), to, from, sizes,
	       count, how, how_from, how_count, stream);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
	TRACED(cuMemcpyHtoDAsync_v2, copy_async(to, (uintptr_t)from, bytes, stream), to, from,
	       bytes, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
	TRACED(cuMemcpyDtoHAsync_v2, copy_async((uintptr_t)to, from, bytes, stream), to, from,
	       bytes, stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
	TRACED(cuMemcpyDtoDAsync_v2, copy_async(to, from, bytes, stream), to, from, bytes, stream);
}

static CUresult occupy_engine(enum operation_kind kind, size_t bytes, CUstream stream)
{
	struct operation operation = memset_operation(bytes);
	operation.kind = kind;
	return stream_submit(stream, &operation);
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr start, size_t bytes, CUmemLocation to, unsigned flags,
			       CUstream stream)
{
	TRACED(cuMemPrefetchAsync_v2, occupy_engine(OPERATION_PREFETCH, bytes, stream), start,
	       bytes, to, flags, stream);
}

CUresult cuMemBatchDecompressAsync(CUmemDecompressParams *parts, size_t count, unsigned flags,
				   size_t *failed, CUstream stream)
{
	size_t bytes = 0;
	for (size_t i = 0; i < count; i++)
		bytes += parts[i].srcNumBytes;
	TRACED(cuMemBatchDecompressAsync, occupy_engine(OPERATION_DECOMPRESSION, bytes, stream),
	       parts, count, flags, failed, stream);
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t bytes)
{
	TRACED(cuMemsetD8_v2, fill(to, value, bytes, NULL), to, value, bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)
{
	TRACED(cuMemsetD8Async, fill(to, value, bytes, stream), to, value, bytes, stream);
}
