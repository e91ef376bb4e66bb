#include "attrib/import/spool/run_description.h"

#include <errno.h>
#include <jansson.h>
#include <sys/stat.h>

#include "attrib/profile/writer.h"

#define MAX_FILE_BYTES (16 << 20)

struct run_description *run_description_create(void)
{
	struct run_description *description = g_new0(struct run_description, 1);

	description->run = (struct profile_run){.rank = -1, .exit_status = -1};
	description->rules = site_rules_create();
	description->debug_directories = g_ptr_array_new();
	description->gpu_users = g_array_new(false, false, sizeof(struct gpu_user));
	description->strings = g_string_chunk_new(1024);
	return description;
}

void run_description_destroy(struct run_description *description)
{
	if (!description)
		return;
	site_rules_destroy(description->rules);
	g_ptr_array_unref(description->debug_directories);
	g_array_unref(description->gpu_users);
	g_string_chunk_free(description->strings);
	g_free(description);
}

const char *run_description_keep(struct run_description *description, const char *text)
{
	return text ? g_string_chunk_insert(description->strings, text) : NULL;
}

char *run_description_quote(char *const *argv)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
	GString *command = g_string_new(NULL);

	for (char *const *word = argv; *word; word++) {
		g_autofree char *quoted = g_shell_quote(*word);
		bool is_plain = **word && (*word)[strspn(*word, plain)] == '\0';
		g_string_append_printf(command, "%s%s", word == argv ? "" : " ",
				       is_plain ? *word : quoted);
	}
	return g_string_free(command, false);
}

/* Paths and arguments are any bytes and JSON is UTF-8, so text is percent-encoded. */
static json_t *encode(const char *text)
{
	g_autofree char *encoded =
		g_uri_escape_string(text ? text : "", " !$&'()*+,/:;=?@[]", true);

	return json_string(encoded);
}

static const char *decode(struct run_description *description, const json_t *value)
{
	g_autofree char *text = g_uri_unescape_string(json_string_value(value), NULL);

	return run_description_keep(description, text && *text ? text : NULL);
}

static json_t *encode_rules(const struct site_rules *rules)
{
	json_t *array = json_array();

	for (size_t i = 0; i < site_rules_count(rules); i++) {
		const struct profile_rule *rule = site_rules_get(rules, i);
		json_array_append_new(array,
				      json_pack("[ooo]", encode(rule->kind), encode(rule->pattern),
						encode(rule->origin)));
	}
	return array;
}

static json_t *encode_gpu_users(const GArray *users)
{
	json_t *array = json_array();

	for (unsigned i = 0; i < users->len; i++) {
		const struct gpu_user *user = &g_array_index(users, struct gpu_user, i);
		json_array_append_new(array,
				      json_pack("{so sI sb sb sI sI}", "device",
						encode(user->device), "pid", (json_int_t)user->pid,
						"listed", user->is_listed, "idle", user->is_idle,
						"from_ns", (json_int_t)user->active.from_ns,
						"to_ns", (json_int_t)user->active.to_ns));
	}
	return array;
}

static json_t *to_json(const struct run_description *description)
{
	const struct profile_run *run = &description->run;
	json_t *directories = json_array();

	for (unsigned i = 0; i < description->debug_directories->len; i++)
		json_array_append_new(directories,
				      encode(description->debug_directories->pdata[i]));
	/* clang-format off */
	return json_pack("{so so so so sI sI sI sI sI sI si sb sb sb sI sI sI sI so so so so}",
		"program", encode(run->program),
		"command", encode(run->command),
		"directory", encode(run->directory),
		"host", encode(run->host),
		"rank", (json_int_t)run->rank,
		"start_ns", (json_int_t)run->start_ns,
		"elapsed_ns", (json_int_t)run->elapsed_ns,
		"exit_status", (json_int_t)run->exit_status,
		"launcher_pid", (json_int_t)description->launcher_pid,
		"program_pid", (json_int_t)description->program_pid,
		"signal", description->signal,
		"without_source", description->without_source,
		"debuginfod", description->debuginfod,
		"starts_paused", description->starts_paused,
		"keep_ns", (json_int_t)description->storage.keep_ns,
		"reserve_bytes", (json_int_t)description->storage.reserve_bytes,
		"allowance_bytes", (json_int_t)description->storage.allowance_bytes,
		"segment_bytes", (json_int_t)description->storage.segment_bytes,
		"capture_range", encode(description->capture_range),
		"rules", encode_rules(description->rules),
		"gpu_users", encode_gpu_users(description->gpu_users),
		"debug_directories", directories);
	/* clang-format on */
}

