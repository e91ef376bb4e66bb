#include "attrib/commands/symbol_options.h"

#define AT(field) offsetof(struct import_options, field)

const struct option_spec source_options[] = {
	{"no-source", 0, OPTION_FLAG, AT(without_source), NULL,
	 "keep source text out of the profile", NULL},
	{"source-map", 0, OPTION_LIST, AT(source_maps), "OLD=NEW",
	 "sources that were built under OLD are now under NEW", NULL},
	{0},
};

const struct option_spec debug_options[] = {
	{"debug-dir", 0, OPTION_LIST, AT(debug_directories), "DIR",
	 "look for separate debug files here too", NULL},
	{"debuginfod", 0, OPTION_FLAG, AT(debuginfod), NULL,
	 "ask the servers in $DEBUGINFOD_URLS for missing debug information", NULL},
	{0},
};

bool symbol_options_check(const struct import_options *options, struct error *err)
{
	const GPtrArray *directories = options->debug_directories;
	const char *servers = g_getenv("DEBUGINFOD_URLS");

	for (unsigned i = 0; directories && i < directories->len; i++)
		if (!g_file_test(directories->pdata[i], G_FILE_TEST_IS_DIR))
			return error_set(err, "--debug-dir %s: there is no such folder",
					 (char *)directories->pdata[i]);
	if (options->debuginfod && (!servers || !*servers))
		return error_set(err, "--debuginfod needs a server's address in DEBUGINFOD_URLS");
	return true;
}
