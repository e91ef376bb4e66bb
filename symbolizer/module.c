#include "symbolizer/module.h"

struct symbolizer_module *module_create(const char *path, const char *build_id, struct pool *pool,
					struct debug_search *search, GPtrArray *siblings)
{
	struct symbolizer_module *module = g_new0(struct symbolizer_module, 1);
	module->pool = pool;
	module->search = search;
	module->siblings = siblings;
	module->path = pool_string(pool, path);
	module->build_id = pool_string(pool, build_id);
	module->frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_ptr_array_add(siblings, module);

	module->image = elf_file_open(path, &module->image_problem);
	if (!module->image)
		return module;
	elf_file_release_descriptor(module->image);
	module->modified_ns = module->image->modified_ns;
	if (!build_id)
		module->build_id = pool_string(pool, module->image->build_id);
	else if (g_strcmp0(build_id, module->image->build_id) != 0)
		g_clear_pointer(&module->image, elf_file_close);
	return module;
}

void module_destroy(struct symbolizer_module *module)
{
	if (!module)
		return;
	g_hash_table_destroy(module->frames);
	function_names_destroy(module->names);
	units_destroy(module->units);
	debug_file_close(module->debug);
	symbol_table_destroy(module->symbols);
	elf_file_close(module->debug_elf);
	elf_file_close(module->image);
	g_free(module);
}

/* A debug file found by build id serves even when the module's own file has changed or gone. */
struct symbolizer_module *module_load(struct symbolizer_module *module)
{
	if (module->loaded)
		return module;
	module->loaded = true;
	module->debug_elf = debug_search_find(module->search, module->image, module->build_id);
	module->symbols = symbol_table_create(module->image, module->debug_elf);
	if (!module->debug_elf)
		return module;

	char *why = NULL;
	module->debug = debug_file_open(module->debug_elf, module->search, &why);
	module->debug_problem = pool_take_string(module->pool, why);
	if (module->debug) {
		module->units = units_create(module->debug, module->pool);
		module->names = function_names_create(module->units, module->pool);
	}
	return module;
}

bool module_find_function(struct symbolizer_module *module, uint64_t address, Dwarf_Die *function)
{
	struct unit *unit = module_load(module)->units ? units_find(module->units, address) : NULL;
	return unit && unit_find_function(unit, address, function);
}
