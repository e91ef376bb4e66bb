/* The spool: what the hook writes, one append-only file per process image, named
 * HOST.PID.N.spool. This header is the whole contract between the hook and its readers.
 *
 * Layout. A `struct spool_header`, then records to the end of the file; all little-endian. A record
 * starts with a `struct spool_record`, whose size is a multiple of 8. A reader
 *   - skips a record of a kind that it does not know, and bytes beyond the struct that it knows;
 *   - reads a record that is shorter than its struct as if zeros followed (the hook leaves
 *     trailing zero fields out of the frequent ones);
 *   - stops at a record that the file ends inside: a spool may be cut at any byte.
 * A flexible array starts at sizeof its struct. The version changes only when these rules would
 * mislead an old reader.
 *
 * Definitions come before their first use. Each kind counts its own ids 1, 2, 3... in file order,
 * and 0 means "none". An id that is defined again replaces its earlier definition: the hook has
 * learnt more (threads, streams, devices and kernels only). Two ids may have equal contents,
 * because the hook forgets its tables when they reach their caps.
 *
 * Order. One thread's calls and ranges are in the order in which they ended; different threads'
 * come in batches. GPU operations are in no order. An operation follows its call unless that call
 * had not yet returned (see spool_checkpoint), but may follow it by any distance, or never come.
 *
 * Times are nanoseconds from the Unix epoch: the hook moves CUPTI's onto the host's clock.
 *
 * After a process dies, its last records are still in its rings:
 * attrib/import/spool/ring_salvage.h. */
#pragma once

#include <stdint.h>

#include "cupti_hooks/format/device_limits.h"

#define SPOOL_SUFFIX ".spool"
#define SPOOL_MAGIC "attribSP" /* without its NUL */

enum {
	SPOOL_VERSION = 1,
	SPOOL_ALIGNMENT = 8,
	SPOOL_MAX_RECORD_BYTES = 1 << 28,
	SPOOL_MAX_STRING_BYTES = 1 << 20, /* longer strings are cut */
	SPOOL_MAX_FRAMES = 4096,          /* the innermost are kept */
	SPOOL_MAX_BUILD_ID_BYTES = 32,
};

struct spool_header {
	char magic[8];
	uint32_t version;
	uint32_t pid;
	int64_t start_ns; /* when the hook was loaded */
	uint64_t token;   /* random; ties the spool to its rings */
	char rings[224];  /* the path of the ring file, NUL-terminated; empty if there is none */
};

/* Spools keep these numbers, so a new kind goes at the end of its group. Each has a row in
 * attrib/import/record_kinds.c. */
enum spool_kind {
	SPOOL_PROCESS = 1,
	SPOOL_CUDA,
	SPOOL_NOTE,
	SPOOL_DROPPED,
	SPOOL_CHECKPOINT,
	SPOOL_FAULT,
	SPOOL_END,
	SPOOL_RECORDING,
	SPOOL_FIRST_UNLOAD = 9,

	SPOOL_STRING = 16,
	SPOOL_API,
	SPOOL_MODULE,
	SPOOL_STACK,
	SPOOL_KERNEL,
	SPOOL_SHAPE,
	SPOOL_THREAD,
	SPOOL_DEVICE,
	SPOOL_STREAM,
	SPOOL_RANGE,
	SPOOL_PYTHON_CODE,
	SPOOL_CUBIN,
	SPOOL_LINKED_STACK = 30,
	SPOOL_XLA_OPERATION = 34,
	SPOOL_PRODUCT = 44,

	SPOOL_CALL = 48,
	SPOOL_KERNEL_RUN,
	SPOOL_COPY,
	SPOOL_MEMSET,
	SPOOL_RANGE_BEGIN,
	SPOOL_RANGE_END,
	SPOOL_SAMPLE,
	SPOOL_CHILDREN_DONE,
	SPOOL_STILL_POLLING = 56,
	SPOOL_HOST_NODE = 57,
	SPOOL_COLLECTIVE = 60,
	SPOOL_LOCAL_MEMORY = 72,

