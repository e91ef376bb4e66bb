#include "common.h"

namespace outer
{
template <typename T> struct box {
	INLINE void open(T)
	{
		capture("method"); // @open
		STAY;
	}
};

namespace
{
INLINE void hidden()
{
	box<int>().open(1); // @hidden
	STAY;
}
} // namespace

static OUTLINE void chain() // @chain_start
{
	hidden(); // @chain
	STAY;
}

OUTLINE void with_lambda()
{
	auto body = [] {
		capture("lambda"); // @lambda
		STAY;
	};
	library::apply(body); // @with_lambda
	STAY;
}
} // namespace outer

struct member {
	OUTLINE member()
	{
		capture("generated"); // @member
		STAY;
	}
};

struct owner {
	member part;
	int count = 0;
};

int main()
{
	outer::chain(); // @main_chain
	outer::with_lambda();
	owner object; // @main_owner
	return object.count;
}
