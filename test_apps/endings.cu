// The ways in which a program ends. None may lose a launch.
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "settle.cuh"
#include "support.cuh"

__global__ void work()
{
}

__global__ void spin(uint64_t duration_ns)
{
	busy_wait(duration_ns);
}

__global__ void write_out_of_bounds(int *nowhere)
{
	*nowhere = 1;
}

static void finish_some_work()
{
	for (int i = 0; i < 1000; i++)
		work<<<1, 1>>>(); // expect: work (kernels=1000 untimed=0) as finished
	check(cudaDeviceSynchronize());
	settle();
}

// case: by_abort by_segfault by_quick_exit by_exec by_sigterm by_sigkill with_launcher
static void work_until_the_last_moment()
{
	finish_some_work();
	for (int i = 0; i < 10; i++)
		work<<<1, 1>>>(); // expect: work (kernels=10) as last
}

static void by_abort()
{
	work_until_the_last_moment();
	abort();
}

static void by_segfault()
{
	work_until_the_last_moment();
	volatile int *volatile nowhere = nullptr;
	*nowhere = 1;
}

static void by_quick_exit()
{
	work_until_the_last_moment();
	_exit(7);
}

static void by_exec()
{
	work_until_the_last_moment();
	execlp("echo", "echo", "replaced", nullptr);
}

static void by_sigterm()
{
	work_until_the_last_moment();
	raise(SIGTERM);
}

static void by_sigkill()
{
	work_until_the_last_moment();
	raise(SIGKILL);
}

// As a scheduler does. The group must be one made for the purpose, so this insists that the parent,
// `attrib run`, leads a session of its own.
static void with_launcher()
{
	check(getsid(0) != getppid());
	work_until_the_last_moment();
	kill(-getppid(), SIGKILL);
	raise(SIGKILL);
}

// case: device_fault
static void device_fault()
{
	finish_some_work();
	write_out_of_bounds<<<1, 1>>>(nullptr); // expect: write_out_of_bounds (kernels=1 untimed=1)
	puts(cudaGetErrorName(cudaDeviceSynchronize()));
	exit(1);
}

// case: hang
static void hang()
{
	finish_some_work();
	spin<<<1, 1>>>(3000 * MS); // expect: spin (kernels=1 untimed=1)
	alarm(1);
	check(cudaDeviceSynchronize());
}

// case: still_running
static void still_running()
{
	finish_some_work();
	spin<<<1, 1>>>(100 * MS); // expect: spin (kernels=1)
	exit(0);
}

// case: static_destructor
struct launches_when_destroyed {
	~launches_when_destroyed()
	{
		work<<<1, 1>>>(); // expect: work (kernels=1) as late
		puts(cudaGetErrorName(cudaDeviceSynchronize()));
	}
};

static void static_destructor()
{
	finish_some_work();
	static launches_when_destroyed last;
}

int main(int argc, char **argv)
{
	const rlimit no_core_dumps = {0, 0};
	setrlimit(RLIMIT_CORE, &no_core_dumps);
	return run_case(argc, argv,
			{CASE(by_abort), CASE(by_segfault), CASE(by_quick_exit), CASE(by_exec),
			 CASE(by_sigterm), CASE(by_sigkill), CASE(with_launcher),
			 CASE(device_fault), CASE(hang), CASE(still_running),
			 CASE(static_destructor)});
}
