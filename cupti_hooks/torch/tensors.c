#include "cupti_hooks/torch/tensors.h"

#include <dlfcn.h>

#include "cupti_hooks/capture/switch.h"
#include "cupti_hooks/memory/journal.h"
#include "cupti_hooks/memory/readings.h"
#include "cupti_hooks/output/spool.h"
#include "cupti_hooks/stacks/unwind.h"
#include "cupti_hooks/support/import_slots.h"
#include "cupti_hooks/torch/backward.h"
#include "cupti_hooks/tracing/thread.h"

#define LIBRARY "libc10_cuda.so"
#define REPORT_USE "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define REPORT_REFUSAL "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"

/* c10::Device */
struct torch_device {
	int8_t type;
	int8_t index;
};

enum {
	DEVICE_TYPE_CUDA = 1,
};

static void (*report_use)(void *address, int64_t bytes, size_t allocated, size_t reserved,
			  struct torch_device device);
static void (*report_refusal)(int64_t bytes, size_t allocated, size_t reserved,
			      struct torch_device device);

static bool is_recorded(const struct thread *thread, struct torch_device device)
{
	return thread && device.type == DEVICE_TYPE_CUDA && device.index >= 0 && journal_is_open();
}

static uint16_t flags_now(void)
{
	return SPOOL_SOURCE_TENSOR | (backward_pass() >= 0 ? SPOOL_BLOCK_IN_BACKWARD : 0);
}

static struct spool_block describe(struct thread *thread, uint16_t kind, int64_t bytes,
				   struct torch_device device)
{
	struct spool_block block = {
		.head = {offsetof(struct spool_block, api), kind, flags_now()},
		.bytes = bytes,
		.device = journal_device(device.index),
		.memory = SPOOL_MEMORY_DEVICE,
	};
	if (bytes >= SPOOL_LARGE_TENSOR_BYTES || memory_mode == MEMORY_ALL_TENSORS ||
	    kind == SPOOL_BLOCK_REFUSED)
		block.stack = stacks_capture(&thread->stacks);
	if (block.stack && block.head.flags & SPOOL_BLOCK_IN_BACKWARD)
		block.stack = backward_link(block.stack);
	block.time_ns = thread_clock_ns(&thread->clock);
	return block;
}

/* The allocator holds its lock, so the records are in the order of its own totals. */
static void on_use(void *address, int64_t bytes, size_t allocated, size_t reserved,
		   struct torch_device device)
{
	report_use(address, bytes, allocated, reserved, device);
	VISIT(visit);
	if (!is_recorded(visit.thread, device))
		return;
	if (UNLIKELY(switch_is_asleep()) &&
	    (bytes >= 0 || !journal_is_first_free((uintptr_t)address)))
		return;
	if (bytes < 0) {
		journal_free_block(&(struct spool_block_freed){
			.head = {offsetof(struct spool_block_freed, began_ns), SPOOL_BLOCK_FREED,
				 flags_now()},
			.time_ns = thread_clock_ns(&visit.thread->clock),
			.address = (uintptr_t)address});
		return;
	}
	if (UNLIKELY(LOAD_RELAXED(reading_is_due)))
		readings_take_due();
	struct spool_block block = describe(visit.thread, SPOOL_BLOCK_MADE, bytes, device);
	block.address = (uintptr_t)address;
	journal_add_block(&block);
}

static void on_refusal(int64_t bytes, size_t allocated, size_t reserved, struct torch_device device)
{
	report_refusal(bytes, allocated, reserved, device);
	VISIT(visit);
	if (!is_recorded(visit.thread, device) || switch_is_asleep())
		return;
	readings_take_now();
	struct spool_block block = describe(visit.thread, SPOOL_BLOCK_REFUSED, bytes, device);
	journal_write(&block.head);
}

/* Then each tensor is a block of the driver's, and none is reported. */
static bool is_caching_off(void)
{
	const char *setting = getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
	return setting && strcmp(setting, "0") != 0;
}

static bool has_tried;

static bool find_allocator(struct dl_phdr_info *module)
{
	/* Only their stacks tell the pool's segments from the program's own blocks. */
	return !has_tried && memory_mode != MEMORY_OFF && unwind_is_loaded() && !is_caching_off() &&
	       import_slots_find_module(LIBRARY, module);
}

bool tensors_can_attach(void)
{
	struct dl_phdr_info module;
	return find_allocator(&module);
}

void tensors_attach(void)
{
	struct dl_phdr_info module;
	if (!find_allocator(&module))
		return;
	has_tried = true;
	/* This waits until the loader has filled the slots. The handle keeps it loaded. */
	void *library = dlopen(module.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
	report_use = library ? dlsym(library, REPORT_USE) : NULL;
	report_refusal = library ? dlsym(library, REPORT_REFUSAL) : NULL;
	if (!report_use || !report_refusal || !import_slots_has(&module, REPORT_REFUSAL) ||
	    !import_slots_replace(&module, REPORT_USE, on_use))
		return;
	import_slots_replace(&module, REPORT_REFUSAL, on_refusal);
	journal_set_detail(memory_mode == MEMORY_ALL_TENSORS ? SPOOL_DETAIL_TENSORS
							     : SPOOL_DETAIL_LARGE_TENSORS);
}