	SPOOL_NODE_CREATED = 80,
	SPOOL_NODE_CLONED,
	SPOOL_NODE_UPDATED,
	SPOOL_GRAPH_INSTANTIATED,
	SPOOL_GRAPH_UPDATED,
	SPOOL_GRAPH_DESTROYED,
	SPOOL_EDGE = 86,

	SPOOL_MEMORY_DETAIL = 112,
	SPOOL_BLOCK_MADE,
	SPOOL_BLOCK_FREED,
	SPOOL_BLOCK_REFUSED,
	SPOOL_MAPPING,
	SPOOL_CONTEXT_GONE,
	SPOOL_MEMORY_READING,
};

struct spool_record {
	uint32_t size;  /* in bytes, this head included */
	uint16_t kind;  /* enum spool_kind */
	uint16_t flags; /* by kind */
};

/* ---- The process ---- */

/* Once, ahead of all but strings. */
struct spool_process {
	struct spool_record head;
	uint32_t host;      /* string */
	uint32_t program;   /* string: the executable's path */
	uint32_t arguments; /* string: argv, each followed by a NUL */
	uint32_t directory; /* string */
	uint32_t parent_pid;
	int32_t rank; /* as rank.h finds it; -1 outside a job */
};

/* CUDA was initialised and CUPTI accepted the hook. A process that only used NVTX has none. */
struct spool_cuda {
	struct spool_record head;
	uint32_t driver_version; /* 13000 for 13.0; 0 if unknown */
	uint32_t cupti_version;  /* cuptiGetVersion */
	uint32_t cupti_path;     /* string */
	uint32_t unused;
};

enum spool_note_cause {
	SPOOL_NOTE_OTHER,
	SPOOL_NOTE_NO_CUPTI,
	SPOOL_NOTE_CUPTI_ERROR,
	SPOOL_NOTE_OTHER_CLIENT, /* another tool holds CUPTI, or took its buffers halfway */
	SPOOL_NOTE_NO_UNWINDER,  /* calls have no stacks */
	SPOOL_NOTE_WRITE_FAILED, /* recording stopped here */
	SPOOL_NOTE_NO_MEMORY,
	SPOOL_NOTE_NO_RINGS, /* a kill would lose the last few milliseconds of calls */
	SPOOL_NOTE_PYTHON,
	SPOOL_NOTE_SAMPLING,
	SPOOL_NOTE_WHOLE_GRAPH, /* one kernel run, with a graph but no node, stands for a graph */
	SPOOL_NOTE_DEVICE_GRAPH,
	SPOOL_NOTE_CUPTI_STOPPED = 20, /* recording stopped here */
	SPOOL_NOTE_CUPTI_TROUBLE = 21,
	SPOOL_NOTE_OLD_CUPTI = 22,
	SPOOL_NOTE_DEEP_RANGES = 28,
	SPOOL_NOTE_STARTED_RANGES = 29,
	SPOOL_NOTE_PAYLOAD_SCHEMAS = 30,
	SPOOL_NOTE_SLOW_FORK = 36, /* calls made during it have no stacks */
	SPOOL_NOTE_HELD_STREAM = 37,
	SPOOL_NOTE_HELD_RECORDS = 38, /* CUPTI's undelivered records take much memory */
	SPOOL_NOTE_LONG_KERNEL = 39,  /* --lines could not keep it apart from other work */
	SPOOL_NOTE_TORCH_LAYOUT = 41,
};

/* Something went wrong. The text is a sentence for the report: cause, what is missing, cure. */
struct spool_note {
	struct spool_record head;
	int64_t time_ns;
	uint32_t cause; /* enum spool_note_cause */
	uint32_t text;  /* string */
};

/* Records known to be lost since the last record of this kind. */
struct spool_dropped {
	struct spool_record head;
	uint64_t count;
};

/* About every 100 ms while there is work. Every call or range that began before `settled_ns` is
 * earlier in the file (ranges: their beginning), so an operation that started before then and has
 * not met its call never will. */
struct spool_checkpoint {
	struct spool_record head;
	int64_t time_ns;
	int64_t settled_ns;
};

/* The first call that returned an error by which the device reports a faulting kernel. Operations
 * that CUPTI had not delivered by then come untimed, or not at all. */
