#include "attrib/import/compiled/inductor_cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#define KEY_LENGTH 52
#define KEY_BYTES "abcdefghijklmnopqrstuvwxyz234567"
/* In a pickle: a string of 52 bytes, which starts with c. */
#define PICKLED_KEY "\x8c\x34\x63"

enum {
	HEAD_BYTES = 1024, /* an entry's first fields name its module */
	MAX_FILE_BYTES = 256 << 20,
	MAX_ENTRIES = 200 * 1000,
	ENTRY_DEPTH = 3, /* fxgraph/ab/fab.../ENTRY */
};

struct entry {
	int64_t saved_ns;
	char path[];
};

struct inductor_cache {
	GHashTable *roots;   /* the set of those that have been listed */
	GHashTable *read;    /* the set of the entries' paths */
	GHashTable *entries; /* by the module's path */
	int entries_left;
};

struct inductor_cache *inductor_cache_create(void)
{
	struct inductor_cache cache = {
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		MAX_ENTRIES,
	};

	return g_memdup2(&cache, sizeof cache);
}

void inductor_cache_destroy(struct inductor_cache *cache)
{
	if (!cache)
		return;
	g_hash_table_unref(cache->roots);
	g_hash_table_unref(cache->read);
	g_hash_table_unref(cache->entries);
	g_free(cache);
}

void inductor_cache_look_again(struct inductor_cache *cache)
{
	g_hash_table_remove_all(cache->roots);
	cache->entries_left = MAX_ENTRIES;
}

bool inductor_cache_is_module(const char *path)
{
	size_t length = strlen(path), tail = strlen("/ab/.py") + KEY_LENGTH;
	if (length < tail)
		return false;

	const char *folder = path + length - tail, *key = folder + strlen("/ab/");
	return *folder == '/' && key[-1] == '/' && *key == 'c' &&
	       strspn(key, KEY_BYTES) == KEY_LENGTH && g_str_equal(key + KEY_LENGTH, ".py");
}

/* Up to `limit` bytes, whose number goes in `info->st_size`. */
static char *read_start(const char *path, off_t limit, struct stat *info)
{
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || fstat(fd, info) != 0 || !S_ISREG(info->st_mode) ||
	    info->st_size > MAX_FILE_BYTES)
		return NULL;
	info->st_size = MIN(info->st_size, limit);

	g_autofree char *bytes = g_malloc(info->st_size + 1);
	for (ssize_t size = 0, got; size < info->st_size; size += got)
		if ((got = read(fd, bytes + size, info->st_size - size)) <= 0)
			return NULL;
	bytes[info->st_size] = '\0';
	return g_steal_pointer(&bytes);
}

char *inductor_cache_read_text(const char *path)
{
	struct stat info;

	return read_start(path, MAX_FILE_BYTES, &info);
}

/* Several graphs can give one module. The latest is the likeliest to have today's lines. */
static void add_entry(struct inductor_cache *cache, const char *root, const char *path)
{
	struct stat info;
	g_autofree char *head = read_start(path, HEAD_BYTES, &info);
	const char *key =
		head ? memmem(head, info.st_size, PICKLED_KEY, strlen(PICKLED_KEY)) : NULL;

	if (!key || strspn(key += 2, KEY_BYTES) < KEY_LENGTH)
		return;

	g_autofree char *module =
		g_strdup_printf("%s/%.2s/%.*s.py", root, key + 1, KEY_LENGTH, key);
	const struct entry *known = g_hash_table_lookup(cache->entries, module);
	int64_t saved_ns = CLAMP(info.st_mtim.tv_sec, 0, UINT32_MAX) * INT64_C(1000000000) +
			   info.st_mtim.tv_nsec;
	if (known && known->saved_ns >= saved_ns)
		return;

	struct entry *entry = g_malloc(sizeof *entry + strlen(path) + 1);
	entry->saved_ns = saved_ns;
	memcpy(entry->path, path, strlen(path) + 1);
	g_hash_table_insert(cache->entries, g_steal_pointer(&module), entry);
}

static void list_entries(struct inductor_cache *cache, const char *root, const char *folder,
			 int depth)
{
	g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);

	for (const char *name;
	     directory && cache->entries_left > 0 && (name = g_dir_read_name(directory));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		cache->entries_left--;
		if (*name == '.') /* an entry that is still being written */
			continue;
		if (depth < ENTRY_DEPTH)
			list_entries(cache, root, path, depth + 1);
		else if (g_hash_table_add(cache->read, g_strdup(path)))
			add_entry(cache, root, path);
	}
}

/* An entry is a pickle, and loading one runs code. The graph's text is its one string that starts
 * with "class", and in a pickle a long string follows an X and its length. */
static struct fx_graph *find_graph(const char *bytes, size_t size)
{
	const char *end = bytes + size;
	uint32_t length;

	for (const char *at = bytes; (at = memmem(at, end - at, "class ", strlen("class ")));
	     at++) {
		if (at - bytes < 5 || at[-5] != 'X')
			continue;
		memcpy(&length, at - sizeof length, sizeof length);
		if (length <= end - at &&
		    g_strstr_len(at, MIN(length, 256), "(torch.nn.Module):\n"))
			return fx_graph_create(at, length);
	}
	return NULL;
}

struct fx_graph *inductor_cache_graph(struct inductor_cache *cache, const char *module,
				      int64_t *saved_ns)
{
	g_autofree char *root = g_strndup(module, strlen(module) - strlen("/ab/.py") - KEY_LENGTH);

	if (g_hash_table_add(cache->roots, g_strdup(root))) {
		g_autofree char *graphs = g_strconcat(root, "/fxgraph", NULL);

		list_entries(cache, root, graphs, 1);
	}

	const struct entry *entry = g_hash_table_lookup(cache->entries, module);
	struct stat info;
	g_autofree char *bytes = entry ? read_start(entry->path, MAX_FILE_BYTES, &info) : NULL;
	if (!bytes)
		return NULL;
	*saved_ns = entry->saved_ns;
	return find_graph(bytes, info.st_size);
}
