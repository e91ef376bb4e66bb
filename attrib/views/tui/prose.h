/* Lines from the text views' own printing, so that the browser words and wraps as they do. Release
 * each with g_strfreev. */
#pragma once

#include "attrib/model/model.h"

/* The report's title, unwrapped: at least two lines. */
char **prose_title(const struct model *model);
char **prose_wrap(const char *text, int width);