struct spool_fault {
	struct spool_record head;
	int64_t time_ns;
	uint32_t result; /* CUresult */
	uint32_t name;   /* string: "CUDA_ERROR_ILLEGAL_ADDRESS" */
};

/* The exit handler ran. Records may still follow, from destructors that run after it. A spool
 * without one ended abruptly. */
struct spool_end {
	struct spool_record head;
	int64_t time_ns;
};

enum {
	/* CUPTI was finalized meanwhile. Its correlation ids may start again, and no earlier call
	 * gets an operation any more. */
	SPOOL_RECORDING_NEW_IDS = 1 << 0,
	/* No change: recording is off, and until it is on again the hook may miss driver calls. */
	SPOOL_RECORDING_BLIND = 1 << 1,
};

/* Only with a capture range or a pause: recording starts off, and each change is one of these.
 * While it is off the hook writes no calls, operations or pushed ranges, but does write graph
 * records. */
struct spool_recording {
	struct spool_record head; /* flags: SPOOL_RECORDING_* */
	int64_t time_ns;
	uint32_t on;
	uint32_t unused;
};

/* A module or context went for the first time. From then on, a spool_kernel_run may name a kernel
 * that is gone. The kernel of its call or node is right. */
struct spool_first_unload {
	struct spool_record head;
	int64_t time_ns;
};

/* ---- Definitions ---- */

struct spool_string {
	struct spool_record head;
	uint32_t id;
	uint32_t length;
	char bytes[]; /* any bytes, with no terminator */
};

enum spool_api_class {
	SPOOL_API_OTHER,
	SPOOL_API_LAUNCH,
	SPOOL_API_COPY,
	SPOOL_API_MEMSET,
	SPOOL_API_SYNC,
	SPOOL_API_ALLOC,
	SPOOL_API_FREE,
	SPOOL_API_GRAPH_LAUNCH,
	SPOOL_API_GRAPH_BUILD, /* begin or end a capture, add a node, clone, instantiate, update */
	SPOOL_API_POLL,        /* asks whether a stream or event is done; see spool_call */
	SPOOL_API_RECORD,      /* marks a point in a stream, with an event or a value */
	SPOOL_API_HOLD,        /* makes a stream wait for such a mark */
	SPOOL_API_HOST_FUNCTION,
	SPOOL_API_MAP,   /* a step of allocating that makes no block: mapping, granting access */
	SPOOL_API_UNMAP, /* likewise, of freeing */
	SPOOL_API_CLASS_COUNT,
};

enum {
	/* Waits for the GPU: a synchronization, or a copy that is not "Async". (An "Async" copy to
	 * pageable memory waits too; its spool_copy tells.) */
	SPOOL_API_BLOCKING = 1 << 0,
	SPOOL_API_ON_VALUE = 1 << 1,     /* its mark is a value or a semaphore, not an event */
	SPOOL_API_WHOLE_DEVICE = 1 << 2, /* it names a context, and so all of its streams */
};

struct spool_api {
	struct spool_record head; /* flags: SPOOL_API_BLOCKING and the others beside it */
	uint32_t id;
	uint32_t name;      /* string: the driver function, "cuMemcpyDtoHAsync_v2_ptsz" */
	uint32_t api_class; /* enum spool_api_class */
	uint32_t memory;    /* enum spool_memory: what an allocation or free handles */
};

enum {
	SPOOL_MODULE_MAIN = 1 << 0, /* the executable */
};

/* One load of an ELF file. Only modules that some stack passes through are defined. */
struct spool_module {
	struct spool_record head; /* flags: SPOOL_MODULE_MAIN */
	uint32_t id;
	uint32_t path;       /* string; absolute where the file had a path */
	uint64_t bias;       /* for information: frames are already relative */
	uint32_t generation; /* how many libraries had been unloaded when it was first seen */
	uint32_t build_id_length;
	uint8_t build_id[SPOOL_MAX_BUILD_ID_BYTES];
	int64_t file_bytes; /* these two notice a changed file that has no build id; 0 if unknown */
	int64_t file_modified_ns;
};

