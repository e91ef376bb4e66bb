/* Errors as values. A function that fails fills the caller's `struct error` and returns false or
 * NULL; callers add context on the way up, and the command prints the message once. A message
 * names the cause and, where there is one, the cure. */
#pragma once

#include <stdbool.h>

struct error {
	char message[2048];
};

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* All three return false, so that `return error_set(...)` ends a failing function. */
bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* "FORMAT: the text of errno" */
bool error_from_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* "FORMAT: the message so far" */
bool error_wrap(struct error *err, const char *format, ...) PRINTF_LIKE(2);
