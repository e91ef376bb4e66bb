// attrib promises the time of every kernel that finished 250 ms before the program's end.
#pragma once

#include <unistd.h>

#include <cstdlib>

// Waits that long. Tests on a machine that may be overloaded ask for more with $SETTLE_MS.
inline void settle()
{
	const char *milliseconds = getenv("SETTLE_MS");
	usleep((milliseconds ? atoi(milliseconds) : 250) * 1000);
}
