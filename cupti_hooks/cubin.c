#include "cupti_hooks/cubin.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "cupti_hooks/base.h"

enum {
	STO_CUDA_ENTRY = 0x10, /* in st_other: a kernel */
};

/* A cubin may lie at any alignment, so its structures are copied out. */
struct cubin {
	const uint8_t *bytes;
	size_t size;
	Elf64_Ehdr header;
	Elf64_Shdr symbols, names;
	size_t symbol_count;
};

/* For each section, a list of the relocation sections that apply to it; 0 ends a list. */
struct relocation_index {
	uint16_t first, next;
};

/* From one kernel, through all that it reaches. */
struct search {
	const struct cubin *cubin;
	const struct relocation_index *relocations;
	uint32_t *reached_by; /* for each symbol, the last kernel whose search came to it */
	uint32_t *queue;
	size_t queued;
	uint32_t kernel;
	bool launches;
};

static bool lies_within(const struct cubin *cubin, uint64_t offset, uint64_t length)
{
	return offset <= cubin->size && length <= cubin->size - offset;
}

/* Zeroed, unless it exists and its contents are in the file. */
static Elf64_Shdr section_at(const struct cubin *cubin, size_t index)
{
	Elf64_Shdr section = {0};
	if (index < cubin->header.e_shnum)
		memcpy(&section, cubin->bytes + cubin->header.e_shoff + index * sizeof section,
		       sizeof section);
	return lies_within(cubin, section.sh_offset, section.sh_size) ? section : (Elf64_Shdr){0};
}

static Elf64_Sym symbol_at(const struct cubin *cubin, size_t index)
{
	Elf64_Sym symbol;
	memcpy(&symbol, cubin->bytes + cubin->symbols.sh_offset + index * sizeof symbol,
	       sizeof symbol);
	return symbol;
}

static const char *name_of(const struct cubin *cubin, size_t index)
{
	size_t offset = symbol_at(cubin, index).st_name;
	return offset < cubin->names.sh_size
		       ? (const char *)cubin->bytes + cubin->names.sh_offset + offset
		       : "";
}

static bool is_kernel(const struct cubin *cubin, size_t index)
{
	Elf64_Sym symbol = symbol_at(cubin, index);
	return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & STO_CUDA_ENTRY;
}

static bool is_launch_function(const char *name)
{
	static const char *const prefixes[] = {"__cudaCDP2LaunchDevice", "cudaLaunchDevice"};
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}

static bool cubin_open(struct cubin *cubin)
{
	Elf64_Ehdr *header = &cubin->header;
	if (!cubin->bytes || cubin->size < sizeof *header)
		return false;
	memcpy(header, cubin->bytes, sizeof *header);
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_shentsize != sizeof(Elf64_Shdr) ||
	    !lies_within(cubin, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
		return false;
	for (size_t i = 0; i < header->e_shnum && cubin->symbols.sh_type != SHT_SYMTAB; i++)
		cubin->symbols = section_at(cubin, i);
	cubin->names = section_at(cubin, cubin->symbols.sh_link);
	cubin->symbol_count = cubin->symbols.sh_size / sizeof(Elf64_Sym);
	return cubin->symbols.sh_type == SHT_SYMTAB && cubin->names.sh_size > 0 &&
	       cubin->bytes[cubin->names.sh_offset + cubin->names.sh_size - 1] == '\0';
}

static bool has_launch_function(const struct cubin *cubin)
{
	for (size_t i = 0; i < cubin->symbol_count; i++)
		if (is_launch_function(name_of(cubin, i)))
			return true;
	return false;
}

static struct relocation_index *index_relocations(const struct cubin *cubin)
{
	size_t count = cubin->header.e_shnum;
	struct relocation_index *index = calloc(count + 1, sizeof *index);
	for (size_t i = 1; index && i < count; i++) {
		Elf64_Shdr section = section_at(cubin, i);
		if ((section.sh_type == SHT_REL || section.sh_type == SHT_RELA) &&
		    section.sh_info > 0 && section.sh_info < count) {
			index[i].next = index[section.sh_info].first;
			index[section.sh_info].first = i;
		}
	}
	return index;
}

static void reach(struct search *search, size_t symbol)
{
	const struct cubin *cubin = search->cubin;
	if (symbol >= cubin->symbol_count || search->reached_by[symbol] == search->kernel)
		return;
	search->reached_by[symbol] = search->kernel;
	if (is_launch_function(name_of(cubin, symbol)))
		search->launches = true;
	else if (ELF64_ST_TYPE(symbol_at(cubin, symbol).st_info) == STT_FUNC)
		search->queue[search->queued++] = symbol;
}

static void follow_references(struct search *search, size_t function)
{
	const struct cubin *cubin = search->cubin;
	size_t code = symbol_at(cubin, function).st_shndx;
	if (code >= cubin->header.e_shnum)
		return;
	for (size_t i = search->relocations[code].first; i; i = search->relocations[i].next) {
		Elf64_Shdr section = section_at(cubin, i);
		size_t size = section.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
		for (size_t at = 0; at + size <= section.sh_size; at += size) {
			Elf64_Rela relocation = {0};
			memcpy(&relocation, cubin->bytes + section.sh_offset + at, size);
			/* With an addend it is a return address within the function itself. */
			if (relocation.r_addend == 0)
				reach(search, ELF64_R_SYM(relocation.r_info));
		}
	}
}

static void report_parent(const struct search *search, cubin_parent_handler *handler)
{
	AUTO_FREE char *children = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&children, &length);
	if (!out)
		return;
	for (size_t i = 0; i < search->queued; i++)
		if (is_kernel(search->cubin, search->queue[i]))
			fprintf(out, "%s%s", ftell(out) ? "\n" : "",
				name_of(search->cubin, search->queue[i]));
	if (fclose(out) == 0)
		handler(name_of(search->cubin, search->kernel), children);
}

void cubin_find_parents(const void *bytes, size_t size, cubin_parent_handler *handler)
{
	struct cubin cubin = {.bytes = bytes, .size = size};
	if (!cubin_open(&cubin) || !has_launch_function(&cubin))
		return;
	AUTO_FREE struct relocation_index *relocations = index_relocations(&cubin);
	AUTO_FREE uint32_t *reached_by = calloc(cubin.symbol_count, sizeof *reached_by);
	AUTO_FREE uint32_t *queue = calloc(cubin.symbol_count, sizeof *queue);
	if (!relocations || !reached_by || !queue)
		return;
	for (uint32_t kernel = 1; kernel < cubin.symbol_count; kernel++) {
		if (!is_kernel(&cubin, kernel))
			continue;
		struct search search = {&cubin, relocations, reached_by, queue, .kernel = kernel};
		follow_references(&search, kernel);
		for (size_t i = 0; i < search.queued; i++)
			follow_references(&search, queue[i]);
		if (search.launches)
			report_parent(&search, handler);
	}
}
