/* A frame that dlclose can take away. */
#ifndef PLUGIN_NAME
#define PLUGIN_NAME ""
#endif
const char plugin_name[16] = PLUGIN_NAME;

void plugin_call(void (*function)(void *), void *argument)
{
	function(argument);
	__asm__ volatile("" ::: "memory");
}
