// Compiles to the same code as plugin_one.cu, so that their stacks are equal address for address.
// Only the names and the lines differ.
__global__ void plugin_two()
{
}

extern "C" int run_plugin(int count)
{
	for (int i = 0; i < count; i++)
		plugin_two<<<1, 1>>>(); // expect: plugin_two (kernels=2)
	return cudaDeviceSynchronize();
}
