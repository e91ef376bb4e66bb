/* Signals while a profile is being made. Ctrl-C, or a second SIGTERM, asks to give up, which
 * leaves the spool for `attrib recover`. Nothing else that can be caught ends the saving: what
 * was meant for the program must not cost its profile. */
#pragma once

#include <stdbool.h>

/* Also discards the signals that are blocked and pending. */
void interrupt_protect_saving(void);
bool interrupt_requested(void);
