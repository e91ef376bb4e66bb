#include "attrib/import/source_keeper.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "attrib/sites/python_packages.h"

#define NS_PER_SECOND INT64_C(1000000000)
/* A copied tree's sources can be newer than its binary, so allow some slack. */
#define EDIT_TOLERANCE_NS (2 * NS_PER_SECOND)

struct source_keeper {
	struct profile_writer *writer;
	const struct run_description *run;
	GHashTable *rows;  /* by path, with symbolic links resolved */
	GHashTable *texts; /* rows of texts that were handed over, by their hash and name */
	bool failed;
	struct error failure;
};

struct source_keeper *source_keeper_create(struct profile_writer *writer,
					   const struct run_description *run)
{
	struct source_keeper *keeper = g_new0(struct source_keeper, 1);

	keeper->writer = writer;
	keeper->run = run;
	keeper->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	keeper->rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return keeper;
}

void source_keeper_destroy(struct source_keeper *keeper)
{
	if (!keeper)
		return;
	g_hash_table_unref(keeper->rows);
	g_hash_table_unref(keeper->texts);
	g_free(keeper);
}

/* With -ffile-prefix-map=ROOT=. a build in ROOT/build names its folder ./build and its source
 * ./src/a.cu, which join as build/src/a.cu. So any leading part of `path` that is a folder here may
 * be the build's, and is left out in turn. */
static char *existing_below(const char *root, const char *path)
{
	if (!root || !g_path_is_absolute(root))
		return NULL;
	for (const char *rest = path;;) {
		g_autofree char *candidate = g_canonicalize_filename(rest, root);
		if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&candidate);
		rest = strchr(rest, '/');
		if (!rest)
			return NULL;
		g_autofree char *build =
			g_strdup_printf("%s/%.*s", root, (int)(rest++ - path), path);
		if (!g_file_test(build, G_FILE_TEST_IS_DIR))
			return NULL;
	}
}

/* What follows the root of the project, if a prefix map has hidden that; else NULL. Bazel calls the
 * root /proc/self/cwd, and a map to nothing leaves a path that only looks absolute. */
static const char *below_hidden_root(const char *path)
{
	static const char bazel_root[] = "/proc/self/cwd/";

	if (g_str_has_prefix(path, bazel_root))
		return path + strlen(bazel_root);
	if (!g_path_is_absolute(path))
		return path;
	return g_file_test(path, G_FILE_TEST_EXISTS) ? NULL : path + strspn(path, "/");
}

static char *make_absolute(const struct source_keeper *keeper, const char *path, const char *binary)
{
	g_autofree char *mapped = site_rules_map_path(keeper->run->rules, path);
	const char *relative = below_hidden_root(path);

	/* A source map is applied again at every reading, so it needs the path as it was. */
	if (!relative || !g_str_equal(mapped, path))
		return g_strdup(path);

	char *found = existing_below(keeper->run->run.directory, relative);
	g_autofree char *folder = g_strndup(binary, PATH_MAX);
	for (char *slash; !found && folder && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		found = existing_below(folder, relative);
	}
	return found ? found : g_strdup(path);
}

/* The path comes from debug information, so it may name a pipe, a device or something huge. */
static GBytes *read_text(const char *path, int64_t *modified_ns)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat info;
	if (fd < 0 || fstat(fd, &info) != 0 || info.st_size > PROFILE_MAX_SOURCE_BYTES)
		return NULL;

	g_autofree char *text = g_malloc(info.st_size + 1);
	off_t size = 0;
	for (ssize_t got; size < info.st_size; size += got)
		if ((got = read(fd, text + size, info.st_size - size)) <= 0)
			return NULL;
	*modified_ns = CLAMP(info.st_mtim.tv_sec, 0, UINT32_MAX) * NS_PER_SECOND;
	return g_bytes_new_take(g_steal_pointer(&text), size);
}

/* `row`, unless it is 0, is one that has had no text so far. */
static uint32_t add_with_text(struct source_keeper *keeper, uint32_t row, struct profile_file file,
			      const void *text, size_t size)
{
	g_autofree char *hash = profile_source_hash(text, size);
	file.hash = hash;

	if (row)
		profile_replace_row(keeper->writer, TABLE_FILES, row, &file);
	else
		row = profile_add_file(keeper->writer, &file);
	if (!keeper->run->without_source && !keeper->failed)
		keeper->failed =
			!profile_add_source(keeper->writer, row, text, size, &keeper->failure);
	return row;
}

