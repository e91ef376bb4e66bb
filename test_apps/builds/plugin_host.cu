// Loads, runs and unloads each plug-in that its arguments name; the Nth launches N kernels.
// Prints the address of each plug-in's entry point.
#include <dlfcn.h>

#include "../support.cuh"

int main(int argc, char **argv)
{
	check(cudaFree(nullptr));
	for (int i = 1; i < argc; i++) {
		void *plugin = dlopen(argv[i], RTLD_NOW);
		if (!plugin) {
			fprintf(stderr, "%s\n", dlerror());
			return 1;
		}
		auto run = reinterpret_cast<int (*)(int)>(dlsym(plugin, "run_plugin"));
		printf("%p\n", reinterpret_cast<void *>(run));
		check(run(i));
		dlclose(plugin);
	}
}
