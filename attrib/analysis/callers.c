#include "attrib/analysis/callers.h"

#include <string.h>

#include "attrib/sites/pattern.h"
#include "attrib/util/order.h"

GArray *callers_of_node(const struct call_node *node)
{
	GArray *callers = g_array_new(false, false, sizeof(struct caller));

	for (guint i = 0; i < node->children->len; i++) {
		const struct call_node *child = node->children->pdata[i];
		struct caller caller = {child->site, child->total};

		g_array_append_val(callers, caller);
	}
	return callers;
}

static bool is_in_header(const struct site *site)
{
	static const char *const endings[] = {".h",   ".H",   ".hh",  ".hpp", ".hxx",
					      ".cuh", ".inl", ".ipp", ".tpp", NULL};
	const char *dot = site->path ? strrchr(site->path, '.') : NULL;

	return dot && g_strv_contains(endings, dot);
}

bool any_caller_is_in_header(const GArray *callers)
{
	for (guint i = 0; i < callers->len; i++) {
		if (is_in_header(g_array_index(callers, struct caller, i).site))
			return true;
	}
	return false;
}

size_t header_levels(const struct entry *entry)
{
	size_t level = 0;

	while (level < entry->chain->length && is_in_header(entry->chain->sites[level]))
		level++;
	return level;
}

static int compare_callers(const void *a, const void *b)
{
	const struct metrics *left = &((const struct caller *)a)->metrics;
	const struct metrics *right = &((const struct caller *)b)->metrics;

	if (left->gpu_ns != right->gpu_ns)
		return left->gpu_ns < right->gpu_ns ? 1 : -1;
	return FALLING(left->host_ns, right->host_ns);
}

GArray *callers_outside_headers(const struct model *model, const GPtrArray *entries)
{
	g_autoptr(GArray) callers = g_array_new(false, false, sizeof(struct caller));
	g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL); /* each plus one */

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];
		size_t level = header_levels(entry);

		if (level == 0 || level == entry->chain->length)
			return NULL;

		const struct key_value *value = site_value(model, entry->chain->sites[level]);
		guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, value));
		if (!position) {
			struct caller caller = {.site = value->site};

			position = g_array_append_val(callers, caller)->len;
			g_hash_table_insert(positions, (void *)value, GUINT_TO_POINTER(position));
		}
		metrics_add_entry(&g_array_index(callers, struct caller, position - 1).metrics,
				  entry);
	}
	g_array_sort(callers, compare_callers);
	return g_steal_pointer(&callers);
}

/* The file, or the deepest folder, that holds all the headers. */
static char *common_path(const GPtrArray *entries)
{
	char *common = g_strdup(((const struct entry *)entries->pdata[0])->site->path);

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		for (size_t level = header_levels(entry); level-- > 0;) {
			const char *path = entry->chain->sites[level]->path;

			while (*common && !(g_str_has_prefix(path, common) &&
					    strchr("/", path[strlen(common)])))
				*(strrchr(common, '/') ?: common) = '\0';
		}
	}
	return common;
}

/* The files, other than headers, that are on any stack. */
static GHashTable *find_sources(const struct model *model)
{
	GHashTable *sources = g_hash_table_new(NULL, NULL);
	const GPtrArray *entries = model_entries(model);

	for (guint i = 0; i < entries->len; i++) {
		const struct site_chain *chain = ((const struct entry *)entries->pdata[i])->chain;

		for (size_t level = 0; level < chain->length; level++) {
			if (chain->sites[level]->path && !is_in_header(chain->sites[level]))
				g_hash_table_add(sources, (void *)chain->sites[level]->path);
		}
	}
	return sources;
}

static gboolean is_matched(void *path, void *unused, void *pattern)
{
	(void)unused;
	return pattern_matches_path(pattern, path);
}

/* The shortest ending that will do. It keeps a slash, so that it matches no function's name. */
char *header_folder_pattern(const struct model *model, const GPtrArray *entries)
{
	g_autofree char *common = common_path(entries);
	g_autoptr(GHashTable) sources = find_sources(model);
	char *last_slash = strrchr(common, '/');

	for (char *start = last_slash; start && start > common;) {
		start--;
		if ((start == common || start[-1] == '/') &&
		    !g_hash_table_find(sources, is_matched, start))
			return g_strdup(start);
	}
	return NULL;
}