enum spool_frame_kind {
	SPOOL_FRAME_RETURN,      /* a return address: look up address - 1 */
	SPOOL_FRAME_INTERRUPTED, /* the exact instruction that a signal interrupted */
	SPOOL_FRAME_PYTHON,      /* `module` is a spool_python_code, and `address` the line */
	/* A stack's only frame. It stands for the earlier stack `address`, whose call was made
	 * for the spool_xla_operation `module`. */
	SPOOL_FRAME_XLA = 8,
};

struct spool_frame {
	uint64_t address; /* less the module's load bias; absolute if there is no module */
	uint32_t module;
	uint32_t kind; /* enum spool_frame_kind */
};

enum {
	SPOOL_STACK_CUT = 1 << 0, /* the walk reached no root */
	SPOOL_STACK_TOO_DEEP = 1 << 1,
};

/* Innermost first. The hook's and CUPTI's frames are left out; the driver's are there. */
struct spool_stack {
	struct spool_record head; /* flags: SPOOL_STACK_* */
	uint32_t id;
	uint32_t depth;
	struct spool_frame frames[];
};

enum {
	SPOOL_KERNEL_LAUNCHES_CHILDREN = 1 << 0,
};

struct spool_kernel {
	struct spool_record head; /* flags: SPOOL_KERNEL_LAUNCHES_CHILDREN */
	uint32_t id;
	uint32_t symbol;   /* string: mangled */
	uint32_t children; /* string: the symbols of the kernels it can launch, one a line */
	uint32_t unused;
};

struct spool_shape {
	struct spool_record head;
	uint32_t id;
	uint32_t grid[3];
	uint32_t block[3];
	uint32_t cluster[3]; /* zeros without clusters */
	uint32_t registers;
	uint32_t static_shared_bytes;
	uint32_t dynamic_shared_bytes;
	uint32_t active_clusters; /* that fit on the device at once; 0 without clusters */
	int32_t carveout;         /* the percentage of shared memory that it asked for, plus 1 */
	uint32_t cache_config;    /* CUfunc_cache, as asked for */
};

enum {
	/* Stands for the kernels after the call's first, which add time but no operations. */
	SPOOL_PRODUCT_CONTINUED = 1 << 0,
	SPOOL_PRODUCT_AS_TF32 = 1 << 1, /* it may round 32-bit inputs so */
	SPOOL_PRODUCT_AS_16_BITS = 1 << 2,
};

/* The sizes that a call of cuBLAS or cuBLASLt was given. */
struct spool_product {
	struct spool_record head; /* flags: SPOOL_PRODUCT_* */
	uint32_t id;
	uint32_t input_type; /* cudaDataType, like the next */
	uint32_t output_type;
	uint32_t unused;
	int64_t m, n, k;
	int64_t batch;
	int64_t leading[3]; /* dimensions of the two inputs and the result; zeros for a vector */
};

struct spool_thread {
	struct spool_record head;
	uint32_t id;
	uint32_t tid;
	uint32_t name; /* string */
	uint32_t unused;
};

struct spool_device {
	struct spool_record head;
	uint32_t id;
	uint32_t ordinal;
	uint32_t name; /* string; 0 if unknown */
	uint32_t unused;
	uint8_t uuid[16]; /* zeros if unknown */
	struct device_limits limits;
};

enum spool_stream_kind {
	SPOOL_STREAM_CREATED,
	SPOOL_STREAM_DEFAULT,
	SPOOL_STREAM_PER_THREAD,
	SPOOL_STREAM_NON_BLOCKING, /* created, and not ordered with the default stream */
};

struct spool_stream {
	struct spool_record head;
	uint32_t id;
	uint32_t device;
	uint32_t context;     /* CUPTI's number */
	uint32_t number;      /* CUPTI's, as nsys shows it */
	uint32_t stream_kind; /* enum spool_stream_kind */
	uint32_t unused;
};

enum {
	/* A start/end range. It belongs to the process, so no call names it and it is no parent:
	 * its times tell which work it holds. Release 1 wrote such ranges as pushed ones. */
	SPOOL_RANGE_STARTED = 1 << 0,
	/* Its name, numbers aside, has been pushed again inside it: recursion, or a leak. */
	SPOOL_RANGE_REPEATED = 1 << 1,
};

