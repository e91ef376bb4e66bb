#include "common.h"

#ifndef LINKAGE
#define LINKAGE
#endif

LINKAGE __attribute__((noinline)) void left(const char *label)
{
	capture(label); // @left
	capture("ignored");
}

LINKAGE __attribute__((noinline)) void right(const char *label)
{
	capture(label); // @right
	capture("ignored");
}

int main(int, char **argv)
{
	left(argv[1]);  // @main_left
	right(argv[2]); // @main_right
	capture("single");
	STAY;
}
