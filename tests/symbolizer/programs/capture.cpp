// A library that prints its caller's stack, as `symbolize` reads it, under a "# LABEL" line.
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

extern "C" void capture(const char *label)
{
	void *addresses[64];
	int depth = backtrace(addresses, 64);
	printf("# %s\n", label);
	for (int i = 0; i < depth; i++) {
		Dl_info info;
		link_map *map;
		if (!dladdr1(addresses[i], &info, (void **)&map, RTLD_DL_LINKMAP))
			continue;
		char *path = realpath(*map->l_name ? map->l_name : "/proc/self/exe", nullptr);
		printf("%lx - %s\n", (unsigned long)addresses[i] - map->l_addr, path);
		free(path);
	}
	printf("\n");
}
