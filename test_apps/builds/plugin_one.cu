// Compiles to the same code as plugin_two.cu, so that their stacks are equal address for address.
__global__ void plugin_one()
{
}

extern "C" int run_plugin(int count)
{
	for (int i = 0; i < count; i++)
		plugin_one<<<1, 1>>>(); // expect: plugin_one (kernels=4)
	return cudaDeviceSynchronize();
}