/* Returns 0 if it cannot be read. */
static uint32_t read_file(struct source_keeper *keeper, uint32_t row, const char *path,
			  int64_t built_ns)
{
	g_autofree char *on_disk = site_rules_map_path(keeper->run->rules, path);
	int64_t modified_ns = 0;
	g_autoptr(GBytes) bytes = read_text(on_disk, &modified_ns);
	struct profile_file file = {.path = path};

	if (!bytes)
		return 0;
	if (built_ns && modified_ns - EDIT_TOLERANCE_NS > built_ns)
		file.flags |= FILE_NEWER_THAN_BINARY;
	return add_with_text(keeper, row, file, g_bytes_get_data(bytes, NULL),
			     g_bytes_get_size(bytes));
}

static uint32_t add_file(struct source_keeper *keeper, const char *path, int64_t built_ns)
{
	uint32_t row = site_rules_keep_source(keeper->run->rules, path)
			       ? read_file(keeper, 0, path, built_ns)
			       : 0;

	return row ?: profile_add_file(keeper->writer, &(struct profile_file){.path = path});
}

static void mark_if_edited(struct source_keeper *keeper, uint32_t row)
{
	struct profile_file file = *profile_file(profile_writer_rows(keeper->writer), row);
	g_autofree char *on_disk = site_rules_map_path(keeper->run->rules, file.path);
	int64_t modified_ns;
	g_autoptr(GBytes) bytes = file.hash ? read_text(on_disk, &modified_ns) : NULL;

	if (!bytes)
		return;

	g_autofree char *hash =
		profile_source_hash(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	if (g_str_equal(hash, file.hash))
		return;
	file.flags |= FILE_EDITED_IN_RUN;
	profile_replace_row(keeper->writer, TABLE_FILES, row, &file);
}

static char *identity_of(const char *path)
{
	return (g_path_is_absolute(path) ? realpath(path, NULL) : NULL) ?: g_strdup(path);
}

void source_keeper_resume(struct source_keeper *keeper)
{
	const struct profile *rows = profile_writer_rows(keeper->writer);

	for (uint32_t id = profile_count(rows, TABLE_FILES); id > 0; id--)
		if (profile_file(rows, id)->path)
			g_hash_table_insert(keeper->rows, identity_of(profile_file(rows, id)->path),
					    GUINT_TO_POINTER(id));
}

uint32_t source_keeper_add_text(struct source_keeper *keeper, const char *name, const char *text)
{
	g_autofree char *key = g_strdup_printf("%x %s", g_str_hash(text), name);
	uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(keeper->texts, key));

	if (!row) {
		row = add_with_text(keeper, 0, (struct profile_file){.path = name}, text,
				    strlen(text));
		g_hash_table_insert(keeper->texts, g_steal_pointer(&key), GUINT_TO_POINTER(row));
	}
	return row;
}

uint32_t source_keeper_add(struct source_keeper *keeper, const char *path, const char *binary,
			   int64_t built_ns)
{
	if (!path || !*path)
		return 0;

	g_autofree char *absolute = make_absolute(keeper, path, binary);
	g_autofree char *identity = identity_of(absolute);
	uint32_t row = GPOINTER_TO_UINT(g_hash_table_lookup(keeper->rows, identity));
	if (!row) {
		row = add_file(keeper, absolute, built_ns);
		g_hash_table_insert(keeper->rows, g_steal_pointer(&identity),
				    GUINT_TO_POINTER(row));
	} else if (built_ns >= keeper->run->run.start_ns) {
		mark_if_edited(keeper, row);
	}
	return row;
}

void source_keeper_add_packages(struct source_keeper *keeper)
{
	const struct profile *rows = profile_writer_rows(keeper->writer);
	AUTO(python_packages) *packages = python_packages_create(rows);

	for (uint32_t id = 1; id <= profile_count(rows, TABLE_FILES); id++) {
		const struct profile_file *file = profile_file(rows, id);

		if (!file->hash && python_packages_role(packages, file->path) != PACKAGE_LIBRARY)
			read_file(keeper, id, file->path, keeper->run->run.start_ns);
	}
}

bool source_keeper_check(const struct source_keeper *keeper, struct error *err)
{
	return !keeper->failed || error_set(err, "%s", keeper->failure.message);
}
