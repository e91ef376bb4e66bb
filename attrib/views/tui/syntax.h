/* Colours for comments, literals and keywords in C, C++, CUDA and Python. It only has to look right
 * on ordinary code. */
#pragma once

#include "attrib/views/tui/line.h"

/* What a line leaves open for the next. */
enum syntax_state {
	SYNTAX_C,
	SYNTAX_C_COMMENT,
	SYNTAX_PYTHON,
	SYNTAX_PYTHON_TEXT,
	SYNTAX_NONE,
};

enum syntax_state syntax_of_path(const char *path);
/* Puts `text` on `line`, unless that is NULL, and returns the state after it. */
enum syntax_state syntax_put(struct line *line, enum syntax_state state, const char *text);
