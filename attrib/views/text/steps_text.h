/* What the text report says about a run's loop, around its rows. */
#pragma once

#include "attrib/analysis/outlook.h"
#include "attrib/views/text/sheet.h"

/* In place of print_title. The outlook has a main loop. */
void print_loop_title(struct screen *screen, const struct outlook *outlook);
void print_step_facts(struct screen *screen, struct sheet *sheet, const struct outlook *outlook,
		      bool is_summary);
/* With or without a loop. */
void print_advice(struct screen *screen, struct sheet *sheet, const struct outlook *outlook,
		  bool is_summary);
