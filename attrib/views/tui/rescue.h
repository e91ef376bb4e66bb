/* Puts the terminal back when a signal ends the process, by means that are safe in a handler, which
 * ncurses' own are not. The signal then has its usual effect. For terminal.c. */
#pragma once

#include <stdbool.h>

/* Whether terminfo describes a terminal of this name with a cursor that can be placed. */
bool rescue_can_drive(const char *name);

/* Before ncurses starts, so that the modes saved are the shell's. Ignored signals stay ignored. */
void rescue_install(void);
void rescue_remove(void);
/* After ncurses has started. */
void rescue_learn_sequences(void);
/* Whether the screen is ours, and needs putting back. */
void rescue_set_armed(bool armed);

/* While a child has the terminal, Ctrl-C is for it alone, and Ctrl-Z stops both without drawing. */
void rescue_lend(void);
void rescue_reclaim(void);
