#include "attrib/launch/hook_environment.h"

#include <inttypes.h>

#include "attrib/launch/injected_libraries.h"
#include "cupti_hooks/format/environment.h"

static char **set_or_unset(char **environment, const char *name, const char *value)
{
	return value ? g_environ_setenv(environment, name, value, true)
		     : g_environ_unsetenv(environment, name);
}

static char **set_unless_zero(char **environment, const char *name, int64_t number)
{
	g_autofree char *value = number > 0 ? g_strdup_printf("%" PRId64, number) : NULL;

	return set_or_unset(environment, name, value);
}

char **hook_environment_create(const struct hook_settings *settings)
{
	g_autoptr(GString) cupti = g_string_new(NULL);
	for (unsigned i = 0; i < settings->cupti->len; i++)
		g_string_append_printf(cupti, "%s%s", i ? ":" : "",
				       ((struct cupti_copy *)settings->cupti->pdata[i])->path);

	char **environment = g_get_environ();
	environment = set_or_unset(environment, HOOK_ENV_CUDA_INJECTION, settings->hook);
	environment = set_or_unset(environment, HOOK_ENV_NVTX_INJECTION, settings->hook);
	environment = set_or_unset(environment, HOOK_ENV_SPOOL, settings->spool);
	environment = set_or_unset(environment, HOOK_ENV_HOST, g_get_host_name());
	environment = set_or_unset(environment, HOOK_ENV_CUPTI, cupti->str);
	environment = set_or_unset(environment, HOOK_ENV_NESTED, settings->nested);
	environment = set_or_unset(environment, HOOK_ENV_MEMORY, settings->memory);
	environment = set_or_unset(environment, HOOK_ENV_LINES, settings->lines ? "1" : NULL);
	environment = set_unless_zero(environment, HOOK_ENV_PAUSED, settings->paused);
	environment = set_unless_zero(environment, HOOK_ENV_PIECE_BYTES, settings->piece_bytes);
	environment =
		set_unless_zero(environment, HOOK_ENV_DISK_RESERVE, settings->disk_reserve_bytes);
	environment = set_unless_zero(environment, HOOK_ENV_MEMORY_RESERVE,
				      settings->memory_reserve_bytes);
	environment = set_unless_zero(environment, HOOK_ENV_CAPTURE_COUNT, settings->capture_count);
	return set_or_unset(environment, HOOK_ENV_CAPTURE_RANGE, settings->capture_range);
}

static const char *other_tool_in(const char *variable)
{
	const char *library = g_getenv(variable);

	return library && *library && !strstr(library, "libattrib_hook") ? library : NULL;
}

const char *hook_environment_displaced_tool(void)
{
	return other_tool_in(HOOK_ENV_NVTX_INJECTION);
}

bool hook_environment_check_free(struct error *err)
{
	const char *library = other_tool_in(HOOK_ENV_CUDA_INJECTION);

	if (!library)
		return true;
	return error_set(err,
			 "another tool is set to load into CUDA programs (%s), and CUDA takes only "
			 "one. Run attrib outside that tool, or unset " HOOK_ENV_CUDA_INJECTION,
			 library);
}

bool hook_environment_check_capture_range(const char *capture_range, struct error *err)
{
	if (!capture_range || g_str_equal(capture_range, "profiler-api") ||
	    (g_str_has_prefix(capture_range, "nvtx:") && capture_range[strlen("nvtx:")]))
		return true;
	return error_set(err, "--capture-range is profiler-api or nvtx:NAME, not '%s'",
			 capture_range);
}
