#include "cupti_hooks/torch/library.h"

#include <dlfcn.h>
#include <string.h>

#include "cupti_hooks/output/notes.h"
#include "cupti_hooks/support/errand.h"
#include "cupti_hooks/support/id_table.h"
#include "cupti_hooks/support/import_slots.h"
#include "cupti_hooks/torch/backward.h"
#include "cupti_hooks/torch/labels.h"
#include "cupti_hooks/torch/record_function.h"
#include "cupti_hooks/torch/tensors.h"
#include "cupti_hooks/tracing/feature.h"

#define LIBRARY "libtorch_cpu.so"
#define NEXT_NUMBER "_ZN2at15sequence_number17get_and_incrementEv"

enum finding {
	NOT_FOUND,
	ATTACHED,
	REFUSED,
};

/* For whoever has taken the errand: */
static enum finding finding;
static uint64_t examined_at_load_count;
static struct id_table examined; /* by name and address */

static struct id_key key_of(const struct dl_phdr_info *module)
{
	struct id_key key = id_key_of(module->dlpi_name, strlen(module->dlpi_name));
	key.high += module->dlpi_addr;
	return key;
}

static int is_pytorch(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	return strstr(module->dlpi_name, "libtorch_cpu") != NULL;
}

static int needs_patch(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	if (id_table_get(&examined, key_of(module)))
		return false;
	if (import_slots_has(module, NEXT_NUMBER))
		return true;
	id_table_put(&examined, key_of(module), 1);
	return false;
}

/* Skips those that another thread is still loading, whose slots the loader has yet to fill. */
static int patch_module(struct dl_phdr_info *module, size_t size, void *load_count)
{
	(void)size;
	if (module->dlpi_adds != *(const uint64_t *)load_count)
		return 1;
	struct id_key key = key_of(module);
	if (!id_table_get(&examined, key) && id_table_put(&examined, key, 1))
		import_slots_replace(module, NEXT_NUMBER, backward_number_node);
	return 0;
}

static enum finding connect(void *library)
{
	struct backward_functions functions = {
		.next_number = dlsym(library, NEXT_NUMBER),
		.current_pass = dlsym(library, "_ZN5torch8autograd25get_current_graph_task_idEv"),
	};
	if (!functions.next_number || !functions.current_pass || !record_function_bind(library)) {
		note(SPOOL_NOTE_TORCH_LAYOUT, "this build of PyTorch has a layout that attrib does "
					      "not know, so backward work "
					      "stays on the line of backward(), and "
					      "record_function labels are no ranges; use "
					      "a version that docs/python.md lists");
		return REFUSED;
	}
	backward_start(functions);
	labels_start();
	return ATTACHED;
}

static bool has_new_library(void)
{
	uint64_t load_count = import_slots_load_count();
	if (load_count == examined_at_load_count)
		return false;
	if (tensors_can_attach() ||
	    (finding != REFUSED &&
	     dl_iterate_phdr(finding == ATTACHED ? needs_patch : is_pytorch, NULL)))
		return true;
	examined_at_load_count = load_count;
	return false;
}

static void examine_new_libraries(void)
{
	uint64_t load_count = import_slots_load_count();
	tensors_attach();
	/* This waits for any loading that is under way. The handle is kept, so that it stays. */
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	if (library && finding == NOT_FOUND)
		finding = connect(library);
	if (finding != ATTACHED || !dl_iterate_phdr(patch_module, &load_count))
		examined_at_load_count = load_count;
}

void torch_attach(void)
{
	static struct errand errand = {.is_needed = has_new_library, .run = examine_new_libraries};
	errand_do(&errand);
}

const struct feature torch_feature = {.start = torch_attach};
