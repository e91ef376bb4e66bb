#pragma once

// A comment of "@" and a name marks a line for the tests.

extern "C" void capture(const char *label);

#define INLINE inline __attribute__((always_inline))
#ifdef __clang__
#define OUTLINE __attribute__((noinline))
#else
#define OUTLINE __attribute__((noipa))
#endif

// After a call, keeps it from becoming a tail call.
#define STAY asm volatile("")

namespace library
{
template <typename Body> INLINE void apply(Body body)
{
	body(); // @apply
	STAY;
}
} // namespace library