bool run_description_write(const struct run_description *description, const char *spool,
			   struct error *err)
{
	g_autofree char *path = g_build_filename(spool, RUN_DESCRIPTION_NAME, NULL);
	g_autofree char *draft =
		g_build_filename(spool, PROFILE_DRAFT_PREFIX RUN_DESCRIPTION_NAME, NULL);
	json_auto_t *json = to_json(description);
	g_autofree char *text = json_dumps(json, JSON_INDENT(1));
	g_autoptr(GError) failure = NULL;

	/* GLib's own replacing would sync, which costs more than all else in a short run. */
	if (g_file_set_contents_full(draft, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, &failure) &&
	    rename(draft, path) == 0)
		return true;
	error_set(err, "cannot write %s: %s", path, failure ? failure->message : g_strerror(errno));
	unlink(draft);
	return false;
}

static int64_t number_within(const json_t *object, const char *key, int64_t low, int64_t high)
{
	const json_t *value = json_object_get(object, key);
	int64_t number = json_integer_value(value);

	return json_is_integer(value) && number >= low && number <= high ? number : low;
}

static void decode_lists(struct run_description *description, const json_t *json)
{
	size_t i;
	json_t *item;
	struct error unreadable;

	json_array_foreach (json_object_get(json, "rules"), i, item) {
		const char *kind = decode(description, json_array_get(item, 0));
		const char *pattern = decode(description, json_array_get(item, 1));
		const char *origin = decode(description, json_array_get(item, 2));
		if (kind && pattern && origin)
			site_rules_add(description->rules, kind, pattern, origin, &unreadable);
	}
	json_array_foreach (json_object_get(json, "gpu_users"), i, item) {
		struct gpu_user user = {
			.device = decode(description, json_object_get(item, "device")),
			.pid = number_within(item, "pid", 0, UINT32_MAX),
			.is_listed = json_is_true(json_object_get(item, "listed")),
			.is_idle = json_is_true(json_object_get(item, "idle")),
			.active = {number_within(item, "from_ns", 0, INT64_MAX),
				   number_within(item, "to_ns", 0, INT64_MAX) ?: INT64_MAX},
		};
		g_array_append_val(description->gpu_users, user);
	}
	json_array_foreach (json_object_get(json, "debug_directories"), i, item) {
		const char *directory = decode(description, item);
		if (directory)
			g_ptr_array_add(description->debug_directories, (char *)directory);
	}
}

static struct run_description *from_json(const json_t *json)
{
	struct run_description *description = run_description_create();

	description->run = (struct profile_run){
		.program = decode(description, json_object_get(json, "program")),
		.command = decode(description, json_object_get(json, "command")),
		.directory = decode(description, json_object_get(json, "directory")),
		.host = decode(description, json_object_get(json, "host")),
		.rank = number_within(json, "rank", -1, INT32_MAX),
		.start_ns = number_within(json, "start_ns", 0, PROFILE_MAX_INSTANT),
		.elapsed_ns = number_within(json, "elapsed_ns", 0, PROFILE_MAX_AMOUNT / 32),
		.exit_status = number_within(json, "exit_status", -1, 255),
	};
	description->launcher_pid = number_within(json, "launcher_pid", 0, INT32_MAX);
	description->signal = (int)number_within(json, "signal", 0, 127);
	description->without_source = json_is_true(json_object_get(json, "without_source"));
	description->capture_range = decode(description, json_object_get(json, "capture_range"));
	description->program_pid = number_within(json, "program_pid", 0, INT32_MAX);
	description->debuginfod = json_is_true(json_object_get(json, "debuginfod"));
	description->starts_paused = json_is_true(json_object_get(json, "starts_paused"));
	description->storage = (struct storage_limits){
		number_within(json, "keep_ns", 0, PROFILE_MAX_AMOUNT),
		number_within(json, "reserve_bytes", 0, PROFILE_MAX_AMOUNT),
		number_within(json, "allowance_bytes", 0, PROFILE_MAX_AMOUNT),
		number_within(json, "segment_bytes", 0, PROFILE_MAX_AMOUNT),
	};
	decode_lists(description, json);
	return description;
}

struct run_description *run_description_read(const char *spool, struct error *err)
{
	g_autofree char *path = g_build_filename(spool, RUN_DESCRIPTION_NAME, NULL);
	struct stat info;
	json_error_t failure = {.text = "it is no run description"};

	if (stat(path, &info) != 0) {
		error_from_errno(err, RUN_DESCRIPTION_NAME);
		return NULL;
	}
	bool plausible = S_ISREG(info.st_mode) && info.st_size <= MAX_FILE_BYTES;
	json_auto_t *json = plausible ? json_load_file(path, 0, &failure) : NULL;
	if (!json_is_object(json)) {
		error_set(err, RUN_DESCRIPTION_NAME " is damaged: %s", failure.text);
		return NULL;
	}
	return from_json(json);
}
