#include "cupti_hooks/torch/record_function.h"

#include <dlfcn.h>

enum {
	/* In a RecordFunction, as words. It begins with a vtable and a StepCallbacks. */
	CALLBACKS_WORD = 1, /* a SmallVector: where its start and end pairs lie, and how many */
	SCOPE_WORD = 12,
	NUMBER_WORD = 25,
	FORWARD_THREAD_WORD = 38,
	/* A handle and a flag lie between the thread and this, the only other field that is -1. */
	DEBUG_HANDLE_WORD = 41,
	ROOM_WORDS = 512,
};

struct record_function {
	int64_t words[ROOM_WORDS];
};

/* at::RecordFunctionCallback. It is passed by value, so a longer one would read the zeros. */
struct callback {
	record_start *start;
	record_end *end;
	double probability;
	bool scopes[10];
	bool zeros[94];
};

static struct {
	uint64_t (*add)(struct callback callback);
	uint64_t (*add_to_thread)(struct callback callback);
	void (*remove)(uint64_t handle);
	void (*construct)(struct record_function *record, uint8_t scope);
	void (*destruct)(struct record_function *record);
	const char *(*name)(const struct record_function *record);
	uint64_t (*thread)(void);
} torch;

static struct callback callback_for(enum record_scope scope, record_start *start, record_end *end)
{
	struct callback callback = {.start = start, .end = end, .probability = 1};
	callback.scopes[scope] = true;
	return callback;
}

static void **start_nothing(void **context, const struct record_function *record)
{
	(void)record;
	*context = NULL;
	return context;
}

static void end_nothing(const struct record_function *record, void *context)
{
	(void)record, (void)context;
}

static bool has_expected_fields(const struct record_function *record, enum record_scope scope)
{
	const int64_t *words = record->words;
	return (uint8_t)words[SCOPE_WORD] == scope && words[NUMBER_WORD] == -1 &&
	       words[FORWARD_THREAD_WORD] == 0 && words[DEBUG_HANDLE_WORD] == -1;
}

static bool holds_probe(const struct record_function *record)
{
	for (size_t i = CALLBACKS_WORD; i + 1 < SCOPE_WORD; i++)
		if (record->words[i] == (intptr_t)start_nothing)
			return record->words[i + 1] == (intptr_t)end_nothing;
	return false;
}

/* A RecordFunction that is never started calls nobody. */
static bool is_as_expected(enum record_scope scope, bool with_probe)
{
	AUTO_FREE struct record_function *record = calloc(1, sizeof *record);
	if (!record)
		return false;
	torch.construct(record, scope);
	bool is_expected = has_expected_fields(record, scope) && holds_probe(record) == with_probe;
	torch.destruct(record);
	return is_expected;
}

/* The probe is the calling thread's alone, which runs no operator meanwhile. */
static bool takes_callbacks(enum record_scope scope)
{
	uint64_t probe = torch.add_to_thread(callback_for(scope, start_nothing, end_nothing));
	bool takes = is_as_expected(scope, true) && is_as_expected(SCOPE_OPERATOR, false);
	torch.remove(probe);
	return takes;
}

bool record_function_bind(void *library)
{
	torch.add = dlsym(library, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
	torch.add_to_thread =
		dlsym(library, "_ZN2at22addThreadLocalCallbackENS_22RecordFunctionCallbackE");
	torch.remove = dlsym(library, "_ZN2at14removeCallbackEm");
	torch.construct = dlsym(library, "_ZN2at14RecordFunctionC1ENS_11RecordScopeE");
	torch.destruct = dlsym(library, "_ZN2at14RecordFunctionD1Ev");
	torch.name = dlsym(library, "_ZNK2at14RecordFunction4nameEv");
	torch.thread = dlsym(library, "_ZN2at14RecordFunction15currentThreadIdEv");
	return torch.add && torch.add_to_thread && torch.remove && torch.construct &&
	       torch.destruct && torch.name && torch.thread && is_as_expected(SCOPE_LABEL, false) &&
	       takes_callbacks(SCOPE_BACKWARD_NODE) && takes_callbacks(SCOPE_LABEL);
}

uint64_t record_function_subscribe(enum record_scope scope, record_start *start, record_end *end)
{
	return torch.add(callback_for(scope, start, end));
}

void record_function_unsubscribe(uint64_t handle)
{
	torch.remove(handle);
}

const char *record_function_name(const struct record_function *record)
{
	return torch.name(record);
}

int64_t record_function_number(const struct record_function *record)
{
	return record->words[NUMBER_WORD];
}

uint64_t record_function_forward_thread(const struct record_function *record)
{
	return record->words[FORWARD_THREAD_WORD];
}

uint64_t record_function_thread(void)
{
	return torch.thread();
}
