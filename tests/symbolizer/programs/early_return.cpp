#include "common.h"

#define TEN(x) x x x x x x x x x x

volatile int sink;

void work(int count, const char *label)
{
	if (count == 0)
		return;
	for (int i = 0; i < count; i++) {
		TEN(sink = 1; sink = 2; sink = 3;)
		capture(label); // @work
		TEN(sink = 4; sink = 5;)
	}
}

OUTLINE void recurse(int levels)
{
	if (levels == 0)
		capture("recursion"); // @bottom
	else
		recurse(levels - 1); // @recurse
	STAY;
}

int main(int argc, char **)
{
	work(argc, "first");  // @main_first
	work(argc, "second"); // @main_second
	recurse(2);           // @main_recurse
	STAY;
}
