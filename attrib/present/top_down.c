#include "attrib/present/top_down.h"

#include "attrib/model/library_tree.h"
#include "attrib/model/table.h"
#include "attrib/present/part.h"
#include "attrib/present/phrases.h"
#include "attrib/util/order.h"

#define LISTED_PERCENT 1
#define OPENED_PERCENT 5
#define NOTABLE_HOST_PERCENT 5
#define OPENED_LIBRARY_PERCENT 10
#define MAX_OPERATIONS 3
/* Of an opened line's calls, the first few are listed if they hold this much of it. */
#define FIRST_FEW 3
#define LISTED_PERCENT_OF_PARENT 10
/* A library's function is passed over if one that it calls holds this much of it. */
#define PASSED_ON_PERCENT 95
/* Of a run of lines that only pass the work on, so many stay at each end. */
#define KEPT_OF_RUN 2

struct builder {
	const struct model *model;
	const struct metrics *total;
	bool is_whole;
};

static bool has_share(const struct builder *builder, const struct metrics *metrics, int percent)
{
	return is_percent_of(metrics->gpu_ns, percent, builder->total->gpu_ns);
}

/* A line that only waits has no GPU time to earn its place by. */
static bool matters(const struct builder *builder, const struct metrics *metrics, int percent)
{
	return builder->is_whole || has_share(builder, metrics, percent) ||
	       is_percent_of(metrics->host_ns, NOTABLE_HOST_PERCENT,
			     MAX(builder->total->host_ns, builder->total->gpu_ns));
}

static void add_rest(struct branch *parent, const struct metrics *rest, size_t count,
		     const char *one, const char *many)
{
	if (count)
		branch_add(parent, rest)->remark =
			g_strdup(format_counted((int64_t)count, one, many).text);
}

static void add_operations(const struct builder *builder, struct branch *parent,
			   const GPtrArray *entries)
{
	AUTO(table) *table = table_of_entries(builder->model, entries, KEY_LIST(BY_OPERATION));
	struct metrics rest = {0};
	size_t count = 0;

	while (count < table->count && table->rows[count]->metrics.gpu_ns > 0)
		count++;
	if (count < 2)
		return;

	size_t listed = parts_listed(count, builder->is_whole ? 0 : MAX_OPERATIONS);
	for (size_t i = 0; i < count; i++) {
		const struct row *row = table->rows[i];

		if (i < listed)
			branch_add(parent, &row->metrics)->name = g_strdup(row->values[0]->label);
		else
			metrics_add(&rest, &row->metrics);
	}
	add_rest(parent, &rest, count - listed, "more kind of kernel or copy",
		 "more kinds of kernel or copy");
}

/* The calls that are too small to list. */
struct rest {
	struct metrics metrics;
	size_t count;
	const struct call_node *only; /* if the rest is this one node */
};

static void fold(struct rest *rest, const struct metrics *metrics, const struct call_node *node)
{
	if (metrics_operations(metrics) == 0)
		return;
	metrics_add(&rest->metrics, metrics);
	rest->only = rest->count++ ? NULL : node;
}

static void add_children(const struct builder *builder, struct branch *parent,
			 const struct call_node *node, struct rest rest);

/* Frameworks wrap a call many times over, and each wrapper does a little of its own. */
static const struct call_node *pass_wrappers(const struct builder *builder,
					     const struct call_node *fork, struct rest *rest)
{
	while (!builder->is_whole) {
		const struct call_node *first = fork->children->pdata[0];
		const struct call_node *next = library_tree_fork(first);

		if (!next ||
		    !is_percent_of(first->total.gpu_ns, PASSED_ON_PERCENT, fork->total.gpu_ns))
			break;
		fold(rest, &fork->self, NULL);
		for (guint i = 1; i < fork->children->len; i++) {
			const struct call_node *other = fork->children->pdata[i];

			fold(rest, &other->total, other);
		}
		fork = next;
	}
	return fork;
}

static void open_library_node(const struct builder *builder, struct branch *branch,
			      const struct call_node *node)
{
	const struct call_node *fork = library_tree_fork(node);

	if (fork) {
		struct rest rest = {0};

		fork = pass_wrappers(builder, fork, &rest);
		add_children(builder, branch, fork, rest);
		return;
	}

	g_autoptr(GPtrArray) entries = call_node_entries(node);
	add_operations(builder, branch, entries);
}

/* `branch` stands for the entries whose chains end at `node`. */
static void open_own_work(const struct builder *builder, struct branch *branch,
			  const struct call_node *node)
{
	if (!has_share(builder, &node->self, OPENED_LIBRARY_PERCENT))
		return;
	if (!node->site) {
		add_operations(builder, branch, node->entries);
		return;
	}

	AUTO(call_tree) *inside = library_tree_create(builder->model, node->entries);
	open_library_node(builder, branch, inside->root);
}

