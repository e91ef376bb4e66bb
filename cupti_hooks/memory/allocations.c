/* Records each block that the driver hands out or takes back. */
#include "cupti_hooks/memory/array_bytes.h"
#include "cupti_hooks/memory/graph_blocks.h"
#include "cupti_hooks/memory/journal.h"
#include "cupti_hooks/memory/pools.h"
#include "cupti_hooks/memory/readings.h"
#include "cupti_hooks/output/spool.h"
#include "cupti_hooks/tracing/devices.h"

enum action {
	MAKE_PLAIN = 1,
	MAKE_PITCHED,
	MAKE_ORDERED,
	MAKE_FROM_POOL,
	MAKE_HANDLE,
	MAKE_ARRAY,
	MAKE_ARRAY_3D,
	MAKE_MIPMAPS,
	REGISTER,
	BORROW, /* what another owns: it takes no memory here, but will be freed */
	BORROW_HANDLE,
	BORROW_MIPMAPS,
	LAST_THAT_MAKES = BORROW_MIPMAPS,
	FREE_PLAIN,
	FREE_HANDLE,
	FREE_ARRAY,
	MAP,
	UNMAP,
	RETAIN,
	CREATE_POOL,
	DESTROY_POOL,
	RELEASE_CONTEXT,
};

static const struct {
	const char *pattern;
	uint8_t action;
} actions[] = {
	{"cuMem@(Alloc_v2|AllocManaged|AllocHost_v2|HostAlloc?(_v2))", MAKE_PLAIN},
	{"cuMemAllocPitch_v2", MAKE_PITCHED},
	{"cuMemAllocAsync", MAKE_ORDERED},
	{"cuMemAllocFromPoolAsync", MAKE_FROM_POOL},
	{"cuMemCreate", MAKE_HANDLE},
	{"cuArrayCreate_v2", MAKE_ARRAY},
	{"cuArray3DCreate_v2", MAKE_ARRAY_3D},
	{"cuMipmappedArrayCreate", MAKE_MIPMAPS},
	{"cuMemHostRegister?(_v2)", REGISTER},
	{"cu@(MemPoolImportPointer|ExternalMemoryGetMappedBuffer)", BORROW},
	{"cu@(MemImportFromShareableHandle|MulticastCreate)", BORROW_HANDLE},
	{"cuExternalMemoryGetMappedMipmappedArray", BORROW_MIPMAPS},
	{"cuMem@(Free_v2|FreeAsync|FreeHost|HostUnregister)", FREE_PLAIN},
	{"cuMemRelease", FREE_HANDLE},
	{"cu?(Mipmapped)ArrayDestroy", FREE_ARRAY},
	{"cuMemMap", MAP},
	{"cuMemUnmap", UNMAP},
	{"cuMemRetainAllocationHandle", RETAIN},
	{"cuMemPoolCreate", CREATE_POOL},
	{"cuMemPoolDestroy", DESTROY_POOL},
	{"cuDevicePrimaryCtxRelease" API_ANY_VERSION, RELEASE_CONTEXT},
};

static __thread bool is_releasing_context;

static uint8_t wants(const struct api *api)
{
	for (size_t i = 0; memory_mode != MEMORY_OFF && i < COUNT_OF(actions); i++)
		if (api_matches(api, actions[i].pattern))
			return actions[i].action;
	return 0;
}

static uint64_t word_at(const struct driver_call *call, size_t index)
{
	return (uintptr_t)api_argument(call->params, index);
}

/* What a call that succeeded has stored through one of its arguments. */
static uint64_t stored_at(const struct driver_call *call, size_t index)
{
	return *(const uint64_t *)api_argument(call->params, index);
}

static enum spool_block_source source_of(enum action action)
{
	switch (action) {
	case MAKE_ORDERED:
	case MAKE_FROM_POOL:
		return SPOOL_SOURCE_POOLED;
	case MAKE_HANDLE:
	case BORROW_HANDLE:
	case FREE_HANDLE:
		return SPOOL_SOURCE_HANDLE;
	case MAKE_ARRAY:
	case MAKE_ARRAY_3D:
	case MAKE_MIPMAPS:
	case BORROW_MIPMAPS:
	case FREE_ARRAY:
		return SPOOL_SOURCE_ARRAY;
	default:
		return SPOOL_SOURCE_PLAIN;
	}
}

