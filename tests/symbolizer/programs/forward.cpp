#include "common.h"

extern "C" void forward_from_library(const char *label)
{
	capture(label); // @forward
}

// Follows an exported function, whose name it must not get once the library is stripped.
static OUTLINE void internal()
{
	capture("internal");
	STAY;
}

extern "C" void call_internal()
{
	internal();
	STAY;
}