static bool is_approximate(const struct call_node *node)
{
	return node->self.gpu_ns ? node->self.approximate_ns > 0
				 : doubt_is_approximate(node->site->doubt);
}

static struct branch *add_site(struct branch *parent, const struct call_node *node)
{
	static const char *const usual_starts[] = {"main", "<module>", NULL};
	struct branch *branch = branch_add(parent, &node->total);

	branch->site = phrase_site(node->site, is_approximate(node));
	branch->name = phrase_call(node->site);
	if (node->depth == 1 && node->site->path && node->site->function &&
	    !g_strv_contains(usual_starts, node->site->function))
		branch->remark = g_strconcat("in ", node->site->function, NULL);
	return branch;
}

static const struct call_node *only_callee(const struct call_node *node)
{
	return node->children->len == 1 && node->entries->len == 0 ? node->children->pdata[0]
								   : NULL;
}

/* Adds `node` and the run of lines that it leads to without a fork, and moves it to the last. */
static struct branch *add_run(const struct builder *builder, struct branch *parent,
			      const struct call_node **node)
{
	const struct call_node *first = *node;

	while (only_callee(*node))
		*node = only_callee(*node);

	size_t length = (*node)->depth - first->depth + 1;
	size_t folded =
		!builder->is_whole && length > 2 * KEPT_OF_RUN + 1 ? length - 2 * KEPT_OF_RUN : 0;
	for (size_t i = 0; i < length; i++, first = only_callee(first)) {
		if (i < KEPT_OF_RUN || i >= KEPT_OF_RUN + folded) {
			parent = add_site(parent, first);
		} else if (i == KEPT_OF_RUN) {
			parent = branch_add(parent, &first->total);
			parent->remark = g_strdup_printf("through %s calls",
							 format_count((int64_t)folded).text);
		}
	}
	return parent;
}

static void add_node(const struct builder *builder, struct branch *parent,
		     const struct call_node *node)
{
	if (!node->site) {
		struct branch *branch = branch_add(parent, &node->total);

		branch->name = g_strdup(node->function);
		if (has_share(builder, &node->total, OPENED_LIBRARY_PERCENT))
			open_library_node(builder, branch, node);
	} else if (!matters(builder, &node->total, OPENED_PERCENT)) {
		add_site(parent, node);
	} else {
		struct branch *last = add_run(builder, parent, &node);

		if (node->children->len)
			add_children(builder, last, node, (struct rest){0});
		else
			open_own_work(builder, last, node);
	}
}

static int compare_branches(const void *a, const void *b)
{
	int64_t left = (*(struct branch *const *)a)->metrics.gpu_ns;
	int64_t right = (*(struct branch *const *)b)->metrics.gpu_ns;

	return FALLING(left, right);
}

static bool is_listed(const struct builder *builder, const struct call_node *node, size_t position,
		      const struct metrics *metrics)
{
	return matters(builder, metrics, LISTED_PERCENT) ||
	       (position < FIRST_FEW &&
		is_percent_of(metrics->gpu_ns, LISTED_PERCENT_OF_PARENT, node->total.gpu_ns));
}

/* Small calls that ran nothing on the GPU go unmentioned. */
static void add_children(const struct builder *builder, struct branch *parent,
			 const struct call_node *node, struct rest rest)
{
	for (guint i = 0; i < node->children->len; i++) {
		const struct call_node *child = node->children->pdata[i];

		if (is_listed(builder, node, i, &child->total))
			add_node(builder, parent, child);
		else
			fold(&rest, &child->total, child);
	}
	if (node->entries->len && is_listed(builder, node, 0, &node->self)) {
		struct branch *own = branch_add(parent, &node->self);

		own->remark = g_strdup("its own work");
		open_own_work(builder, own, node);
	} else {
		fold(&rest, &node->self, NULL);
	}
	if (rest.only)
		add_node(builder, parent, rest.only);
	g_ptr_array_sort(parent->branches, compare_branches);
	if (!rest.only)
		add_rest(parent, &rest.metrics, rest.count, "more call", "more calls");
}

struct branch *top_down_create(const struct model *model, bool is_whole)
{
	AUTO(call_tree) *tree = call_tree_create(model, model_entries(model), TREE_TOP_DOWN);
	struct branch *root = branch_add(NULL, &tree->root->total);

	add_children(&(struct builder){model, &tree->root->total, is_whole}, root, tree->root,
		     (struct rest){0});
	return root;
}
