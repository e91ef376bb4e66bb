#include "cupti_hooks/python/quick_exit.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cupti_hooks/python/interpreter.h"

typedef void exit_function(int status);

static void (*before_exit)(void);

static void exit_after_handler(int status)
{
	before_exit();
	_exit(status);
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

static exit_function **find_entry(const struct dl_phdr_info *module, int64_t table_tag,
				  int64_t size_tag)
{
	const ElfW(Sym) *symbols = (const void *)dynamic_value(module, DT_SYMTAB);
	const char *names = (const char *)dynamic_value(module, DT_STRTAB);
	const ElfW(Rela) *table = (const void *)dynamic_value(module, table_tag);
	size_t count =
		symbols && names && table ? dynamic_value(module, size_tag) / sizeof *table : 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t type = ELF64_R_TYPE(table[i].r_info);
		if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
		    strcmp(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, "_exit") == 0)
			return (exit_function **)(module->dlpi_addr + table[i].r_offset);
	}
	return NULL;
}

/* The loader makes the whole pages of the RELRO segment read-only. */
static void replace_entry(const struct dl_phdr_info *module, exit_function **entry)
{
	const ElfW(Phdr) *relro = find_segment(module, PT_GNU_RELRO);
	uintptr_t page_bytes = getpagesize(), mask = ~(page_bytes - 1);
	uintptr_t start = relro ? module->dlpi_addr + relro->p_vaddr : 0;
	struct address_range sealed = {start & mask, relro ? (start + relro->p_memsz) & mask : 0};
	void *page = (void *)((uintptr_t)entry & mask);
	bool is_sealed = range_holds(sealed, (uintptr_t)entry);
	if (is_sealed && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
		return;
	*entry = exit_after_handler;
	if (is_sealed)
		mprotect(page, page_bytes, PROT_READ);
}

static int patch_interpreter(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	const ElfW(Phdr) *first = find_segment(module, PT_LOAD);
	if (!first || !range_holds(python.machinery, module->dlpi_addr + first->p_vaddr))
		return 0;
	exit_function **entry = find_entry(module, DT_JMPREL, DT_PLTRELSZ);
	if (!entry)
		entry = find_entry(module, DT_RELA, DT_RELASZ);
	if (entry)
		replace_entry(module, entry);
	return 1;
}

void quick_exit_catch(void (*handler)(void))
{
	before_exit = handler;
	if (interpreter_find())
		dl_iterate_phdr(patch_interpreter, NULL);
}
