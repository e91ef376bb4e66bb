/* embedding LIBPYTHON SOURCE: starts CUDA, and only then loads Python and runs SOURCE. */
#include <cuda.h>
#include <dlfcn.h>

int main(int argc, char **argv)
{
	void *python = argc == 3 && cuInit(0) == CUDA_SUCCESS
			       ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL)
			       : NULL;
	if (!python)
		return 2;
	void (*initialize)(void) = dlsym(python, "Py_Initialize");
	int (*run_source)(const char *) = dlsym(python, "PyRun_SimpleString");
	initialize();
	int status = run_source(argv[2]);
	return status != 0;
}
