#include "cupti_hooks/support/import_slots.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int copy_if_named(struct dl_phdr_info *module, size_t size, void *context)
{
	(void)size;
	struct dl_phdr_info *found = context;
	if (strncmp(basename(module->dlpi_name), found->dlpi_name, strlen(found->dlpi_name)) != 0)
		return false;
	*found = (struct dl_phdr_info){.dlpi_addr = module->dlpi_addr,
				       .dlpi_name = module->dlpi_name,
				       .dlpi_phdr = module->dlpi_phdr,
				       .dlpi_phnum = module->dlpi_phnum};
	return true;
}

bool import_slots_find_module(const char *prefix, struct dl_phdr_info *found)
{
	found->dlpi_name = prefix;
	return dl_iterate_phdr(copy_if_named, found);
}

static const ElfW(Phdr) * find_segment(const struct dl_phdr_info *module, uint32_t type)
{
	for (size_t i = 0; i < module->dlpi_phnum; i++)
		if (module->dlpi_phdr[i].p_type == type)
			return &module->dlpi_phdr[i];
	return NULL;
}

/* glibc has added the load bias to the addresses among these. */
static uintptr_t dynamic_value(const struct dl_phdr_info *module, int64_t tag)
{
	const ElfW(Phdr) *segment = find_segment(module, PT_DYNAMIC);
	if (!segment || !(segment->p_flags & PF_W))
		return 0;
	const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + segment->p_vaddr);
	while (entry->d_tag != DT_NULL && entry->d_tag != tag)
		entry++;
	return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* Returns true to end the search at this slot. */
typedef bool slot_test(const char *symbol, const void **slot, const void *context);

static const void **find_in_table(const struct dl_phdr_info *module, slot_test *test,
				  const void *context, int64_t table_tag, int64_t size_tag)
{
	const ElfW(Sym) *symbols = (const void *)dynamic_value(module, DT_SYMTAB);
	const char *names = (const char *)dynamic_value(module, DT_STRTAB);
	const ElfW(Rela) *table = (const void *)dynamic_value(module, table_tag);
	size_t count =
		symbols && names && table ? dynamic_value(module, size_tag) / sizeof *table : 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t type = ELF64_R_TYPE(table[i].r_info);
		const void **slot = (const void **)(module->dlpi_addr + table[i].r_offset);
		if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
		    test(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, slot, context))
			return slot;
	}
	return NULL;
}

/* The loader makes the whole pages of the RELRO segment read-only. */
static bool write_slot(const struct dl_phdr_info *module, const void **slot, const void *value)
{
	const ElfW(Phdr) *relro = find_segment(module, PT_GNU_RELRO);
	uintptr_t page_bytes = getpagesize(), mask = ~(page_bytes - 1);
	uintptr_t start = relro ? module->dlpi_addr + relro->p_vaddr : 0;
	uintptr_t page = (uintptr_t)slot & mask;
	bool is_sealed =
		relro && page >= (start & mask) && page < ((start + relro->p_memsz) & mask);
	if (is_sealed && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
		return false;
	__atomic_store_n(slot, value, __ATOMIC_RELEASE);
	if (is_sealed)
		mprotect((void *)page, page_bytes, PROT_READ);
	return true;
}

static const void **find_slot(const struct dl_phdr_info *module, slot_test *test,
			      const void *context)
{
	return find_in_table(module, test, context, DT_JMPREL, DT_PLTRELSZ)
		       ?: find_in_table(module, test, context, DT_RELA, DT_RELASZ);
}

static bool is_named(const char *symbol, const void **slot, const void *name)
{
	(void)slot;
	return strcmp(symbol, name) == 0;
}

bool import_slots_has(const struct dl_phdr_info *module, const char *symbol)
{
	return find_slot(module, is_named, symbol) != NULL;
}

bool import_slots_replace(const struct dl_phdr_info *module, const char *symbol,
			  const void *replacement)
{
	const void **slot = find_slot(module, is_named, symbol);
	return slot && write_slot(module, slot, replacement);
}

struct rewriting {
	const struct dl_phdr_info *module;
	slot_rewriter *rewrite;
	void *context;
};

static bool rewrite_slot(const char *symbol, const void **slot, const void *context)
{
	const struct rewriting *rewriting = context;
	(void)symbol;
	const void *replacement = rewriting->rewrite(*slot, rewriting->context);
	if (replacement)
		write_slot(rewriting->module, slot, replacement);
	return false;
}

void import_slots_rewrite(const struct dl_phdr_info *module, slot_rewriter *rewrite, void *context)
{
	find_slot(module, rewrite_slot, &(struct rewriting){module, rewrite, context});
}

static int read_load_count(struct dl_phdr_info *module, size_t size, void *count)
{
	(void)size;
	*(uint64_t *)count = module->dlpi_adds;
	return 1;
}

uint64_t import_slots_load_count(void)
{
	uint64_t count = 0;
	dl_iterate_phdr(read_load_count, &count);
	return count;
}
