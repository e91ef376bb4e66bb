/* The rows of a profile's small tables; docs/profile-format.md describes the file.
 *
 * A row's id is its index in its table, from 1. Id 0 means "none" and looks up a zeroed row, so
 * following a reference is always safe. A string is NULL where there is none; equal strings of one
 * profile share one pointer. Strings are outside input: any bytes, until a view escapes them.
 * Times are nanoseconds, and instants count from the Unix epoch on the recording host's clock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "cupti_hooks/format/device_limits.h"

#define PROFILE_MAX_STACK_DEPTH 65536 /* logical frames */
/* Stacks share nodes, so a small file could otherwise stand for endless work. */
#define PROFILE_MAX_FRAMES_IN_STACKS (1 << 27)
#define PROFILE_MAX_RANGE_DEPTH 1024
#define PROFILE_MAX_STRING_BYTES (1 << 20)
#define PROFILE_MAX_SOURCE_BYTES (64 << 20)

/* One `attrib run`. A merged profile has several. */
struct profile_run {
	const char *program; /* base name */
	const char *command; /* shell-quoted */
	const char *directory;
	const char *host;
	int64_t rank; /* -1 outside a job */
	int64_t start_ns;
	int64_t elapsed_ns;
	int64_t exit_status;    /* 128+N for signal N; -1 if the launcher did not see the end */
	int64_t events_from_ns; /* its earlier events are in the totals only; 0 if all are kept */
	uint32_t flags;
};

enum {
	RUN_RUNNING = 1 << 0, /* when the profile was made */
	RUN_PAUSED = 1 << 1,  /* its captures are starts after a pause, and no --capture-range */
	RUN_BLIND = 1 << 2,   /* CUPTI was shut down for a time, so frees may be missing */
	RUN_STOPPED = 1 << 3, /* it was running, but paused, when the profile was made */
};

enum process_ending {
	ENDING_NORMAL,
	ENDING_ABRUPT, /* no exit handler ran: a signal, _exit or exec */
	ENDING_DEVICE_FAULT,
};

/* The note of a process whose ending is abrupt only because it had not come yet. */
#define NOTE_STILL_RUNNING                                                                         \
	"The process was still running when this profile was made, so its later work is missing. " \
	"Once it has ended, `attrib recover` makes a whole one."

/* How much is known of who held a process's memory. */
enum memory_detail {
	DETAIL_NONE,
	DETAIL_BLOCKS,        /* those that the driver handed out */
	DETAIL_LARGE_TENSORS, /* PyTorch's tensors too, of which the small ones have no stack */
	DETAIL_TENSORS,
};

/* One process image that initialised CUDA or NVTX. */
struct profile_process {
	uint32_t run;
	uint32_t pid;
	const char *host;
	const char *command;
	int64_t rank; /* -1 outside a job */
	int64_t start_ns;
	int64_t end_ns;
	int64_t dropped; /* records known to be lost */
	uint32_t ending; /* enum process_ending */
	uint32_t driver_version;
	uint32_t cupti_version;
	int64_t stopped_ns;     /* when its recording broke off while it ran on; or 0 */
	uint32_t memory_detail; /* enum memory_detail */
	int64_t unknown_frees;  /* of blocks that were not seen being made */
	int64_t missed_frees;   /* blocks whose address was handed out again with no free seen */
	uint32_t is_running;    /* when the profile was made */
};

struct profile_thread {
	uint32_t process;
	uint32_t tid;
	const char *name;
};

/* Rows of one host and UUID are one device, with the ordinal by which it was first seen. */
struct profile_device {
	const char *host;
	const char *uuid;
	const char *name;
	uint32_t ordinal;
	int64_t busy_ns;   /* these two are filled in by the writer */
	int64_t shared_ns; /* in which kernels of several processes ran */
	struct device_limits limits;
};

enum stream_kind {
	STREAM_CREATED,
	STREAM_DEFAULT,
	STREAM_PER_THREAD,
};