/* An NVTX name within the ranges that were pushed around it on its thread, in any domain. */
struct spool_range {
	struct spool_record head; /* flags: SPOOL_RANGE_STARTED, SPOOL_RANGE_REPEATED */
	uint32_t id;
	uint32_t parent; /* range; always a lower id */
	uint32_t domain; /* string; 0 for the default domain */
	uint32_t name;   /* string, UTF-8 if it was wide; 0 if the range has no message */
};

enum {
	/* No code, but the object whose method is the next frame in. `file` is its class. */
	SPOOL_CODE_RECEIVER = 1 << 0,
	SPOOL_CODE_NN_MODULE = 1 << 1, /* such an object, whose `name` is its path in the model */
};

struct spool_python_code {
	struct spool_record head; /* flags: SPOOL_CODE_* */
	uint32_t id;
	uint32_t file; /* string */
	uint32_t name; /* string: qualified where Python knows it */
	uint32_t first_line;
	uint32_t source; /* string: the text of a file that is on no disk, such as a cell */
	uint32_t unused;
};

/* A stack of the backward pass, with the one that made the running autograd node. It takes its id
 * from the same series as a spool_stack, and stands wherever one can. */
struct spool_linked_stack {
	struct spool_record head;
	uint32_t id;
	uint32_t own;     /* stack */
	uint32_t forward; /* stack */
	uint32_t unused;
};

/* One operation of a program that XLA compiled, in the words of its NVTX ranges. All are strings.
 */
struct spool_xla_operation {
	struct spool_record head;
	uint32_t id;
	uint32_t program;        /* "XlaModule:#hlo_module=jit_step,program_id=7#" */
	uint32_t common_sources; /* the outer frames that all of the program's operations share */
	uint32_t title;          /* "Thunk:#name=dot_general,hlo_op=gemm_fusion.2#" */
	uint32_t sources;        /* a tree of the frames inside those */
	uint32_t unused;
};

/* Device code, for PC samples. */
struct spool_cubin {
	struct spool_record head;
	uint32_t id;
	uint32_t length;
	uint8_t bytes[];
};

/* ---- Events ---- */

enum {
	SPOOL_CALL_FAILED = 1 << 0,     /* it returned `result`; expect no operation */
	SPOOL_CALL_UNFINISHED = 1 << 1, /* the process ended inside it; end_ns is 0 */
	SPOOL_CALL_CAPTURED = 1 << 2,   /* it added a graph node and ran nothing */
	SPOOL_CALL_NO_WORK = 1 << 3,    /* a copy or memset of no bytes; expect no operation */
	SPOOL_CALL_HAS_STREAM = 1 << 4, /* `stream` stands in place of `kernel` */
	SPOOL_CALL_HAS_LINK = 1 << 5,   /* `link` stands in place of `bytes` */
	SPOOL_CALL_NO_WAIT = 1 << 6,    /* polls that the thread left for other work */
};

/* A traced driver call. Operations name it by `correlation`, which wraps at 32 bits. A launch makes
 * one operation, a copy or memset one or a few, a graph launch any number. If a launch, copy or
 * memset that none of the flags excuses meets no operation, it is an untimed one.
 *
 * Polls have one record for a whole wait, from the first "not ready" to the answer. One with
 * SPOOL_CALL_NO_WAIT lasts only as long as its polls took. A long wait also leaves this struct as a
 * SPOOL_STILL_POLLING now and then, which the thread's next call makes void. */
struct spool_call {
	struct spool_record head; /* flags: SPOOL_CALL_* */
	int64_t start_ns;
	int64_t end_ns;
	uint32_t correlation;
	uint32_t api;
	uint32_t thread;
	uint32_t stack;
	union {
		uint32_t kernel; /* of a launch, so that an untimed one has a name */
		uint32_t stream; /* that it names; for a whole context, its default stream */
	};
	uint32_t range; /* the innermost pushed one */
	/* Usually left out: */
	union {
		uint64_t bytes; /* allocated, or asked to be copied or set; 0 if unknown */
		uint64_t link;  /* the handle of an event, or the address of a value */
	};
	union {
		uint32_t graph;   /* of a graph launch: the executable, as operations name it */
		uint32_t product; /* of a kernel's launch: the one that it is a part of */
	};
	uint32_t result; /* CUresult */
};

