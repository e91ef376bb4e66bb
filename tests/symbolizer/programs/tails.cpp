#include "common.h"

extern "C" void forward_from_library(const char *label);

volatile int knob;

OUTLINE void last(const char *label)
{
	capture(label); // @last
}

static INLINE void inlined(const char *label)
{
	last(label); // @inlined
}

OUTLINE void first(const char *label)
{
	knob = 0;
	inlined(label); // @first
}

OUTLINE void elsewhere()
{
	knob = 2;
}

OUTLINE void one_way_fits()
{
	if (knob == 1)
		return elsewhere();
	capture("one way fits"); // @one_way_fits
}

OUTLINE void both_ways_fit(const char *label)
{
	if (knob == 1)
		return first("never");
	capture(label);
}

OUTLINE void before_the_fork()
{
	knob = 0;
	both_ways_fit("fork"); // @before_the_fork
}

OUTLINE void through_pointer(void (*function)(const char *))
{
	function("pointer"); // @through_pointer
}

struct task {
	OUTLINE virtual void run()
	{
		capture("virtual");
	}
};

OUTLINE __attribute__((cold)) void unlikely()
{
	knob = 4;
}

// gcc moves the branch into a symbol of its own.
OUTLINE void with_cold_part(int rare)
{
	if (rare) {
		unlikely();
		capture("cold"); // @cold
	}
	knob = 3;
}

int main(int argc, char **)
{
	first("chain");                 // @main_chain
	one_way_fits();                 // @main_one_way
	both_ways_fit("both ways fit"); // @main_both_ways
	before_the_fork();              // @main_fork
	void (*volatile function)(const char *) = capture;
	through_pointer(function); // @main_pointer
	task object, *volatile pointer = &object;
	pointer->run();                  // @main_virtual
	forward_from_library("library"); // @main_library
	capture("direct");               // @main_direct
	with_cold_part(argc);            // @main_cold
	STAY;
}
