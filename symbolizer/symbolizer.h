/* Symbolizer: turns stacks of return addresses into the frames that the source code had.
 *
 * One address is several frames where calls were inlined, and a frame that left by a tail call has
 * no address at all. Both come back here, and where a frame may still be missing, a flag says so.
 *
 * Nothing fails: missing debug information is an ordinary result, in which a frame has no line, or
 * no function either. Modules, functions and strings last as long as their symbolizer, and equal
 * ones share one pointer, so pointers can be hash keys. Use a symbolizer from one thread at a time.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbolizer;
struct symbolizer_module;

struct symbolizer_options {
	/* Folders of separate debug files, searched before /usr/lib/debug. NULL-terminated. */
	const char *const *debug_directories;
	/* Ask the servers in $DEBUGINFOD_URLS for what is not found on disk. */
	bool debuginfod;
};

/* `options` is copied; NULL gives the defaults, which never use the network. */
struct symbolizer *symbolizer_create(const struct symbolizer_options *options);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* `build_id` is that of the file that ran, in hex; NULL or "" accepts any file. Never returns NULL.
 * Opening is cheap, since symbols and DWARF are read when first needed. Open all modules of a
 * process before its first stack: a tail call may have passed through one that is on no stack. */
struct symbolizer_module *symbolizer_open(struct symbolizer *symbolizer, const char *path,
					  const char *build_id);

enum symbolizer_debug {
	SYMBOLIZER_DEBUG_FULL,
	SYMBOLIZER_DEBUG_LINES,       /* lines and inline chains, but no call sites: -g1 */
	SYMBOLIZER_DEBUG_SYMBOLS,     /* a symbol table only */
	SYMBOLIZER_DEBUG_EXPORTS,     /* stripped */
	SYMBOLIZER_DEBUG_DWO_MISSING, /* split DWARF without its other half */
	SYMBOLIZER_DEBUG_CHANGED,     /* another build id than expected: no frame gets a name */
	SYMBOLIZER_DEBUG_UNREADABLE,
};

struct symbolizer_module_info {
	const char *path;
	const char *build_id;   /* hex: the expected one, else the file's; NULL if neither */
	const char *debug_path; /* the file that holds the DWARF; NULL without any */
	const char *problem;    /* a sentence on what is wrong and its cure; NULL if nothing is */
	int64_t modified_ns;    /* of the file, since the Unix epoch; 0 if unknown */
	enum symbolizer_debug debug;
};

/* The units of one module may be built in different ways. `debug` is the worst among those that
 * held an address so far, so ask after symbolizing; before any address, among all units. */
struct symbolizer_module_info symbolizer_module_info(struct symbolizer_module *module);

enum {
	SYMBOLIZER_FUNCTION_ARTIFICIAL = 1 << 0,  /* compiler-generated; never a lambda's body */
	SYMBOLIZER_FUNCTION_FROM_SYMBOL = 1 << 1, /* named by an ELF symbol, for want of DWARF */
	SYMBOLIZER_FUNCTION_EXPORTED = 1 << 2,    /* in its module's dynamic symbol table */
};

struct symbolizer_function {
	/* Qualified, without template arguments, parameters or return type. A lambda or an OpenMP
	 * body has the function around it in its name. */
	const char *name;
	const char *symbol; /* mangled; NULL if unknown */
	const char *file;   /* where it is declared; NULL if unknown */
	uint32_t line;
	uint32_t flags;
};

enum {
	SYMBOLIZER_FRAME_INLINED = 1 << 0,        /* into the next frame out */
	SYMBOLIZER_FRAME_REBUILT = 1 << 1,        /* left by a tail call */
	SYMBOLIZER_FRAME_CALLEE_MISSING = 1 << 2, /* its call's target is not the next frame in */
	SYMBOLIZER_FRAME_INDIRECT_CALL = 1 << 3,  /* no known target, so a frame may be missing */
	SYMBOLIZER_FRAME_FOLDED = 1 << 4,         /* several functions share this code */
};

/* A function without DWARF that left by a tail call is rebuilt with its name and no line. */
struct symbolizer_frame {
	struct symbolizer_module *module;           /* NULL for an address outside every module */
	const struct symbolizer_function *function; /* NULL if nothing covers the address */
	uint64_t address; /* as given; in a rebuilt frame, the address after its jump */
	const char *file; /* absolute where the debug information allows; NULL if unknown */
	uint32_t line;    /* 0 if unknown */
	uint32_t column;
	uint32_t discriminator;
	uint32_t flags;
};

struct symbolizer_address {
	struct symbolizer_module *module; /* may be NULL */
	uint64_t address; /* a return address as the stack has it, less the module's load bias */
};

/* The frames of a stack, both innermost first; each address gives at least one frame. The result
 * lasts until the next call. Work is cached per address and per pair of neighbours. */
const struct symbolizer_frame *symbolizer_stack(struct symbolizer *symbolizer,
						const struct symbolizer_address *addresses,
						size_t depth, size_t *frame_count);

/* The inline chain of one return address as DWARF has it, innermost first. It lasts as long as the
 * symbolizer. */
const struct symbolizer_frame *symbolizer_lookup(struct symbolizer_module *module, uint64_t address,
						 size_t *frame_count);
