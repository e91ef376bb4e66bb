#include "common.h"

#define TEN(x) x x x x x x x x x x

volatile int sink;

// The linker drops this, and leaves its rows from address 0 to beyond the start of main.
void unused()
{
	TEN(TEN(TEN(sink = 1; sink = 2;)))
}

int main()
{
	capture("live"); // @live
	STAY;
}
