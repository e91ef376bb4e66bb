/* What a reader must know before trusting the numbers: what is lost, untimed or approximate, how
 * the program ended, and why a profile is empty. Each names the cause and the cure. */
#pragma once

#include "attrib/model/model.h"

/* Sentences, as char *, gravest first. Release with g_ptr_array_unref. */
GPtrArray *warnings_collect(const struct model *model);

/* Whether a process ended in a fault, a hang or a kill, leaving untimed launches as suspects. */
bool warnings_have_suspects(const struct model *model);
/* Those launches, as const struct entry *. Release with g_ptr_array_unref. */
GPtrArray *warnings_suspects(const struct model *model);
