// Prints what a profiler inside the process could disturb, for comparing runs with and without one.
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>

#include "settle.cuh"
#include "support.cuh"

__global__ void work()
{
}

static void launch(int times)
{
	for (int i = 0; i < times; i++)
		work<<<1, 1>>>();
	check(cudaDeviceSynchronize());
}

static void print_signal_state()
{
	sigset_t blocked;
	pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
	for (int number = 1; number <= SIGSYS; number++) {
		struct sigaction action = {};
		sigaction(number, nullptr, &action);
		if (sigismember(&blocked, number))
			printf("signal %d is blocked\n", number);
		if (action.sa_handler != SIG_DFL)
			printf("signal %d is %s\n", number,
			       action.sa_handler == SIG_IGN ? "ignored" : "handled");
	}
}

struct launches_while_unwinding {
	~launches_while_unwinding()
	{
		launch(1);
		puts("unwound");
	}
};

static void *leave_by_pthread_exit(void *)
{
	const launches_while_unwinding guard;
	pthread_exit(nullptr);
}

static void surroundings()
{
	launch(1);
	errno = EDOM;
	work<<<1, 1>>>();
	printf("errno %d\n", errno);
	print_signal_state();

	try {
		const launches_while_unwinding guard;
		throw std::runtime_error("thrown");
	} catch (const std::exception &error) {
		puts(error.what());
	}
	pthread_t thread;
	check(pthread_create(&thread, nullptr, leave_by_pthread_exit, nullptr));
	check(pthread_join(thread, nullptr));

	for (int byte; (byte = getchar()) != EOF;)
		putchar(byte);
	fputs("the program's own complaint\n", stderr);
	exit(42);
}

static volatile sig_atomic_t signals_seen;

static void until_signalled()
{
	launch(3);
	printf("ready%s\n", isatty(0) && tcgetpgrp(0) == getpgrp() ? " in the foreground" : "");
	fflush(stdout);
	// The signal may come before the first sleep begins.
	for (int i = 0; i < 30000 && !signals_seen; i++)
		usleep(10 * 1000);
}

static void counts_interrupts()
{
	signal(SIGINT, [](int) { signals_seen = signals_seen + 1; });
	until_signalled();
	usleep(200 * 1000); // time for a second one to arrive, if it is sent twice
	launch(2);
	printf("%d interrupt\n", signals_seen);
}

// A limit on the size of files stands in for a full disk.
static void disk_fills_up()
{
	launch(100);
	settle();
	const rlimit nothing_more = {1, 1};
	setrlimit(RLIMIT_FSIZE, &nothing_more);
	for (int i = 0; i < 3; i++) {
		launch(1000);
		usleep(120 * 1000);
	}
	puts("finished");
}

int main(int argc, char **argv)
{
	return run_case(argc, argv,
			{CASE(surroundings), CASE(until_signalled), CASE(counts_interrupts),
			 CASE(disk_fills_up)});
}
