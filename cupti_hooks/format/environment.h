/* The environment through which `attrib run` sets the hook up. Children inherit it, which is how
 * they are followed. Paths must be absolute, because the program may change its directory. */
#pragma once

/* Set both to the hook's path. The driver and NVTX load it from there. */
#define HOOK_ENV_CUDA_INJECTION "CUDA_INJECTION64_PATH"
#define HOOK_ENV_NVTX_INJECTION "NVTX_INJECTION64_PATH"

/* An existing folder for the spool files. Without it the hook does nothing. */
#define HOOK_ENV_SPOOL "ATTRIB_SPOOL"

/* The launcher's host, the only one where it can empty and remove the rings. */
#define HOOK_ENV_HOST "ATTRIB_HOST"

/* Paths of libcupti files, joined by ':', best first. A copy that the process has already loaded
 * wins over all of them; then the first that loads and is no newer than the driver. After these the
 * hook tries HOOK_CUPTI_SONAMES on the loader's own path. */
#define HOOK_ENV_CUPTI "ATTRIB_CUPTI"
#define HOOK_CUPTI_SONAMES "libcupti.so.13", "libcupti.so.12"

/* "auto" (the default), "always" or "never": how children/ times a kernel's children. */
#define HOOK_ENV_NESTED "ATTRIB_NESTED"

/* "profiler-api" or "nvtx:NAME" (NAME@DOMAIN for one domain). Unset: record everything. */
#define HOOK_ENV_CAPTURE_RANGE "ATTRIB_CAPTURE_RANGE"
/* How many such ranges each process records. Unset: all. */
#define HOOK_ENV_CAPTURE_COUNT "ATTRIB_CAPTURE_COUNT"

/* "all" gives every tensor a stack, and "none" records no memory. Unset: large tensors have one. */
#define HOOK_ENV_MEMORY "ATTRIB_MEMORY"

/* Set if the job starts paused. The control file (control.h) has the last word. */
#define HOOK_ENV_PAUSED "ATTRIB_PAUSED"

/* The size from which a spool goes on in a new piece (pieces.h). Unset: it is one file. */
#define HOOK_ENV_PIECE_BYTES "ATTRIB_PIECE_BYTES"

/* The bytes to leave free on the spool's disk, and in HOOK_SHARED_MEMORY. */
#define HOOK_ENV_DISK_RESERVE "ATTRIB_DISK_RESERVE"
#define HOOK_ENV_MEMORY_RESERVE "ATTRIB_SHM_RESERVE"
#define HOOK_SHARED_MEMORY "/dev/shm"

/* "1" adds PC sampling. */
#define HOOK_ENV_LINES "ATTRIB_LINES"
/* For users, not set by `run`: N, from 5 to 31, samples each multiprocessor every 2^N cycles. */
#define HOOK_ENV_SAMPLE_PERIOD "ATTRIB_SAMPLE_PERIOD"
#define HOOK_SAMPLE_PERIOD 13

/* For users, not set by `run`: a folder on local storage for the rings. Without it the hook tries
 * /dev/shm, $TMPDIR and /tmp. */
#define HOOK_ENV_RINGS "ATTRIB_RINGS"

/* The unwinder: this file beside the hook if there is one, else the system's. */
#define HOOK_BUNDLED_UNWINDER "libattrib-unwind.so"
#define HOOK_SYSTEM_UNWINDER "libunwind.so.8"
