#include "cupti_hooks/unwind.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include "cupti_hooks/environment.h"

#ifndef __x86_64__
#error "Remembered stacks know only x86-64's frames"
#endif

/* libunwind's names are macros for its real symbols. */
#define QUOTED(symbol) #symbol
#define SYMBOL_OF(name) QUOTED(name)

#define UNWIND_SYMBOLS(X)                                                                          \
	X(getcontext, unw_tdep_getcontext)                                                         \
	X(init_local, unw_init_local)                                                              \
	X(step, unw_step)                                                                          \
	X(get_reg, unw_get_reg)                                                                    \
	X(get_save_loc, unw_get_save_loc)                                                          \
	X(get_proc_info, unw_get_proc_info)                                                        \
	X(is_signal_frame, unw_is_signal_frame)                                                    \
	X(flush_cache, unw_flush_cache)                                                            \
	X(address_space, unw_local_addr_space)

enum {
	/* A register that a frame is addressed from lies at most this far below its top, unless it
	 * is rbp; and a realigned frame keeps its top at most this far below rbp. */
	PROLOGUE_BYTES = 64,
	DESCRIBED_SLOTS = 1 << 14,
};

static const int callee_saved[] = {UNW_X86_64_RBP, UNW_X86_64_RBX, UNW_X86_64_R12,
				   UNW_X86_64_R13, UNW_X86_64_R14, UNW_X86_64_R15};

struct frame {
	unw_word_t ip, sp;
	struct stack_check registers[COUNT_OF(callee_saved)]; /* where an inner frame saved each */
};

static struct {
#define X(field, name) __typeof__(name) *(field);
	UNWIND_SYMBOLS(X)
#undef X
} unw;
static bool loaded;

/* Addresses known to have unwind tables, which libunwind is slow to tell. */
static _Atomic uintptr_t described[DESCRIBED_SLOTS];
static _Atomic uint64_t cached_at_unload_count;

