#include "common.h"

volatile int knob;

OUTLINE void choose(int way)
{
	switch (way) {
	case 0:
		capture("zero"); // @zero
		break;
	case 1:
		capture("one"); // @one
		break;
	default:
		capture("two"); // @two
	}
	knob = 1;
}

// The branches meet before the call, which has one line.
OUTLINE void rejoin(int way)
{
	if (way)
		knob = 2;
	else
		knob = knob + 3;
	capture("rejoined"); // @rejoined
	knob = 1;
}

int main(int argc, char **)
{
	for (int way = 0; way < 3 * argc; way++)
		choose(way); // @main_choose
	rejoin(argc);
	STAY;
}
