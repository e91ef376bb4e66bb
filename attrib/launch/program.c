#include "attrib/launch/program.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The first cubins are enough to tell, and a library's fat binary can be a gigabyte. */
#define FATBIN_SCAN_BYTES (4 << 20)

static bool check_runnable(const char *path, bool *exists, struct error *err)
{
	struct stat info;

	*exists = stat(path, &info) == 0;
	if (!*exists) {
		*exists = errno != ENOENT && errno != ENOTDIR;
		return error_from_errno(err, "cannot run %s", path);
	}
	if (S_ISDIR(info.st_mode))
		return error_set(err, "cannot run %s: it is a folder", path);
	if (access(path, X_OK) == 0)
		return true;
	if (g_str_has_suffix(path, ".py"))
		return error_set(err, "%s is not executable. Try: attrib run python %s", path,
				 path);
	if (g_str_has_suffix(path, ".cu"))
		return error_set(err,
				 "%s is a source file. Build it with nvcc -g, and run the result",
				 path);
	return error_set(err, "%s is not executable. Try: chmod +x %s", path, path);
}

static char *locate(const char *name, bool *exists, struct error *err)
{
	if (strchr(name, '/'))
		return check_runnable(name, exists, err) ? g_strdup(name) : NULL;

	char *path = g_find_program_in_path(name);
	if (path)
		return path;
	g_autofree char *here = g_strconcat("./", name, NULL);
	if (!g_file_test(here, G_FILE_TEST_IS_REGULAR))
		error_set(err, "cannot run '%s': no such program on PATH", name);
	else if (check_runnable(here, exists, err))
		error_set(err, "cannot run '%s': no such program on PATH. Did you mean %s?", name,
			  here);
	*exists = false;
	return NULL;
}

static char *read_interpreter(int fd)
{
	char line[512] = {0};

	if (pread(fd, line, sizeof line - 1, 0) < 2 || !g_str_has_prefix(line, "#!"))
		return NULL;
	line[strcspn(line, "\r\n")] = '\0';

	g_auto(GStrv) words = g_strsplit_set(line + 2, " \t", -1);
	for (char **word = words; *word; word++)
		if (**word && **word != '-' && !strchr(*word, '=') &&
		    !g_str_has_suffix(*word, "/env"))
			return g_find_program_in_path(*word);
	return NULL;
}

static int number_after(const char *prefix, const char *text, size_t size)
{
	const char *found = memmem(text, size, prefix, strlen(prefix));
	char digits[4] = {0};

	if (!found)
		return 0;
	found += strlen(prefix);
	memcpy(digits, found, MIN(sizeof digits - 1, (size_t)(text + size - found)));
	return (int)strtol(digits, NULL, 10);
}

static void set_run_paths(struct program *program, const char *list)
{
	g_autofree char *origin =
		g_path_get_dirname(program->real_path ? program->real_path : program->path);
	g_autoptr(GString) expanded = g_string_new(list);

	g_string_replace(expanded, "${ORIGIN}", origin, 0);
	g_string_replace(expanded, "$ORIGIN", origin, 0);
	g_strfreev(program->run_paths);
	program->run_paths = g_strsplit(expanded->str, ":", -1);
}

static void read_dynamic_section(struct program *program, Elf *elf, Elf_Scn *section,
				 size_t strings)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_RUNPATH &&
		    entry.d_tag != DT_RPATH)
			continue;
		const char *text = elf_strptr(elf, strings, entry.d_un.d_val);
		if (!text)
			continue;
		program->is_static = false;
		if (entry.d_tag != DT_NEEDED)
			set_run_paths(program, text);
		else if (g_str_has_prefix(text, "libcudart.so."))
			program->cuda_major = number_after(".so.", text, strlen(text));
	}
}

/* A static runtime has no soname to go by. Cubins name their compiler from CUDA 12.8 on, and only
 * CUDA 12's runtime has this _v2 symbol. */
static int major_from_section(const char *name, Elf_Scn *section)
{
	static const char only_in_12[] = "cudaGetDeviceProperties_v2";
	Elf_Data *data = elf_rawdata(section, NULL);

	if (!data || !data->d_buf)
		return 0;
	if (g_str_equal(name, ".nv_fatbin"))
		return number_after("Cuda compilation tools, release ", data->d_buf,
				    MIN(data->d_size, FATBIN_SCAN_BYTES));
	return memmem(data->d_buf, data->d_size, only_in_12, sizeof only_in_12) ? 12 : 0;
}

static void read_sections(struct program *program, Elf *elf)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	program->is_elf = true;
	program->is_static = elf_nextscn(elf, NULL) != NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;
		if (!name)
			continue;
		bool is_fatbin = g_str_equal(name, ".nv_fatbin");
		program->has_kernels |= is_fatbin;
		if (header.sh_type == SHT_DYNAMIC)
			read_dynamic_section(program, elf, section, header.sh_link);
		else if (!program->cuda_major && (is_fatbin || g_str_equal(name, ".strtab")))
			program->cuda_major = major_from_section(name, section);
	}
}

static void inspect(struct program *program)
{
	int fd = program->fd;
	struct stat info;

	if (fd < 0 || fstat(fd, &info) != 0)
		return;
	program->changes_user = info.st_mode & (S_ISUID | S_ISGID);
	program->interpreter = read_interpreter(fd);

	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(elf) == ELF_K_ELF)
		read_sections(program, elf);
	elf_end(elf);
}

struct program *program_find(const char *name, bool *exists, struct error *err)
{
	char *path = locate(name, exists, err);
	if (!path)
		return NULL;

	struct program *program = g_new0(struct program, 1);
	program->path = path;
	program->real_path = realpath(path, NULL);
	program->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	program->run_paths = g_new0(char *, 1);
	inspect(program);
	return program;
}

void program_destroy(struct program *program)
{
	if (!program)
		return;
	auto_close(&program->fd);
	g_free(program->path);
	free(program->real_path);
	g_free(program->interpreter);
	g_strfreev(program->run_paths);
	g_free(program);
}

char *program_lasting_path(const struct program *program)
{
	g_autofree char *self = realpath("/proc/self", NULL);

	return self && program->real_path && program->fd >= 0
		       ? g_strdup_printf("%s/fd/%d", self, program->fd)
		       : NULL;
}

bool program_is_python(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return g_regex_match_simple("^python[0-9.]*t?$", name, 0, 0);
}
