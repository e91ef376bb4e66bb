/* multiprocessing ends every forked worker with os._exit, which runs no exit handler, so the times
 * of its last kernels would be lost. */
#pragma once

/* Makes the interpreter's calls to _exit run `handler` first, by changing that one entry of its
 * import table. Does nothing without a known interpreter, or if the entry cannot be written. */
void quick_exit_catch(void (*handler)(void));
