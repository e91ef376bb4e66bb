/* The model in other tools' formats. A failed write shows in ferror(out), for the caller to check.
 */
#pragma once

#include <stdio.h>

#include "attrib/model/model.h"

enum export_detail {
	EXPORT_USER_FRAMES, /* the user's frames, the call and the short kernel name */
	EXPORT_WHOLE_STACKS,
};

bool folded_write(const struct model *model, enum export_detail detail, FILE *out,
		  struct error *err);
bool pprof_write(const struct model *model, enum export_detail detail, FILE *out,
		 struct error *err);
bool perfetto_write(const struct model *model, FILE *out, struct error *err);
