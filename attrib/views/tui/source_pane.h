/* The source around the cursor's line, or why there is none. */
#pragma once

#include "attrib/views/tui/browser.h"

void source_pane_paint(struct browser *browser, struct subject subject, struct area area);
