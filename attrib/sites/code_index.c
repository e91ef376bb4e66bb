#include "attrib/sites/code_index.h"

#include <string.h>

#include "attrib/sites/file_copies.h"
#include "attrib/sites/pattern.h"
#include "attrib/sites/sampled_rows.h"
#include "symbolizer/names/demangle.h"

#define MAX_LABEL_COMPONENTS 32

const char *code_index_intern(const struct code_index *code, const char *text)
{
	return g_string_chunk_insert_const(code->strings, text);
}

const char *code_index_format(const struct code_index *code, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return code_index_intern(code, text);
}

char *code_index_tidy_name(const char *name)
{
	g_autofree char *plain = name_plain(name);
	GString *tidy = g_string_new(plain);
	g_string_replace(tidy, "(anonymous namespace)::", "", 0);
	return g_string_free(tidy, FALSE);
}

static size_t last_matching_rule(const struct code_index *code,
				 bool (*matches)(const char *pattern, const char *text),
				 const char *text)
{
	for (size_t number = site_rules_count(code->rules); number > 0; number--) {
		const struct profile_rule *rule = site_rules_get(code->rules, number - 1);
		if (site_rule_has_pattern(rule) && matches(rule->pattern, text))
			return number;
	}
	return 0;
}

static const char *last_components(const char *path, unsigned count)
{
	const char *at = path + strlen(path);
	while (at > path && (at[-1] != '/' || --count > 0))
		at--;
	return at;
}

static struct module_entry read_module(const struct code_index *code, const char *path)
{
	return (struct module_entry){
		.name = code_index_intern(code, last_components(path, 1)),
		.rule = last_matching_rule(code, pattern_matches_module, path),
		.by_path = default_rule_find(SUBJECT_MODULE, path),
		.by_package = default_rule_find(SUBJECT_PACKAGED_MODULE, path),
	};
}

/* `sites innermost` keeps the lines of crates, as it keeps those of launchers. */
static const struct default_rule *default_in_force(const struct code_index *code,
						   enum default_subject subject, const char *text)
{
	const struct default_rule *rule = default_rule_find(subject, text);
	return default_rule_is_for_crates(rule) && !(code->evidence & SITE_BY_PACKAGES) ? NULL
											: rule;
}

static struct file_entry read_file(const struct code_index *code, const char *path)
{
	g_autofree char *mapped = site_rules_map_path(code->rules, path);
	const struct default_rule *system = default_in_force(code, SUBJECT_SYSTEM_PATH, path);
	size_t rule = last_matching_rule(code, pattern_matches_path, path);
	size_t mapped_rule = last_matching_rule(code, pattern_matches_path, mapped);
	return (struct file_entry){
		.path = code_index_intern(code, mapped),
		.rule = MAX(rule, mapped_rule),
		.by_path = system ? system : default_rule_find(SUBJECT_LIBRARY_PATH, path),
	};
}

static const char *owner_of(const struct code_index *code, const char *name)
{
	const char *lambda = strstr(name, "::{lambda");
	if (!lambda)
		lambda = strstr(name, "::{closure");
	if (lambda)
		return code_index_format(code, "%.*s", (int)(lambda - name), name);
	return *name == '{' ? code_index_intern(code, "lambda") : name;
}

/* Static initialisers and OpenMP bodies are artificial too, but have the user's own lines. */
static bool is_special_member(const char *name)
{
	const char *scope_end = g_strrstr(name, "::");
	if (!scope_end)
		return false;
	const char *member = scope_end + 2;
	if (*member == '~' || g_str_equal(member, "operator=") || g_str_equal(member, "_FUN"))
		return true;
	size_t length = strlen(member);
	return (size_t)(scope_end - name) >= length &&
	       memcmp(scope_end - length, member, length) == 0;
}

static struct function_entry read_function(const struct code_index *code,
					   const struct profile_function *function)
{
	const char *given = function->name ? function->name : function->symbol;
	if (!given)
		return (struct function_entry){0};
	bool is_python = function->kind == FUNCTION_PYTHON;
	struct function_language own =
		function_language(code->profile, function, code->has_fortran);
	g_autofree char *tidy = own.name;
	if (!tidy)
		tidy = is_python ? g_strdup(given) : code_index_tidy_name(given);
	const char *name = code_index_intern(code, tidy);
	return (struct function_entry){
		.name = name,
		.owner = owner_of(code, name),
		.rule = last_matching_rule(code, pattern_matches_name, name),
		.by_name = is_python ? NULL : default_rule_find(SUBJECT_FUNCTION, name),
		.by_symbol = is_python ? NULL : default_in_force(code, SUBJECT_SYMBOL, name),
		.library = own.language == LANGUAGE_C      ? library_of_name(name)
			   : own.language == LANGUAGE_RUST ? library_of_rust_name(name)
							   : NULL,
		.language = own.language,
		.is_generated_member =
			(function->flags & FUNCTION_ARTIFICIAL) && is_special_member(name),
		.is_python = is_python,
	};
}

/* The length of the deepest folder that holds both paths, with its slash; at most `length`. */
static size_t shared_folder_length(const char *a, const char *b, size_t length)
{
	size_t shared = 0;
	for (size_t i = 0; i < length && a[i] && a[i] == b[i]; i++)
		if (a[i] == '/')
			shared = i + 1;
	return shared;
}

