/* Small conveniences over libdw's debugging information entries. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/* Bounds recursion over damaged input. Real nesting, even of Thrust's inlines, stays below 200. */
#define DIE_MAX_DEPTH 1000

#define FOR_EACH_CHILD(child, parent)                                                              \
	for (Dwarf_Die child = die_first_child(parent); (child).addr; die_advance(&(child)))

/* These two leave `addr` NULL where there is none. */
static inline Dwarf_Die die_first_child(Dwarf_Die *parent)
{
	Dwarf_Die child;
	return dwarf_child(parent, &child) == 0 ? child : (Dwarf_Die){0};
}

static inline void die_advance(Dwarf_Die *die)
{
	if (dwarf_siblingof(die, die) != 0)
		die->addr = NULL;
}

/* 0 without the attribute. */
static inline Dwarf_Word die_number(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static inline Dwarf_Addr die_address(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr value;
	return dwarf_formaddr(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static inline bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;
	return dwarf_formref_die(dwarf_attr(die, name, &attribute), target) != NULL;
}

/* Also looks in the entries that this one is an instance or the definition of. */
static inline const char *die_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static inline const char *die_linkage_name(Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_linkage_name);
	return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}
