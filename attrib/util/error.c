#include "attrib/util/error.h"

#include <errno.h>
#include <glib.h>
#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 3, 0))) static void compose(struct error *err, const char *cause,
							  const char *format, va_list args)
{
	struct error composed;

	vsnprintf(composed.message, sizeof(composed.message), format, args);
	if (*cause) {
		g_strlcat(composed.message, ": ", sizeof(composed.message));
		g_strlcat(composed.message, cause, sizeof(composed.message));
	}
	*err = composed;
}

bool error_set(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(err, "", format, args);
	va_end(args);
	return false;
}

bool error_from_errno(struct error *err, const char *format, ...)
{
	const char *cause = g_strerror(errno);
	va_list args;

	va_start(args, format);
	compose(err, cause, format, args);
	va_end(args);
	return false;
}

bool error_wrap(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	compose(err, err->message, format, args);
	va_end(args);
	return false;
}
