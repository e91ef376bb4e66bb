/* NAME.attrib.spool/: run.json, one spool per process image, the files that control the run, and
 * perhaps a checkpoint or symbols.attrib. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "attrib/import/spool/run_description.h"
#include "cupti_hooks/format/control.h"

/* The launcher touches the control file this often. */
#define SIGN_OF_LIFE_PERIOD_S 20

/* Whether `path` is a folder, or one process's spool file. Says nothing of its health. */
bool path_is_spool(const char *path);

/* The paths of the spool files, by host and then pid. */
GPtrArray *spool_folder_list(const char *folder, struct error *err);

/* The size of the spools that it holds. */
uint64_t spool_folder_bytes(const char *folder);

/* From the control file, or from a process's answer. */
bool spool_folder_read_message(const char *path, struct control_message *message);
/* Whether the latest request is not to record. */
bool spool_folder_is_paused(const char *folder);
/* Whether its launcher is alive, on any host, and has not seen the program end. */
bool spool_folder_is_running(const char *folder, const struct run_description *description);
/* The same, by the description that is there now. */
bool spool_folder_has_running_job(const char *folder);

/* Whether its launcher, or a process that writes to it, is known to be alive. */
bool spool_folder_in_use(const char *folder);

/* Once a run is over, gives its processes two seconds to go: the driver takes a while to let a
 * killed one die, and workers are often told to stop only as their parent exits. */
void spool_folder_await_end(const char *folder);

/* Moves what dead processes left in their rings into their files. A failure loses nothing. */
void spool_folder_salvage(const char *folder);

/* The same during a run, so that the rings of many short processes do not fill /dev/shm. `done` is
 * a set of owned strings, in which this remembers the files that it need not look at again. */
void spool_folder_salvage_ended(const char *folder, GHashTable *done);

/* Removes only the files that belong in a spool, so a folder that holds others stays. */
bool spool_folder_remove(const char *folder, struct error *err);
