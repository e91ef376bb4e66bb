/* The private link between the stand-in driver and the stand-in CUPTI. */
#pragma once

#include <cupti.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum operation_kind {
	OPERATION_KERNEL,
	OPERATION_COPY,
	OPERATION_MEMSET,
	OPERATION_DECOMPRESSION,
	OPERATION_PREFETCH, /* leaves no record */
	OPERATION_GRAPH,    /* a whole launch, under the GRAPH_TRACE kind */
};

/* Work for the GPU. Nothing executes: it only takes up time on its stream. */
struct operation {
	enum operation_kind kind;
	uint64_t duration_ns;
	uint64_t children_ns; /* kernels launched from the device, which hold the stream afterwards
			       */
	uint64_t loop_passes; /* for the kernel that controls a WHILE body */
	bool faults;
	bool needs_partner; /* waits for a kernel on another stream */

	bool starts_early; /* programmatic dependent launch */

	const char *name;
	unsigned grid[3], block[3], cluster[3], shared_bytes;

	uint64_t bytes;
	uint64_t batched_copies;
	CUpti_ActivityMemcpyKind direction;
	CUpti_ActivityMemoryKind source, destination;
	uint32_t destination_device;
};

/* Where and when an operation runs. It is known at submission, so the times lie in the future. */
struct placement {
	uint64_t start_ns, end_ns;
	uint32_t device, context, stream, correlation, graph;
	uint64_t graph_node;
};

struct tool {
	void (*callback)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
	bool (*records)(CUpti_ActivityKind kind);
	void (*record)(const struct operation *operation, const struct placement *placement);
};

void fake_driver_attach(const struct tool *tool);
void fake_driver_await_break_in_launches(void);
void fake_driver_await_gpus(void);
bool fake_driver_serializes_kernels(void);
bool fake_driver_has_faulted(void);
bool fake_driver_is_loading(void);
uint32_t fake_driver_context_id(CUcontext context);
uint32_t fake_driver_device_id(CUcontext context);
uint32_t fake_driver_stream_id(CUcontext context, CUstream stream);
uint32_t fake_driver_graph_id(CUgraph graph);
uint64_t fake_driver_node_id(CUgraphNode node);

static inline uint64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* A number from the environment; README.md lists them. */
static inline uint64_t setting(const char *name, uint64_t fallback)
{
	const char *text = getenv(name);
	return text ? strtoull(text, NULL, 0) : fallback;
}

/* A test has nothing to gain from surviving a lack of memory. */
static inline void *allocate(size_t size)
{
	void *memory = calloc(1, size);
	if (!memory)
		abort();
	return memory;
}
