/* Signals while a profile is being made. SIGINT, SIGQUIT and SIGTERM ask to give up, which leaves
 * the inputs as they were. A hangup, a closed pipe or a scheduler's warning does not end the work.
 */
#pragma once

#include <stdbool.h>

void interrupt_catch(void);
/* The same after a program's end, where what was meant for the program must not cost its profile:
 * it discards the signals that are blocked and pending, and lets one SIGTERM go by. */
void interrupt_catch_after_program(void);

bool interrupt_requested(void);

/* A shell stops its loop or script only if the command died by SIGINT; an exit with 130 tells it
 * that the command has dealt with the key. So a command that has cleaned up after the terminal's
 * Ctrl-C ends by calling this, which returns only if there was none. */
void interrupt_die_if_ctrl_c(void);
/* For a Ctrl-C that came before signals were caught. It does not ask to give up. */
void interrupt_note_ctrl_c(void);