/* What all GPU operations share. Both times are 0 if it has no valid time; else end >= start. */
struct spool_operation {
	int64_t start_ns;
	int64_t end_ns;
	uint32_t correlation; /* 0 in the body of a conditional graph node */
	uint32_t stream;
};

/* Where in a graph an operation comes from; zeros outside graphs. */
struct spool_graph_place {
	uint64_t node;  /* the executable graph's node, which no record may have announced */
	uint32_t graph; /* the executable graph */
	uint32_t unused;
};

enum {
	/* The time covers the kernels that it launched. Without this flag, a run of a kernel with
	 * SPOOL_KERNEL_LAUNCHES_CHILDREN lacks its children's time. */
	SPOOL_RUN_CHILDREN_INCLUDED = 1 << 0,
};

struct spool_kernel_run {
	struct spool_record head; /* flags: SPOOL_RUN_CHILDREN_INCLUDED */
	struct spool_operation operation;
	uint32_t kernel;
	uint32_t shape;
	struct spool_graph_place place; /* usually left out */
};

enum spool_memory {
	SPOOL_MEMORY_UNKNOWN,
	SPOOL_MEMORY_PAGEABLE,
	SPOOL_MEMORY_PINNED,
	SPOOL_MEMORY_DEVICE,
	SPOOL_MEMORY_ARRAY,
	SPOOL_MEMORY_MANAGED,
};

enum spool_direction {
	SPOOL_DIRECTION_UNKNOWN,
	SPOOL_HOST_TO_DEVICE,
	SPOOL_DEVICE_TO_HOST,
	SPOOL_DEVICE_TO_DEVICE,
	SPOOL_HOST_TO_HOST,
	SPOOL_PEER_TO_PEER,
};

/* SPOOL_COPY and SPOOL_MEMSET. A memset has only a destination. */
struct spool_copy {
	struct spool_record head;
	struct spool_operation operation;
	uint64_t bytes;
	uint8_t direction;   /* enum spool_direction */
	uint8_t source;      /* enum spool_memory */
	uint8_t destination; /* enum spool_memory */
	uint8_t unused;
	uint32_t extra_copies;          /* a batch is one record: its copies less one */
	struct spool_graph_place place; /* usually left out */
};

enum {
	SPOOL_RANGE_EVENT_ABANDONED = 1 << 0,  /* never popped: its thread ended */
	SPOOL_RANGE_EVENT_UNCAPTURED = 1 << 1, /* a start/end range, begun with recording off */
};

/* SPOOL_RANGE_BEGIN and SPOOL_RANGE_END. Both ends carry everything, so only a reader that wants
 * the ranges left open at the end need match them, by `instance`. When one thread ends another's
 * range, the end may come first in the file. */
struct spool_range_event {
	struct spool_record head; /* flags: SPOOL_RANGE_EVENT_* */
	int64_t start_ns;
	uint64_t instance; /* unique in the process */
	uint32_t range;
	uint32_t thread; /* that began it */
	int64_t end_ns;  /* left out of a beginning */
};

/* A collective, send or receive, as NCCL describes it in the payload of its NVTX range. */
struct spool_collective {
	struct spool_record head;
	int64_t time_ns;
	uint64_t bytes;
	uint32_t range; /* the collective's own, which has its name */
	uint32_t thread;
	uint32_t stack;
	uint32_t unused;
};

/* A kernel has a stack frame or spills registers. It comes after the kernel's first launch. */
struct spool_local_memory {
	struct spool_record head;
	uint32_t kernel;
	uint32_t bytes; /* for each thread */
};

enum {
	SPOOL_SAMPLE_DROPPED = 1 << 0, /* `count` samples were lost; it has no other field */
};

