#include "attrib/sites/python_packages.h"

#include <string.h>

#include "attrib/sites/sampled_rows.h"

#define INSTALLED "-packages/"

/* These have modules or start programs, but nobody's model is in them. */
static const char *const frameworks[] = {
	"torch",
	"accelerate",
	"deepspeed",
	"fairscale",
	"lightning",
	"pytorch_lightning",
	"lightning_fabric",
	"torchmetrics",
	"torchao",
	"apex",
	"bitsandbytes",
	"flash_attn",
	"liger_kernel",
	"transformer_engine",
	"xformers",
	NULL,
};

struct python_packages {
	GHashTable *roles; /* by the package's folder or file */
	GHashTable *stubs;
};

/* What a walk inwards along a stack has passed. A zeroed one is for its outermost frame. */
struct package_walk {
	const char *starter; /* the path of what may have started a package */
	bool is_past_start;
	bool is_in_module_call; /* PyTorch's innermost frame so far calls a module */
	bool is_in_lightning;
};

void python_packages_destroy(struct python_packages *packages)
{
	if (!packages)
		return;
	g_hash_table_unref(packages->roles);
	g_hash_table_unref(packages->stubs);
	g_free(packages);
}

/* NULL outside installed packages. */
static char *package_of(const char *path)
{
	const char *name = g_strrstr(path, INSTALLED);

	if (!name)
		return NULL;
	name += strlen(INSTALLED);
	return g_strndup(path, name + strcspn(name, "/") - path);
}

static bool add_package(struct python_packages *packages, const char *path, enum package_role role)
{
	g_autofree char *package = package_of(path);

	if (!package || g_strv_contains(frameworks, strrchr(package, '/') + 1))
		return false;
	if (role > python_packages_role(packages, path))
		g_hash_table_insert(packages->roles, g_steal_pointer(&package),
				    GINT_TO_POINTER(role));
	return true;
}

static bool is_runpy(const char *path)
{
	return g_str_has_suffix(path, "/runpy.py") || g_str_equal(path, "<frozen runpy>");
}

/* pip puts PREFIX/bin/NAME beside PREFIX/lib/python3.12/site-packages. */
static bool is_stub_for(const char *script, const char *path)
{
	const char *bin = g_strrstr(script, "/bin/");

	return bin && !g_str_has_suffix(script, ".py") && !strchr(bin + strlen("/bin/"), '/') &&
	       strncmp(script, path, bin - script) == 0 &&
	       g_regex_match_simple("^/(lib[^/]*/python[^/]*/)?(site|dist)-packages/",
				    path + (bin - script), G_REGEX_RAW, 0);
}

static void look_for_start(struct python_packages *packages, struct package_walk *walk,
			   const char *path, const char *function)
{
	if (is_runpy(path) || (!walk->starter && !strstr(path, INSTALLED))) {
		walk->starter = path;
		return;
	}
	if (g_str_has_prefix(path, "<frozen importlib"))
		return;
	walk->is_past_start = true;
	/* A library's own thread may begin in a package too, but with a function. */
	if (walk->starter ? is_runpy(walk->starter) : g_str_equal(function, "<module>"))
		add_package(packages, path, PACKAGE_STARTED);
	else if (walk->starter && is_stub_for(walk->starter, path) &&
		 add_package(packages, path, PACKAGE_STARTED))
		g_hash_table_add(packages->stubs, g_strdup(walk->starter));
}

/* The `forward` of an autograd Function is a kernel's wrapper, and no model. */
static bool is_models_method(const struct package_walk *walk, const char *function)
{
	static const char *const steps[] = {"training_step", "validation_step", "test_step",
					    "predict_step", NULL};
	const char *dot = strrchr(function, '.');
	const char *name = dot ? dot + 1 : function;

	if (g_str_equal(name, "forward"))
		return walk->is_in_module_call && !strstr(function, "<locals>.forward");
	return walk->is_in_lightning && g_strv_contains(steps, name);
}

static void see_frame(struct python_packages *packages, struct package_walk *walk, const char *path,
		      const char *function)
{
	if (!path || !function)
		return;
	if (!walk->is_past_start)
		look_for_start(packages, walk, path, function);
	if (strstr(path, INSTALLED "torch/"))
		walk->is_in_module_call = g_str_has_suffix(path, "/nn/modules/module.py");
	else if (is_models_method(walk, function))
		add_package(packages, path, PACKAGE_MODEL);
	walk->is_in_lightning |= strstr(path, "lightning/") != NULL;
}

/* A node's caller has a lower id, so one pass takes every stack from its outermost frame. */
struct python_packages *python_packages_create(const struct profile *profile)
{
	uint32_t count = profile_count(profile, TABLE_NODES);
	g_autofree struct package_walk *walks = g_new0(struct package_walk, (size_t)count + 1);
	g_autofree bool *is_sampled = rows_only_sampled(profile, TABLE_NODES);
	struct python_packages *packages = g_new(struct python_packages, 1);

	packages->roles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	packages->stubs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (uint32_t id = 1; id <= count; id++) {
		const struct profile_node *node = profile_node(profile, id);
		const struct profile_frame *frame = profile_frame(profile, node->frame);
		const struct profile_function *function =
			profile_function(profile, frame->function);

		walks[id] = walks[node->caller];
		walks[id].is_in_module_call |= frame->flags & FRAME_COMPILED_FROM;
		if (function->kind == FUNCTION_PYTHON && !is_sampled[id])
			see_frame(packages, &walks[id], profile_file(profile, frame->file)->path,
				  function->name);
	}
	return packages;
}

enum package_role python_packages_role(const struct python_packages *packages, const char *path)
{
	g_autofree char *package = path ? package_of(path) : NULL;

	return package ? GPOINTER_TO_INT(g_hash_table_lookup(packages->roles, package))
		       : PACKAGE_LIBRARY;
}

bool python_packages_is_stub(const struct python_packages *packages, const char *path)
{
	return path && g_hash_table_contains(packages->stubs, path);
}
