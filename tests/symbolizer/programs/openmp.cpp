#include "common.h"

namespace solver
{
OUTLINE void before()
{
	STAY;
}

OUTLINE void relax()
{
#pragma omp parallel num_threads(1)
	{
		capture("openmp"); // @body
		STAY;
	}
}

OUTLINE void after()
{
	STAY;
}
} // namespace solver

int main()
{
	solver::relax();
}