struct profile_stream {
	uint32_t process;
	uint32_t device;
	uint32_t number; /* CUPTI's, as nsys shows it */
	uint32_t kind;   /* enum stream_kind */
	uint32_t flags;
};

enum {
	STREAM_NON_BLOCKING = 1 << 0, /* known not to be ordered with the default stream */
};

/* A source file. Files of one path and different text, as merged runs may have, are two rows. */
struct profile_file {
	const char *path; /* absolute where the debug information allows */
	const char *hash; /* profile_source_hash of the text at the run; NULL if it was not read */
	uint32_t flags;
};

enum {
	FILE_NEWER_THAN_BINARY = 1 << 0, /* edited after the build: lines may have moved */
	FILE_EDITED_IN_RUN = 1 << 1,     /* some code may be of a later text than the kept one */
};

enum module_debug {
	MODULE_DEBUG_FULL,
	MODULE_DEBUG_LINES,       /* -g1: lines and inline chains, but no call sites */
	MODULE_DEBUG_SYMBOLS,     /* a symbol table only */
	MODULE_DEBUG_EXPORTS,     /* stripped */
	MODULE_DEBUG_DWO_MISSING, /* split DWARF without its other half */
	MODULE_DEBUG_CHANGED,     /* the file is no longer the one that ran */
	MODULE_DEBUG_UNREADABLE,
};

struct profile_module {
	const char *path;
	const char *build_id; /* hex */
	uint32_t debug;       /* enum module_debug */
};

enum function_kind {
	FUNCTION_NATIVE,
	FUNCTION_PYTHON,
	FUNCTION_DEVICE,
};

enum {
	FUNCTION_ARTIFICIAL = 1 << 0,  /* compiler-generated */
	FUNCTION_FROM_SYMBOL = 1 << 1, /* named by an ELF symbol, for want of debug information */
	FUNCTION_EXPORTED = 1 << 2,    /* in its module's dynamic symbol table */
	/* No code, but the object whose method is the next frame in. `signature` is its class. */
	FUNCTION_RECEIVER = 1 << 3,
	FUNCTION_NN_MODULE = 1 << 4, /* such an object, with its path in the model as `name` */
};

struct profile_function {
	const char *name;   /* qualified, without template arguments, parameters or return type */
	const char *symbol; /* mangled, where known */
	uint32_t file;      /* where it is declared */
	uint32_t line;
	uint32_t kind; /* enum function_kind */
	uint32_t flags;
	const char *signature; /* with template arguments and parameters, if DWARF has no symbol */
	const char *functors;  /* the callable classes among those, between spaces */
};

enum {
	FRAME_INLINED = 1 << 0,        /* into the next frame out */
	FRAME_REBUILT = 1 << 1,        /* left by a tail call, and rebuilt from DWARF call sites */
	FRAME_CALLEE_MISSING = 1 << 2, /* its call's known target is not the next frame in */
	FRAME_INDIRECT_CALL = 1 << 3,  /* its call has no known target, so a frame may be missing */
	FRAME_FOLDED = 1 << 4,         /* several functions share this code */
	FRAME_NO_TAIL_CALLS = 1 << 5,  /* with INDIRECT_CALL: its own file was built without them */
	/* These were not on the stack at the call, but tell where its work comes from: */
	FRAME_FORWARD = 1 << 6,       /* it was on it when the running autograd node was made */
	FRAME_COMPILED_FROM = 1 << 7, /* the kernel was compiled from this line */
	FRAME_ORIGINS = FRAME_FORWARD | FRAME_COMPILED_FROM,
	/* The innermost frame with FRAME_COMPILED_FROM stands for the compiled code. Its file is
	 * a COMPILER_, and it says this of the frames outside it: */
	FRAME_ORIGIN_UNKNOWN = 1 << 12,  /* there are none */
	FRAME_ORIGIN_STALE = 1 << 13,    /* they are from a cache, and may have moved */
	FRAME_ORIGIN_PARTIAL = 1 << 14,  /* lines of other files went into the kernel too */
	FRAME_ORIGIN_BACKWARD = 1 << 15, /* it computes their gradients; said only of XLA's */
};