static uint64_t flat_array_bytes(const CUDA_ARRAY_DESCRIPTOR *flat)
{
	CUDA_ARRAY3D_DESCRIPTOR array = {.Width = flat->Width,
					 .Height = flat->Height,
					 .Format = flat->Format,
					 .NumChannels = flat->NumChannels};
	return array_bytes(&array, 1);
}

static uint64_t bytes_of(const struct driver_call *call)
{
	switch (call->tag) {
	case MAKE_PITCHED:
		return (call->result == CUDA_SUCCESS ? stored_at(call, 1) : word_at(call, 2)) *
		       word_at(call, 3);
	case MAKE_ARRAY:
		return flat_array_bytes(api_argument(call->params, 1));
	case MAKE_ARRAY_3D:
		return array_bytes(api_argument(call->params, 1), 1);
	case MAKE_MIPMAPS: {
		const cuMipmappedArrayCreate_params *params = call->params;
		return array_bytes(params->pMipmappedArrayDesc, params->numMipmapLevels);
	}
	case BORROW:
	case BORROW_HANDLE:
	case BORROW_MIPMAPS:
		return 0;
	default:
		return word_at(call, 1);
	}
}

/* A stream-ordered block comes from its stream's device, whichever is the current one. */
static int device_of(const struct driver_call *call)
{
	uint32_t ordinal = 0;
	CUcontext context;
	CUstream stream = call->tag == MAKE_ORDERED ? api_argument(call->params, 2) : NULL;
	if ((uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD || !driver.StreamGetCtx ||
	    driver.StreamGetCtx(stream, &context) != CUDA_SUCCESS ||
	    cupti.GetDeviceId(context, &ordinal) != CUPTI_SUCCESS)
		cupti.GetDeviceId(call->data->context, &ordinal);
	return (int)ordinal;
}

static CUmemLocation location_of(const struct driver_call *call)
{
	CUmemLocation location = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
	if (call->tag == MAKE_HANDLE)
		return ((const CUmemAllocationProp *)api_argument(call->params, 2))->location;
	if (call->tag == MAKE_FROM_POOL && pools_locate(api_argument(call->params, 2), &location))
		return location;
	location.id = device_of(call);
	return location;
}

static void place(struct spool_block *block, const struct driver_call *call)
{
	enum spool_block_source source = source_of(call->tag);
	CUmemLocation location = location_of(call);

	block->head.flags = source;
	block->memory = SPOOL_MEMORY_DEVICE;
	if (call->api->memory == SPOOL_MEMORY_MANAGED || call->api->memory == SPOOL_MEMORY_PINNED)
		block->memory = call->api->memory;
	else if (location.type != CU_MEM_LOCATION_TYPE_DEVICE)
		block->memory = SPOOL_MEMORY_PINNED;
	else
		block->device = journal_device(location.id);
	if (source == SPOOL_SOURCE_POOLED && block->device)
		pools_note_use(location.id);
	/* These two kinds outlive a context. */
	if (source != SPOOL_SOURCE_POOLED && source != SPOOL_SOURCE_HANDLE)
		block->context = call->data->contextUid;
}

static bool was_captured(const struct thread *thread, const struct driver_call *call)
{
	return api_is_recorded(call->api) && thread->call.record->head.flags & SPOOL_CALL_CAPTURED;
}

static struct spool_block describe(struct thread *thread, const struct driver_call *call)
{
	struct spool_block block = {.head = SPOOL_HEAD(spool_block, SPOOL_BLOCK_MADE),
				    .time_ns = thread_clock_ns(&thread->clock),
				    .bytes = bytes_of(call)};
	devices_describe();
	place(&block, call);
	if (api_is_recorded(call->api)) {
		block.api = thread->call.record->api;
		block.stack = thread->call.record->stack;
	}
	return block;
}

static void record_block(struct thread *thread, const struct driver_call *call)
{
	struct spool_block block = describe(thread, call);
	block.address = call->tag == REGISTER ? word_at(call, 0) : stored_at(call, 0);
	if (!block.address)
		return;
	if (was_captured(thread, call)) {
		graph_blocks_note_node(&block);
		return;
	}
	journal_add_block(&block);
	if (block.device)
		readings_take_after_change();
}

static void record_refusal(struct thread *thread, const struct driver_call *call)
{
	readings_take_now();
	struct spool_block block = describe(thread, call);
	block.head.kind = SPOOL_BLOCK_REFUSED;
	journal_write(&block.head);
}

static void record_free(struct thread *thread, const struct driver_call *call)
{
	struct spool_block_freed freed = {.head = SPOOL_HEAD(spool_block_freed, SPOOL_BLOCK_FREED),
					  .time_ns = thread_clock_ns(&thread->clock),
					  .address = word_at(call, 0),
					  .began_ns = thread->call.record->start_ns};
	freed.head.flags = source_of(call->tag);
	if (was_captured(thread, call)) {
		graph_blocks_note_node(NULL);
	} else if (freed.address) {
		journal_free_block(&freed);
		if (call->api->memory != SPOOL_MEMORY_PINNED)
			readings_take_after_change();
	}
}

static void record_mapping(struct thread *thread, const struct driver_call *call)
{
	struct spool_mapping mapping = {.head = SPOOL_HEAD(spool_mapping, SPOOL_MAPPING),
					.time_ns = thread_clock_ns(&thread->clock)};
	if (call->tag == RETAIN) {
		mapping.head.flags = SPOOL_RETAINED;
		mapping.handle = stored_at(call, 0);
	} else {
		mapping.head.flags = call->tag == MAP ? SPOOL_MAPPED : SPOOL_UNMAPPED;
		mapping.address = word_at(call, 0);
		mapping.bytes = word_at(call, 1);
		mapping.handle = call->tag == MAP ? word_at(call, 3) : 0;
	}
	journal_write(&mapping.head);
}

static void enter(struct thread *thread, const struct driver_call *call)
{
	/* A block that is made outside the capture range may be held inside it. */
	if (call->tag <= LAST_THAT_MAKES && api_is_recorded(call->api))
		thread->call.needs_stack = true;
	else if (call->tag == DESTROY_POOL && call->params)
		pools_remove(api_argument(call->params, 0));
	else if (call->tag == RELEASE_CONTEXT)
		is_releasing_context = true;
}

static void record_outcome(struct thread *thread, const struct driver_call *call)
{
	if (!call->params || !journal_is_open())
		return;
	if (call->result == CUDA_ERROR_OUT_OF_MEMORY && call->tag <= REGISTER)
		record_refusal(thread, call);
	if (call->result != CUDA_SUCCESS)
		return;
	if (call->tag <= LAST_THAT_MAKES)
		record_block(thread, call);
	else if (call->tag <= FREE_ARRAY)
		record_free(thread, call);
	else if (call->tag <= RETAIN)
		record_mapping(thread, call);
	else if (call->tag == CREATE_POOL)
		pools_add((CUmemoryPool)stored_at(call, 0),
			  ((const CUmemPoolProps *)api_argument(call->params, 1))->location);
}

static void leave(struct thread *thread, const struct driver_call *call)
{
	is_releasing_context = false;
	if (!api_is_recorded(call->api))
		record_outcome(thread, call);
}

static void on_context_end(struct thread *thread, CUpti_CallbackId id,
			   const CUpti_ResourceData *data)
{
	(void)id;
	struct spool_context_gone gone = {
		.head = SPOOL_HEAD(spool_context_gone, SPOOL_CONTEXT_GONE),
		.time_ns = thread_clock_ns(&thread->clock)};
	gone.head.flags = is_releasing_context ? SPOOL_CONTEXT_RELEASED : 0;
	if (journal_is_open() && cupti.GetContextId(data->context, &gone.context) == CUPTI_SUCCESS)
		journal_write(&gone.head);
}

static void start(void)
{
	if (memory_mode != MEMORY_OFF)
		journal_set_detail(SPOOL_DETAIL_BLOCKS);
}

const struct feature allocations_feature = {
	.init = journal_read_environment,
	.start = start,
	.flush = journal_flush,
	.wants = wants,
	.enter = enter,
	.record_closing = record_outcome, /* so that a call after the exit handler flushes it */
	.leave = leave,
	.resources = CALLBACK_BIT(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING),
	.on_resource = on_context_end,
};
