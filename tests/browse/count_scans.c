/* Linked in front of profile_scan, the only way to a profile's events. Each pass adds a line to the
 * file that $SCAN_LOG names. */
#include <stdlib.h>

#include "attrib/profile/profile.h"

__typeof__(profile_scan) real_scan __asm__("__real_profile_scan");
__typeof__(profile_scan) counted_scan __asm__("__wrap_profile_scan");

bool counted_scan(const struct profile *profile, struct time_window window, event_visitor visit,
		  void *context, struct error *err)
{
	const char *path = getenv("SCAN_LOG");
	FILE *log = path ? fopen(path, "a") : NULL;

	if (!log)
		return error_set(err, "cannot write to $SCAN_LOG");
	fputs("scan\n", log);
	fclose(log);
	return real_scan(profile, window, visit, context, err);
}