#define COMPILER_INDUCTOR "<inductor>"
#define COMPILER_XLA "<xla>"

/* One logical frame: each level of an inline chain is one. */
struct profile_frame {
	uint32_t module;
	uint32_t function;
	int64_t address; /* the return address less the module's load bias */
	uint32_t file;
	uint32_t line;
	uint32_t column;
	uint32_t discriminator;
	uint32_t flags;
	uint32_t last_line; /* of a span of lines that were compiled into one kernel; else 0 */
};

/* Stacks share their outer frames, as paths in a tree. */
struct profile_node {
	uint32_t caller; /* always a lower id */
	uint32_t frame;
};

enum {
	STACK_CUT = 1 << 0,      /* the walk reached no root */
	STACK_TOO_DEEP = 1 << 1, /* outer frames beyond the limit were left out */
	STACK_SAMPLED = 1 << 2,  /* of a host sample, and not of a call */
};

struct profile_stack {
	uint32_t node; /* the innermost; follow `caller` outwards */
	uint32_t flags;
};

enum {
	KERNEL_LAUNCHES_CHILDREN = 1 << 0,
};

struct profile_kernel {
	const char *symbol;   /* mangled */
	const char *name;     /* short, for people who query the file */
	const char *children; /* symbols of kernels that it can launch, one a line */
	uint32_t flags;
	uint32_t local_bytes; /* for each thread */
};

struct profile_shape {
	uint32_t grid[3];
	uint32_t block[3];
	uint32_t cluster[3]; /* zeros without clusters */
	uint32_t registers;
	uint32_t static_shared_bytes;
	uint32_t dynamic_shared_bytes;
	uint32_t active_clusters; /* that fit on the device at once; 0 if unknown */
	int64_t carveout;         /* the percentage of shared memory that it asked for; or -1 */
	uint32_t cache_config;    /* CUfunc_cache, as asked for */
};

enum arithmetic {
	ARITHMETIC_UNKNOWN,
	ARITHMETIC_FP64,
	ARITHMETIC_FP32,
	ARITHMETIC_TF32,
	ARITHMETIC_FP16,
	ARITHMETIC_BF16,
	ARITHMETIC_FP8,
	ARITHMETIC_FP4,
	ARITHMETIC_INT8,
	ARITHMETIC_COUNT,
};

/* NULL-terminated; "" for an unknown one. */
extern const char *const arithmetic_names[];

/* A call of cuBLAS or cuBLASLt: `batch` products of an m by k and a k by n matrix. */
struct profile_product {
	int64_t m, n, k;
	int64_t batch;
	int64_t leading[3];  /* dimensions of the two inputs and the result; zeros for a vector */
	int64_t flops;       /* 0 in the row that stands for the kernels after the call's first */
	uint32_t arithmetic; /* enum arithmetic */
	uint32_t input_bits; /* of an element; 0 if unknown */
	uint32_t output_bits;
};

enum {
	RANGE_STARTED = 1 << 0, /* a start/end range, which belongs to the process */
};

/* An NVTX range within the ranges that were open around it. Libraries' ranges are kept too. */
struct profile_range {
	uint32_t parent;    /* always a lower id */
	const char *domain; /* NULL for the default domain */
	const char *name;
	uint32_t flags;
};

/* A --library, --user or --source-map option or .attribrc line in force at a run, in order. */
struct profile_rule {
	const char *kind; /* the option's name */
	const char *pattern;
	const char *origin; /* "--library", or "/path/.attribrc:3" */
};

/* Something that the reader must know: what is missing, why, and the cure. */
struct profile_note {
	uint32_t process; /* 0: the whole run */
	const char *text;
};

