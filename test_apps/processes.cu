// Programs of several processes: forked workers, exec, and the ranks of a job.
#include <sys/wait.h>
#include <unistd.h>

#include "support.cuh"

__global__ void work()
{
}

static const char *program;

static void wait_for_children()
{
	for (int status; wait(&status) > 0;)
		check(status);
}

// case: workers
static void launch(int times)
{
	for (int i = 0; i < times; i++)
		work<<<1, 1>>>(); // expect: work (kernels=65)
	check(cudaDeviceSynchronize());
}

static void twenty()
{
	launch(20);
}

static void workers()
{
	if (fork() == 0) {
		launch(10);
		exit(0);
	}
	if (fork() == 0) {
		execl(program, program, "twenty", nullptr);
		_exit(1);
	}
	if (fork() == 0) {
		launch(30);
		_exit(0);
	}
	launch(5);
	if (fork() == 0)
		exit(0); // runs the exit handlers that it inherited
	wait_for_children();
}

// case: exec_after_work
static void exec_after_work()
{
	work<<<1, 1>>>(); // expect: work (kernels=1)
	check(cudaDeviceSynchronize());
	execl(program, program, "after_exec", nullptr);
	exit(1);
}

static void after_exec()
{
	for (int i = 0; i < 2; i++)
		work<<<1, 1>>>(); // expect: work (kernels=2)
	check(cudaDeviceSynchronize());
}

// case: rank
static int number_from(std::initializer_list<const char *> variables, int fallback)
{
	for (const char *variable : variables)
		if (const char *text = getenv(variable))
			return atoi(text);
	return fallback;
}

// Rank r launches r+1 kernels. The mark is for eight ranks.
static void rank()
{
	const int own = number_from({"OMPI_COMM_WORLD_RANK", "SLURM_PROCID", "RANK"}, 0);
	for (int i = 0; i <= own; i++)
		work<<<1, 1>>>(); // expect: work (kernels=36)
	check(cudaDeviceSynchronize());
	exit(own == number_from({"FAILING_RANK"}, -1) ? 42 : 0);
}

int main(int argc, char **argv)
{
	program = argv[0];
	return run_case(
		argc, argv,
		{CASE(workers), CASE(twenty), CASE(exec_after_work), CASE(after_exec), CASE(rank)});
}
