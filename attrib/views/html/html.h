/* The web report: one HTML file that needs nothing else. Its size follows the number of sites, not
 * of launches. docs/web-report.md describes it. */
#pragma once

#include <stdio.h>

#include "attrib/model/model.h"

/* Reads the events, for medians and the timeline, before it writes anything. The caller closes
 * `out` and checks that. */
bool html_write(const struct model *model, FILE *out, struct error *err);
