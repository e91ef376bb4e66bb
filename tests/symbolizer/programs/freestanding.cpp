// Built for another architecture, and never run.
#include "common.h"

extern "C" OUTLINE void leaf()
{
	capture("leaf"); // @leaf
	STAY;
}

extern "C" __attribute__((visibility("hidden"))) OUTLINE void hop()
{
	leaf(); // @hop
}

extern "C" void root()
{
	hop(); // @root
	STAY;
}
