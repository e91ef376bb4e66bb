/* A driver-API program for the stand-in CUDA. Its arguments are steps, taken in order:
 *
 *	launch N	launches N kernels and waits; "rank" stands for its rank plus one
 *	plugin PATH	loads a build of this file, calls its launch(1), and unloads it
 *	ready		says so on stdout
 *	wait		for a line on stdin
 *	sleep MS
 *	exit STATUS
 *
 * Tests compile it as they go, so it declares the few driver functions itself. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuCtxSynchronize(void);
int cuModuleLoadData(void **module, const void *image);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
		   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
		   void *stream, void **arguments, void **extra);

static void check(int result)
{
	if (result != 0)
		abort();
}

void launch(long count)
{
	void *context, *module, *kernel;

	check(cuInit(0));
	check(cuDevicePrimaryCtxRetain(&context, 0));
	check(cuCtxSetCurrent(context));
	check(cuModuleLoadData(&module, "an image"));
	check(cuModuleGetFunction(&kernel, module, "work"));
	for (long i = 0; i < count; i++)
		check(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL)); /* the site */
	check(cuCtxSynchronize());
}

static long rank(void)
{
	static const char *const variables[] = {"RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"};

	for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
		const char *value = getenv(variables[i]);
		if (value)
			return strtol(value, NULL, 10);
	}
	return 0;
}

static void call_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	void (*its_launch)(long) = plugin ? dlsym(plugin, "launch") : NULL;

	if (!its_launch)
		abort();
	printf("%p\n", (void *)its_launch);
	its_launch(1);
	dlclose(plugin);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i];
		bool is_bare = strcmp(step, "ready") == 0 || strcmp(step, "wait") == 0;
		const char *value = !is_bare && i + 1 < argc ? argv[++i] : "";
		long number = strcmp(value, "rank") == 0 ? rank() + 1 : strtol(value, NULL, 10);

		if (strcmp(step, "launch") == 0)
			launch(number);
		else if (strcmp(step, "plugin") == 0)
			call_plugin(value);
		else if (strcmp(step, "ready") == 0)
			check(puts("ready") < 0 || fflush(stdout) != 0);
		else if (strcmp(step, "wait") == 0)
			check(getchar() != '\n');
		else if (strcmp(step, "sleep") == 0)
			usleep(number * 1000);
		else
			return (int)number;
	}
	return 0;
}