/* A capture range began. Before it, the process may have kept the GPU busy unrecorded. */
struct profile_capture {
	uint32_t process;
	int64_t start_ns;
};

enum event_kind {
	EVENT_KERNEL,
	EVENT_COPY,
	EVENT_MEMSET,
	EVENT_SYNC,
	EVENT_ALLOC,
	EVENT_FREE,
	EVENT_CALL,   /* any other traced call: a graph launch, a captured or failed launch */
	EVENT_RANGE,  /* one NVTX range from start to end; its host_ns is not time inside CUDA */
	EVENT_RECORD, /* marks a point in `call_stream` with the event or value `link` */
	EVENT_HOLD,   /* `call_stream` waits for the latest such mark */
	EVENT_HOST,   /* a host function is queued in `call_stream` */
	EVENT_KIND_COUNT,
};

enum memory_kind {
	MEMORY_UNKNOWN,
	MEMORY_PAGEABLE,
	MEMORY_PINNED,
	MEMORY_DEVICE,
	MEMORY_ARRAY,
	MEMORY_MANAGED,
};

enum copy_direction {
	COPY_UNKNOWN,
	COPY_HOST_TO_DEVICE,
	COPY_DEVICE_TO_HOST,
	COPY_DEVICE_TO_DEVICE,
	COPY_HOST_TO_HOST,
	COPY_PEER,
};

enum {
	KEY_UNTIMED = 1 << 0,            /* a GPU operation with no valid time */
	KEY_BLOCKING = 1 << 1,           /* its host time is spent waiting for the GPU */
	KEY_IN_GRAPH = 1 << 2,           /* replayed by a graph */
	KEY_NODE_UNKNOWN = 1 << 3,       /* so `stack` is the graph's launch */
	KEY_CHILDREN_INCLUDED = 1 << 4,  /* the time covers kernels launched from the device */
	KEY_CHILDREN_NOT_TIMED = 1 << 5, /* it can launch kernels, whose time is missing */
	KEY_FAILED = 1 << 6,             /* the call returned an error */
	KEY_UNFINISHED = 1 << 7,         /* the process ended inside the call or range */
	KEY_WHOLE_DEVICE = 1 << 8,       /* it concerns every stream of `call_stream`'s device */
	KEY_ON_VALUE = 1 << 9,           /* its mark is a value or a semaphore, not an event */
	KEY_MAY_DRAIN = 1 << 10,  /* a free that may first wait for the device: see drain_ns */
	KEY_MAPPING = 1 << 11,    /* a step of allocating or freeing that is no block of its own */
	KEY_COLLECTIVE = 1 << 12, /* an EVENT_CALL of NCCL's, with its size in `bytes` */
};

/* All that describes an event but its times and size. Events of one key share one summary. */
struct profile_key {
	const char *api; /* the driver function; NULL if no call was seen */
	int64_t flops;   /* of each event: its product's */
	uint32_t kind;   /* enum event_kind */
	uint32_t flags;
	uint32_t process;
	uint32_t thread;
	uint32_t stream;
	uint32_t stack;        /* the origin: the call, or what captured or added the graph node */
	uint32_t launch_stack; /* in a graph: its launch */
	uint32_t range;        /* innermost open at the call; for EVENT_RANGE, the range itself */
	uint32_t kernel;
	uint32_t shape;
	uint32_t product;
	uint32_t direction;   /* enum copy_direction */
	uint32_t source;      /* enum memory_kind */
	uint32_t destination; /* enum memory_kind; for allocations and memsets too */
	uint32_t call_stream; /* that the call named, where no operation's `stream` tells */
	uint32_t result;      /* with KEY_FAILED, the CUresult */
	char end[0];          /* stays last: keys are compared up to here, without the padding */
};

/* The amounts that each event carries and its summary adds up. A row here makes the field of both
 * structs, the column of `summaries` and of event blocks, the sum and its bounds check.
 * X(field, tag of its column in event blocks, format version that brought it) */