/* PC samples on one instruction for one reason. One with a count of 0 says that sampling is on. */
struct spool_sample {
	struct spool_record head; /* flags: SPOOL_SAMPLE_DROPPED */
	uint64_t offset;          /* within the function */
	uint64_t count;
	uint32_t cubin;       /* 0 if it has no lines */
	uint32_t function;    /* string: mangled */
	uint32_t reason;      /* string */
	uint32_t correlation; /* of the launch */
	uint32_t stack;       /* these two are the launch's; 0 in a graph */
	uint32_t kernel;
	uint32_t weight; /* how many launches this one stands for */
	uint32_t unused;
};

/* With sampling on, a kernel's run does not cover the kernels that it launched. This is when the
 * host saw them all done. It may come before or after that run. */
struct spool_children_done {
	struct spool_record head;
	int64_t time_ns;
	uint32_t correlation;
	uint32_t unused;
};

/* ---- Graphs ----
 *
 * Graph and node numbers are CUPTI's, and never reused. These records are in the order of their
 * events across all threads, and ahead of any call or operation that came after them. They may also
 * be ahead of operations that came before them: to know what a node meant for an operation, compare
 * `time_ns` with the start of the graph's launch.
 *
 * A node's origin is found by following clones back to the node that the user's call created.
 * Kernels of child graphs and conditional bodies carry node numbers that no record announces.
 * The driver clones each such graph into a temporary one during the instantiation, and then gives
 * its nodes the executable's next free numbers, in order. */

enum spool_node_type {
	SPOOL_NODE_OTHER,
	SPOOL_NODE_KERNEL,
	SPOOL_NODE_COPY,
	SPOOL_NODE_MEMSET,
	SPOOL_NODE_CHILD_GRAPH,
	SPOOL_NODE_CONDITIONAL,
};

enum {
	/* Made by the driver while it cloned, embedded or instantiated a graph: `stack` is that
	 * call's, the type is SPOOL_NODE_OTHER, and a SPOOL_NODE_CLONED usually follows. */
	SPOOL_NODE_IMPLICIT = 1 << 0,
};

/* SPOOL_NODE_CREATED: a call captured or added the node.
 * SPOOL_NODE_UPDATED: a call gave it new parameters (cuGraphKernelNodeSetParams and the like). With
 * cuGraphExec*SetParams, `graph` is the executable graph and `node` is the source graph's node: the
 * change is to that executable's clone of it alone. */
struct spool_node {
	struct spool_record head; /* flags: SPOOL_NODE_IMPLICIT */
	int64_t time_ns;
	uint64_t node;
	uint32_t graph;
	uint32_t node_type;   /* enum spool_node_type */
	uint32_t correlation; /* of the call that this happened in; 0 if that is not traced */
	uint32_t api;
	uint32_t stack;
	uint32_t range;
	uint32_t kernel; /* of a kernel node; 0 if unknown */
	uint32_t thread;
	uint32_t product; /* of a captured kernel */
	uint32_t unused;
};

/* The new executable `graph` has a host function, and `follower` is an operation that waits for it,
 * or 0 if nothing does. Both nodes are the source graph's. */
struct spool_host_node {
	struct spool_record head;
	uint64_t node;
	uint64_t follower;
	uint32_t graph;
	uint32_t unused;
};

struct spool_node_cloned {
	struct spool_record head;
	int64_t time_ns;
	uint64_t node;
	uint64_t original;
	uint32_t graph;
	uint32_t original_graph;
	uint32_t correlation; /* of the call that this happened in */
	uint32_t unused;
};

/* In a graph that is being instantiated, `node` depends on `dependency`. Both are clones, and come
 * earlier in the file. Edges between other nodes are the driver's own. */
struct spool_edge {
	struct spool_record head;
	uint64_t node;
	uint64_t dependency;
};

/* SPOOL_GRAPH_INSTANTIATED: `graph` is a new executable made from `source`, and the clones with the
 * same `correlation`, all earlier in the file, were made for it.
 * SPOOL_GRAPH_UPDATED: cuGraphExecUpdate gave the executable `graph` the parameters of `source`.
 * Its nodes keep their numbers, and pair with the source's in the order of their creation.
 * SPOOL_GRAPH_DESTROYED: `graph` is gone, though its operations may still come. */
