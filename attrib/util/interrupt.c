#include "attrib/util/interrupt.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t requested;
static volatile sig_atomic_t by_ctrl_c;
static volatile sig_atomic_t spares_sigterm;

static void die_by(int number)
{
	sigset_t just_this;

	sigemptyset(&just_this);
	sigaddset(&just_this, number);
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &just_this, NULL);
	raise(number);
}

static void on_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
	if (number == SIGTERM && spares_sigterm) {
		spares_sigterm = false;
		return;
	}
	/* The first request went unheard, in a step that does not check. timeout(1) sends SIGTERM
	 * twice at once. */
	if (requested && number != SIGTERM)
		die_by(number);
	requested = true;
	if (number == SIGINT && info->si_code == SI_KERNEL)
		by_ctrl_c = true;
}

void interrupt_catch(void)
{
	static const int ignored[] = {SIGHUP, SIGPIPE, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ};
	static const int heeded[] = {SIGINT, SIGQUIT, SIGTERM};
	struct sigaction heed = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
	struct sigaction inherited;

	for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
		signal(ignored[i], SIG_IGN);
	for (size_t i = 0; i < G_N_ELEMENTS(heeded); i++)
		if (sigaction(heeded[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
			sigaction(heeded[i], &heed, NULL);
}

void interrupt_catch_after_program(void)
{
	sigset_t all;

	sigfillset(&all);
	while (sigtimedwait(&all, NULL, &(struct timespec){0}) > 0)
		;
	spares_sigterm = true;
	interrupt_catch();
}

bool interrupt_requested(void)
{
	return requested;
}

void interrupt_die_if_ctrl_c(void)
{
	if (by_ctrl_c)
		die_by(SIGINT);
}

void interrupt_note_ctrl_c(void)
{
	by_ctrl_c = true;
}