static void *open_bundled(void)
{
	Dl_info hook;
	const char *slash = dladdr(open_bundled, &hook) ? strrchr(hook.dli_fname, '/') : NULL;
	AUTO_FREE char *path = NULL;
	if (!slash || asprintf(&path, "%.*s/" HOOK_BUNDLED_UNWINDER, (int)(slash - hook.dli_fname),
			       hook.dli_fname) < 0)
		return path = NULL;
	return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

const char *unwind_load(void)
{
	void *library = open_bundled();
	if (!library)
		library = dlopen(HOOK_SYSTEM_UNWINDER, RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return dlerror();
#define X(field, name)                                                                             \
	if (!(unw.field = dlsym(library, SYMBOL_OF(name))))                                        \
		return dlerror();
	UNWIND_SYMBOLS(X)
#undef X
	loaded = true;
	return NULL;
}

bool unwind_is_loaded(void)
{
	return loaded;
}

static void forget_unloaded_code(uint64_t unload_count)
{
	if (LOAD_ACQUIRE(cached_at_unload_count) >= unload_count)
		return;
	unw.flush_cache(*unw.address_space, 0, 0);
	for (size_t i = 0; i < DESCRIBED_SLOTS; i++)
		STORE_RELAXED(described[i], 0);
	STORE_RELEASE(cached_at_unload_count, unload_count);
}

/* Without a table libunwind would guess from rbp, which may be an outer function's: the frames
 * between would vanish, and the launch would land on a wrong line. */
static bool has_unwind_table(const unw_cursor_t *cursor, uintptr_t ip)
{
	_Atomic uintptr_t *slot = &described[(ip * 0x9e3779b97f4a7c15 >> 32) % DESCRIBED_SLOTS];
	if (LOAD_RELAXED(*slot) == ip)
		return true;
	unw_cursor_t copy = *cursor;
	unw_proc_info_t procedure;
	/* For code that it knows nothing about, libunwind makes up a procedure of one byte. */
	if (unw.get_proc_info(&copy, &procedure) != 0 || procedure.end_ip - procedure.start_ip <= 1)
		return false;
	STORE_RELAXED(*slot, ip);
	return true;
}

static void read_frame(unw_cursor_t *cursor, struct frame *frame)
{
	*frame = (struct frame){0};
	unw.get_reg(cursor, UNW_REG_IP, &frame->ip);
	unw.get_reg(cursor, UNW_REG_SP, &frame->sp);
	for (size_t i = 0; i < COUNT_OF(callee_saved); i++) {
		unw_save_loc_t where;
		if (unw.get_save_loc(cursor, callee_saved[i], &where) == 0 &&
		    where.type == UNW_SLT_MEMORY && where.u.addr &&
		    unw.get_reg(cursor, callee_saved[i], &frame->registers[i].value) == 0)
			frame->registers[i].slot = (const uintptr_t *)where.u.addr;
	}
}

static void add_check(struct walk *walk, struct stack_check check)
{
	if (walk->check_count == COUNT_OF(walk->checks))
		walk->repeatable = false;
	else
		walk->checks[walk->check_count++] = check;
}

/* A frame that is both realigned and of variable size keeps its top in a word just below rbp. */
__attribute__((no_sanitize("address", "thread"))) static void
check_saved_top(struct walk *walk, const struct frame *frame, uintptr_t rbp, uintptr_t top)
{
	if (rbp % sizeof(uintptr_t) || rbp + 2 * sizeof(uintptr_t) == top)
		return;
	for (uintptr_t at = rbp - sizeof at; at >= frame->sp && rbp - at <= PROLOGUE_BYTES;
	     at -= sizeof at)
		if (*(const uintptr_t *)at == top)
			add_check(walk, (struct stack_check){(const uintptr_t *)at, top});
}

/* A frame whose size varies (alloca, a VLA, realignment) is unwound from a register that points
 * into it. libunwind does not say which, so every register that could be that one is checked.
 * Otherwise a return address left by an earlier, differently sized call would match by accident. */
static void check_frame_size(struct walk *walk, const struct frame *frame, uintptr_t top)
{
	for (size_t i = 0; i < COUNT_OF(callee_saved); i++) {
		struct stack_check saved = frame->registers[i];
		bool inside = saved.value >= frame->sp && saved.value <= top;
		bool is_rbp = callee_saved[i] == UNW_X86_64_RBP;
		if (!saved.slot || !inside || (!is_rbp && top - saved.value > PROLOGUE_BYTES))
			continue;
		add_check(walk, saved);
		if (is_rbp)
			check_saved_top(walk, frame, saved.value, top);
	}
}

__attribute__((no_sanitize("address", "thread"))) static void add_frame(struct walk *walk,
									const struct frame *callee,
									const struct frame *caller,
									bool interrupted)
{
	walk->frames[walk->depth++] = (struct spool_frame){
		.address = caller->ip,
		.kind = interrupted ? SPOOL_FRAME_INTERRUPTED : SPOOL_FRAME_RETURN,
	};
	const uintptr_t *return_slot = (const uintptr_t *)caller->sp - 1;
	/* Signal frames, and frames that switch stacks, are walked every time. */
	if (interrupted || caller->sp <= callee->sp || *return_slot != caller->ip)
		walk->repeatable = false;
	if (!walk->repeatable)
		return;
	/* The anchor's frame has a fixed size, and its registers are saved further in. */
	if (walk->depth > 1)
		check_frame_size(walk, callee, caller->sp);
	add_check(walk, (struct stack_check){return_slot, caller->ip});
}

/* Returns the stack's flags. */
static uint16_t walk_from(struct walk *walk, unw_cursor_t *cursor, uintptr_t anchor)
{
	struct frame callee, caller;
	for (read_frame(cursor, &callee);; callee = caller) {
		if (!has_unwind_table(cursor, callee.ip))
			return SPOOL_STACK_CUT;
		int stepped = unw.step(cursor);
		if (stepped <= 0)
			return stepped < 0 ? SPOOL_STACK_CUT : 0;
		if (walk->depth == SPOOL_MAX_FRAMES)
			return SPOOL_STACK_TOO_DEEP;
		read_frame(cursor, &caller);
		if (walk->depth > 0 || caller.sp > anchor)
			add_frame(walk, &callee, &caller, unw.is_signal_frame(cursor) > 0);
	}
}

void unwind_walk(struct walk *walk, const void *anchor, uint64_t unload_count)
{
	forget_unloaded_code(unload_count);
	walk->depth = walk->check_count = 0;
	walk->repeatable = true;
	walk->flags = SPOOL_STACK_CUT;
	unw_context_t context;
	unw_cursor_t cursor;
	if (unw.getcontext(&context) == 0 && unw.init_local(&cursor, &context) == 0)
		walk->flags = walk_from(walk, &cursor, (uintptr_t)anchor);
	walk->repeatable &= walk->depth > 0;
}