#define EVENT_AMOUNTS(X)                                                                           \
	X(bytes, 5, 1) /* copied, set or allocated */                                              \
	X(host_ns, 4, 1)                                                                           \
	X(early_ns, 6, 2)     /* before start_ns: it ran beside its predecessor */                 \
	X(extra_copies, 7, 2) /* in a batch: its copies less one */                                \
	X(drain_ns, 8, 2)     /* of a free's host_ns: spent waiting for the GPU */                 \
	X(gpu_ns, 2, 1)

#define AMOUNT_FIELD(field, tag, version) int64_t field;

/* The totals of one key. The writer fills in all but the key. */
struct profile_summary {
	struct profile_key key;
	int64_t count;
	EVENT_AMOUNTS(AMOUNT_FIELD)
	int64_t min_ns; /* these three are over GPU durations; see summary_operations */
	int64_t max_ns;
	double squared_deviations; /* from the mean; merges by Chan's formula */
	int64_t idle_ns;
	int64_t first_ns; /* event_time of the first and last event */
	int64_t last_ns;
	const struct duration_histogram *histogram; /* NULL without timed operations */
};

/* Idle time on a device between an operation of one summary and the next, of another. A summary has
 * rows for its largest few predecessors, and one with `before` 0 for the rest. Where a host
 * function or a wait for a value held the stream, `before` is that call's summary. */
struct profile_gap {
	uint32_t before;
	uint32_t after;
	int64_t count;
	int64_t idle_ns;
};

/* From `attrib measure`: the hardware's counts for one launch like those of a summary. A share is
 * of the device's peak over the launch's duration, from 0 to 1. */
struct profile_measurement {
	uint32_t summary;
	int64_t launch; /* its number among its kernel's launches, from 1 */
	int64_t duration_ns;
	int64_t memory_bytes; /* read from and written to the device's memory */
	double memory_share;
	double cache_share; /* of the busiest part of the memory system, which may be the memory */
	double compute_share;
	double occupancy; /* achieved */
};

/* PC samples that fell on one device stack for one reason. */
struct profile_sample {
	uint32_t process;
	uint32_t stack;          /* the launch's host stack; 0 where CUPTI does not tell */
	uint32_t kernel;         /* launched from the host */
	uint32_t sampled_kernel; /* where the samples fell: another, if launched from the device */
	uint32_t device_stack;
	const char *reason;
	int64_t count;
};

enum {
	HOST_SAMPLE_BLOCKED = 1 << 0, /* the thread was not running: it slept, or waited for I/O */
};

/* From `run --cpu`: a stretch of time in which every sample found a thread at one stack. Those of
 * one thread do not overlap. */
struct profile_host_sample {
	uint32_t thread;
	uint32_t stack;
	int64_t start_ns;
	int64_t duration_ns;
	uint32_t flags;
};

/* What one process has of one device's memory, of pinned host memory, or of managed memory. */
struct profile_memory_space {
	uint32_t process;
	uint32_t device;
	uint32_t memory;        /* MEMORY_DEVICE, MEMORY_PINNED or MEMORY_MANAGED */
	int64_t capacity_bytes; /* 0 if the driver was never asked */
	int64_t peak_bytes;     /* of HOLDER_PROGRAM */
	int64_t peak_ns;
	int64_t end_ns;
};

enum memory_holder {
	HOLDER_PROGRAM,
	HOLDER_LIBRARY,  /* one of NVIDIA's, for its own use */
	HOLDER_SEGMENTS, /* PyTorch's pool, which contains the blocks of SOURCE_TENSOR */
	/* The rest are no blocks, but follow the driver's figures: */
	HOLDER_RESERVE, /* its pools, which contain the blocks of SOURCE_POOLED */
	HOLDER_CONTEXT, /* what was in use once the context had been made */
	HOLDER_REST,
	HOLDER_COUNT,
};