struct spool_graph {
	struct spool_record head;
	int64_t time_ns;
	uint32_t graph;
	uint32_t source;
	uint32_t correlation;
	uint32_t stack;
};

/* ---- Memory ----
 *
 * These records are in the order of their events across all threads, though their times may step
 * back a little. A block's address, or handle, is its own among the live blocks of its source. */

enum spool_detail {
	SPOOL_DETAIL_NONE,
	SPOOL_DETAIL_BLOCKS,        /* those that the driver hands out */
	SPOOL_DETAIL_LARGE_TENSORS, /* PyTorch's too, with stacks from SPOOL_LARGE_TENSOR_BYTES */
	SPOOL_DETAIL_TENSORS,       /* with stacks for all */
};

enum {
	SPOOL_LARGE_TENSOR_BYTES = 1 << 20,
};

/* What is recorded; the highest so far counts. A spool without one has no memory records. */
struct spool_memory_detail {
	struct spool_record head;
	uint32_t detail; /* enum spool_detail */
	uint32_t unused;
};

enum spool_block_source {
	SPOOL_SOURCE_PLAIN,
	SPOOL_SOURCE_POOLED, /* stream-ordered, or a graph's; it shares the plain addresses */
	SPOOL_SOURCE_HANDLE, /* cuMemCreate's: it lasts until it is released and no longer mapped */
	SPOOL_SOURCE_ARRAY,
	SPOOL_SOURCE_TENSOR, /* a part of one of PyTorch's segments */
	SPOOL_SOURCE_COUNT,
};

enum {
	SPOOL_BLOCK_SOURCE_BITS = 0xf,    /* hold an enum spool_block_source */
	SPOOL_BLOCK_IN_BACKWARD = 1 << 4, /* the thread was in one of PyTorch's backward passes */
	SPOOL_BLOCK_REPLACES = 1 << 5, /* a graph that frees on launch: its address may be live */
};

/* SPOOL_BLOCK_MADE, and SPOOL_BLOCK_REFUSED for a request that failed for lack of memory. */
struct spool_block {
	struct spool_record head; /* flags: SPOOL_BLOCK_* */
	int64_t time_ns;
	uint64_t address;
	uint64_t bytes; /* 0 for what another process owns */
	uint32_t stack;
	uint16_t device; /* 0 for host memory */
	uint8_t memory;  /* SPOOL_MEMORY_DEVICE, _PINNED or _MANAGED */
	uint8_t unused;
	/* Left out of a tensor's: */
	uint32_t api;
	uint32_t context; /* whose end frees it; 0 if none does */
};

struct spool_block_freed {
	struct spool_record head; /* flags: SPOOL_BLOCK_* */
	int64_t time_ns;
	uint64_t address;
	/* When the call began; left out of a tensor's. A block made since is another thread's,
	 * which was given the address before this call returned. */
	int64_t began_ns;
};

enum spool_mapping_step {
	SPOOL_MAPPED,
	SPOOL_UNMAPPED, /* has no handle, and may cover several mappings */
	SPOOL_RETAINED, /* has only the handle, which needs one more release */
};

struct spool_mapping {
	struct spool_record head; /* flags: enum spool_mapping_step */
	int64_t time_ns;
	uint64_t address;
	uint64_t bytes;
	uint64_t handle;
};

enum {
	/* Its last user let go of it, as the runtime does at exit. */
	SPOOL_CONTEXT_RELEASED = 1 << 0,
};

struct spool_context_gone {
	struct spool_record head; /* flags: SPOOL_CONTEXT_RELEASED */
	int64_t time_ns;
	uint32_t context;
	uint32_t unused;
};

enum {
	SPOOL_READING_OF_NEW_CONTEXT = 1 << 0,
	SPOOL_READING_OF_CHANGE = 1 << 1, /* taken inside the call that the last record is about */
};

/* What the driver says of a whole device, other processes included. */
struct spool_memory_reading {
	struct spool_record head; /* flags: SPOOL_READING_* */
	int64_t time_ns;
	uint64_t used_bytes;
	uint64_t total_bytes;
	uint64_t pool_bytes; /* that this process's stream-ordered pools and graphs have reserved */
	uint32_t device;
	uint32_t unused;
};
