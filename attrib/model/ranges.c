#include "attrib/model/ranges.h"

#include <string.h>

#define MAX_PATH_BYTES 8192

static const char *const library_domains[] = {
	"CCCL",     "cub",      "thrust", "NCCL",   "NVSHMEM",  "cuBLAS", "cuBLASLt", "cuDNN",
	"cuSPARSE", "cuSOLVER", "cuFFT",  "cuRAND", "cuTENSOR", "librmm", "MPI",
};

bool range_is_library(const struct profile *profile, uint32_t range)
{
	const char *domain = profile_range(profile, range)->domain;

	for (size_t i = 0; domain && i < G_N_ELEMENTS(library_domains); i++) {
		if (g_ascii_strcasecmp(domain, library_domains[i]) == 0)
			return true;
	}
	return false;
}

char *range_path(const struct profile *profile, uint32_t range)
{
	g_autoptr(GString) path = g_string_new(NULL);
	bool found = false;

	for (; range; range = profile_range(profile, range)->parent) {
		const char *name = profile_range(profile, range)->name;

		if (range_is_library(profile, range))
			continue;
		if (found)
			g_string_prepend_c(path, '/');
		found = true;
		if (path->len >= MAX_PATH_BYTES) {
			g_string_prepend(path, "...");
			break;
		}
		if (!name || !*name)
			name = "(unnamed)";
		g_string_prepend_len(path, name, (gssize)strnlen(name, MAX_PATH_BYTES));
	}
	return found ? g_strdup(path->str) : NULL;
}
