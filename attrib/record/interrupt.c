#include "attrib/record/interrupt.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t requested;
static volatile sig_atomic_t terminations;

static void on_signal(int number)
{
	if (number == SIGTERM && terminations++ == 0)
		return;
	/* The first request went unheard, in a step that does not check. */
	if (requested) {
		signal(number, SIG_DFL);
		raise(number);
	}
	requested = 1;
}

void interrupt_protect_saving(void)
{
	static const int ignored[] = {SIGHUP, SIGPIPE, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ};
	static const int heeded[] = {SIGINT, SIGQUIT, SIGTERM};
	sigset_t all;

	sigfillset(&all);
	while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
		;
	for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
		signal(ignored[i], SIG_IGN);
	for (size_t i = 0; i < G_N_ELEMENTS(heeded); i++)
		if (signal(heeded[i], on_signal) == SIG_IGN)
			signal(heeded[i], SIG_IGN);
}

bool interrupt_requested(void)
{
	return requested;
}