/* The length of the folder that holds every source which could be the user's. */
static size_t project_folder_length(const struct code_index *code, const char **example)
{
	size_t length = 0;
	g_autofree bool *is_sampled = rows_only_sampled(code->profile, TABLE_FRAMES);
	*example = NULL;
	for (uint32_t id = 1; id <= profile_count(code->profile, TABLE_FRAMES); id++) {
		const struct profile_frame *frame = profile_frame(code->profile, id);
		const struct function_entry *function = &code->functions[frame->function];
		const char *path = profile_file(code->profile, frame->file)->path;
		if (!path || is_sampled[id] || code->files[frame->file].by_path ||
		    function->library || function->by_name || code->modules[frame->module].by_path)
			continue;
		length = shared_folder_length(*example ? *example : path, path,
					      *example ? length : SIZE_MAX);
		*example = *example ? *example : path;
	}
	return length;
}

/* Marks files in folders such as external/ as vendored. A folder does not count if it holds the
 * whole project (as /mnt/external may), or if the program was run inside it. */
static void mark_vendored_files(struct code_index *code)
{
	const char *example;
	size_t project_length = project_folder_length(code, &example);
	const char *directory = profile_count(code->profile, TABLE_RUNS)
					? profile_run(code->profile, 1)->directory
					: NULL;
	g_autofree char *run_folder = g_strconcat(directory ? directory : "", "/", NULL);

	for (uint32_t id = 1; example && id <= profile_count(code->profile, TABLE_FILES); id++) {
		const char *path = profile_file(code->profile, id)->path;
		if (!path || code->files[id].by_path)
			continue;
		size_t in_project = shared_folder_length(example, path, project_length);
		size_t in_run = shared_folder_length(run_folder, path, SIZE_MAX);
		g_autofree char *folder = g_path_get_dirname(path + MAX(in_project, in_run));
		code->files[id].by_path = default_rule_find(SUBJECT_VENDOR_FOLDER, folder);
	}
}

/* Labels each file with the last `components` of its path, if no other file's path ends so. Returns
 * whether any file still lacks a label. */
static bool label_unique_files(struct code_index *code, unsigned components)
{
	static const char shared[] = "";
	uint32_t count = profile_count(code->profile, TABLE_FILES);
	g_autoptr(GHashTable) path_of_ending = g_hash_table_new(g_str_hash, g_str_equal);
	for (uint32_t id = 1; id <= count; id++) {
		const struct file_entry *file = &code->files[id];
		/* System headers do not compete for a label: the user's reduce.h stays "reduce.h"
		 * even if Thrust's is on a stack. */
		if (!file->path ||
		    (file->by_path && file->by_path->subject == SUBJECT_SYSTEM_PATH && !file->rule))
			continue;
		const char *ending = last_components(file->path, components);
		const char *other = g_hash_table_lookup(path_of_ending, ending);
		g_hash_table_insert(path_of_ending, (void *)ending,
				    (void *)(other && other != file->path ? shared : file->path));
	}

	bool any_left = false;
	for (uint32_t id = 1; id <= count; id++) {
		struct file_entry *file = &code->files[id];
		if (!file->path || file->label)
			continue;
		const char *ending = last_components(file->path, components);
		const char *holder = g_hash_table_lookup(path_of_ending, ending);
		if (components == MAX_LABEL_COMPONENTS)
			file->label = file->path;
		else if (!holder || holder == file->path || ending == file->path)
			file->label = code_index_intern(code, ending);
		else
			any_left = true;
	}
	return any_left;
}

static void join_copies(struct code_index *code)
{
	g_autofree uint32_t *originals = file_copies_find(code->profile);
	for (uint32_t id = 1; id <= profile_count(code->profile, TABLE_FILES); id++)
		code->files[id].path = code->files[originals[id]].path;
}

static void mark_packages(struct code_index *code)
{
	const struct profile *profile = code->profile;
	AUTO(python_packages) *packages = python_packages_create(profile);

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_FILES); id++) {
		code->files[id].package =
			python_packages_role(packages, profile_file(profile, id)->path);
		code->files[id].is_stub =
			python_packages_is_stub(packages, profile_file(profile, id)->path);
	}
}

void code_index_init(struct code_index *code, const struct profile *profile,
		     const struct site_rules *rules, unsigned evidence)
{
	size_t files = profile_count(profile, TABLE_FILES);
	size_t modules = profile_count(profile, TABLE_MODULES);
	size_t functions = profile_count(profile, TABLE_FUNCTIONS);
	*code = (struct code_index){
		.profile = profile,
		.rules = rules,
		.evidence = evidence,
		.files = g_new0(struct file_entry, files + 1),
		.modules = g_new0(struct module_entry, modules + 1),
		.functions = g_new0(struct function_entry, functions + 1),
		.strings = g_string_chunk_new(1 << 16),
		.texts = statement_texts_create(profile),
		.has_fortran = profile_has_fortran(profile),
	};
	for (uint32_t id = 1; id <= files; id++)
		if (profile_file(profile, id)->path)
			code->files[id] = read_file(code, profile_file(profile, id)->path);
	for (uint32_t id = 1; id <= modules; id++)
		if (profile_module(profile, id)->path)
			code->modules[id] = read_module(code, profile_module(profile, id)->path);
	for (uint32_t id = 1; id <= functions; id++) {
		const struct profile_function *function = profile_function(profile, id);
		code->functions[id] = read_function(code, function);
		code->has_python |= code->functions[id].is_python;
		if (function->file && g_strcmp0(function->name, "main") == 0)
			code->files[function->file].holds_main = true;
	}
	mark_vendored_files(code);
	if (site_rules_joins_copies(rules))
		join_copies(code);
	if (code->has_python && evidence & SITE_BY_PACKAGES)
		mark_packages(code);
	for (unsigned components = 1; label_unique_files(code, components);)
		components++;
}

void code_index_deinit(struct code_index *code)
{
	g_free(code->files);
	g_free(code->modules);
	g_free(code->functions);
	g_string_chunk_free(code->strings);
	statement_texts_destroy(code->texts);
}
