/* Source listings with GPU time beside each line, and the same for editors and programs. */
#pragma once

#include <stdio.h>

#include "attrib/model/lines.h"

struct annotation {
	const struct model *model;
	const GPtrArray *files; /* of const struct file_cost * */
	uint32_t context;       /* lines shown around each costly one; the rest are folded */
};

void annotate_print_text(const struct annotation *annotation, FILE *out);
/* "file:line: note: ...", costliest first, as editors read compiler messages. */
void annotate_print_gcc(const struct annotation *annotation, FILE *out);
void annotate_print_json(const struct annotation *annotation, FILE *out);
