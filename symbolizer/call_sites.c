#include "symbolizer/call_sites.h"

#include "symbolizer/die.h"

/* DWARF 5 adopted gcc's extension under new numbers, and both are in use. */

static bool is_tail_call(Dwarf_Die *site)
{
	return dwarf_hasattr(site, DW_AT_call_tail_call) ||
	       dwarf_hasattr(site, DW_AT_GNU_tail_call);
}

static uint64_t return_address(Dwarf_Die *site)
{
	uint64_t address = die_address(site, DW_AT_call_return_pc);
	return address ? address : die_address(site, DW_AT_low_pc);
}

static bool lists_all_tail_calls(Dwarf_Die *function)
{
	return dwarf_hasattr(function, DW_AT_call_all_calls) ||
	       dwarf_hasattr(function, DW_AT_call_all_tail_calls) ||
	       dwarf_hasattr(function, DW_AT_GNU_all_call_sites) ||
	       dwarf_hasattr(function, DW_AT_GNU_all_tail_call_sites);
}

static void collect_sites(Dwarf_Die *scope, GArray *sites, int depth)
{
	FOR_EACH_CHILD (child, scope) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			g_array_append_val(sites, child);
		else if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
			 depth < DIE_MAX_DEPTH)
			collect_sites(&child, sites, depth + 1);
	}
}

static GArray *call_sites_of(Dwarf_Die *function)
{
	GArray *sites = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	collect_sites(function, sites, 0);
	return sites;
}

static bool find_origin(Dwarf_Die *site, Dwarf_Die *origin)
{
	return die_reference(site, DW_AT_call_origin, origin) ||
	       die_reference(site, DW_AT_abstract_origin, origin);
}

static struct destination origin_of(Dwarf_Die *site)
{
	Dwarf_Die origin;
	if (!find_origin(site, &origin))
		return (struct destination){0};
	const char *name = die_linkage_name(&origin);
	if (!name && dwarf_hasattr(&origin, DW_AT_low_pc))
		return (struct destination){.address = die_address(&origin, DW_AT_low_pc)};
	return (struct destination){.name = name ? name : die_string(&origin, DW_AT_name)};
}

struct destination call_destination(struct symbolizer_module *module, uint64_t address)
{
	module_load(module);
	struct destination destination =
		branch_before(module->image, module->symbols, address, BRANCH_CALL);
	Dwarf_Die function;
	if (destination_is_known(destination) ||
	    !module_find_function(module, address - 1, &function))
		return destination;

	g_autoptr(GArray) sites = call_sites_of(&function);
	for (size_t i = 0; i < sites->len; i++) {
		Dwarf_Die *site = &g_array_index(sites, Dwarf_Die, i);
		if (!is_tail_call(site) && return_address(site) == address)
			return origin_of(site);
	}
	return destination;
}

static bool has_parameters(Dwarf_Die *function)
{
	FOR_EACH_CHILD (child, function)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter)
			return true;
	return false;
}

bool call_takes_arguments(struct symbolizer_module *module, uint64_t address)
{
	Dwarf_Die function, origin;
	if (!module_find_function(module, address - 1, &function))
		return false;
	g_autoptr(GArray) sites = call_sites_of(&function);
	for (size_t i = 0; i < sites->len; i++) {
		Dwarf_Die *site = &g_array_index(sites, Dwarf_Die, i);
		if (return_address(site) == address)
			return find_origin(site, &origin) && has_parameters(&origin);
	}
	return false;
}

/* gcc gives the address after the jump, and clang that of the jump. */
static struct tail_call read_tail_call(struct symbolizer_module *module, Dwarf_Die *site)
{
	struct tail_call call = {.address = return_address(site)};
	if (call.address) {
		call.destination =
			branch_before(module->image, module->symbols, call.address, BRANCH_JUMP);
	} else {
		uint64_t jump = die_address(site, DW_AT_call_pc);
		call.address = jump + 1;
		call.destination = jump_at(module->image, module->symbols, jump);
	}
	if (!destination_is_known(call.destination))
		call.destination = origin_of(site);
	return call;
}

GArray *function_tail_calls(struct symbolizer_module *module, Dwarf_Die *function)
{
	if (!lists_all_tail_calls(function))
		return NULL;
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct tail_call));
	g_autoptr(GArray) sites = call_sites_of(function);
	for (size_t i = 0; i < sites->len; i++) {
		Dwarf_Die *site = &g_array_index(sites, Dwarf_Die, i);
		if (is_tail_call(site)) {
			struct tail_call call = read_tail_call(module, site);
			g_array_append_val(calls, call);
		}
	}
	return calls;
}