enum block_source {
	SOURCE_PLAIN,
	SOURCE_POOLED,
	SOURCE_HANDLE,
	SOURCE_ARRAY,
	SOURCE_TENSOR,
};

enum {
	ORIGIN_MET_BACKWARD = 1 << 0, /* a block was held while a later backward pass ran */
	ORIGIN_OUTLIVED_BACKWARD = 1
				   << 1, /* one was made in a backward pass, and not freed in one */
	ORIGIN_NEVER_FREED = 1 << 2,     /* one was still held at the end */
};

/* All blocks of a space that one stack asked for in one way. */
struct profile_memory_origin {
	uint32_t space;
	uint32_t stack;
	const char *api; /* the driver function; NULL for a tensor */
	uint32_t holder; /* enum memory_holder */
	uint32_t source; /* enum block_source */
	uint32_t flags;
	int64_t blocks; /* ever made */
};

enum memory_moment {
	MOMENT_PEAK,
	MOMENT_END,
	MOMENT_FAILURE,
};

/* What an origin held at one of its space's moments. There is no row for nothing. */
struct profile_memory_holding {
	uint32_t origin;
	uint32_t moment; /* enum memory_moment */
	int64_t bytes;
	int64_t blocks;
	double lifetime_ns; /* of those blocks in all, each up to its free or the space's end */
};

enum {
	FAILURE_RETRIED = 1 << 0, /* the space's next block came from the same origin */
	FAILURE_LIMITED = 1 << 1, /* PyTorch refused it without asking the driver */
};

/* A space's last request that failed for lack of memory. One that was not retried comes first. */
struct profile_memory_failure {
	uint32_t origin;
	int64_t time_ns;
	int64_t bytes;
	int64_t count; /* of all the space's failures */
	uint32_t flags;
};

/* X(singular, plural, CONSTANT, format version that brought it), each table after those it refers
 * to. A file that lacks a table later than version 1 has no such rows. */
#define PROFILE_TABLES(X)                                                                          \
	X(run, runs, RUNS, 1)                                                                      \
	X(process, processes, PROCESSES, 1)                                                        \
	X(thread, threads, THREADS, 1)                                                             \
	X(device, devices, DEVICES, 1)                                                             \
	X(stream, streams, STREAMS, 1)                                                             \
	X(file, files, FILES, 1)                                                                   \
	X(module, modules, MODULES, 1)                                                             \
	X(function, functions, FUNCTIONS, 1)                                                       \
	X(frame, frames, FRAMES, 1)                                                                \
	X(node, nodes, NODES, 1)                                                                   \
	X(stack, stacks, STACKS, 1)                                                                \
	X(kernel, kernels, KERNELS, 1)                                                             \
	X(shape, shapes, SHAPES, 1)                                                                \
	X(product, products, PRODUCTS, 2)                                                          \
	X(range, ranges, RANGES, 1)                                                                \
	X(rule, rules, RULES, 1)                                                                   \
	X(note, notes, NOTES, 1)                                                                   \
	X(capture, captures, CAPTURES, 2)                                                          \
	X(summary, summaries, SUMMARIES, 1)                                                        \
	X(gap, gaps, GAPS, 1)                                                                      \
	X(measurement, measurements, MEASUREMENTS, 2)                                              \
	X(sample, samples, SAMPLES, 1)                                                             \
	X(host_sample, host_samples, HOST_SAMPLES, 2)                                              \
	X(memory_space, memory_spaces, MEMORY_SPACES, 2)                                           \
	X(memory_origin, memory_origins, MEMORY_ORIGINS, 2)                                        \
	X(memory_holding, memory_holdings, MEMORY_HOLDINGS, 2)                                     \
	X(memory_failure, memory_failures, MEMORY_FAILURES, 2)

enum profile_table {
#define X(singular, plural, constant, version) TABLE_##constant,
	PROFILE_TABLES(X)
#undef X
	TABLE_COUNT
};
