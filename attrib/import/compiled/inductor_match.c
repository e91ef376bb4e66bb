#include "attrib/import/compiled/inductor_match.h"

#include <string.h>

#include "attrib/util/order.h"

enum {
	MAX_PATTERN_DEPTH = 2000,
	/* A model of 100 layers takes a few million. */
	MAX_STEPS = 200 * 1000 * 1000,
};

struct match {
	const struct inductor_call *call;
	GPtrArray *nodes;
	GPtrArray *results; /* of a first call: the nodes that none of its others use */
};

struct matcher {
	const struct fx_graph *graph;
	GArray *matches;     /* struct match, by buffer */
	GHashTable *firsts;  /* the match of each kernel's first call */
	GHashTable *by_form; /* arrays of nodes */
	const char **names;  /* by node: what the code calls it, where that is known */
	bool *is_stored;     /* by node: it is the result of a call */
	bool *is_computed;   /* by node: it is part of a call */
	int64_t steps_left;
};

static struct match *match_at(const struct matcher *matcher, guint index)
{
	return &g_array_index(matcher->matches, struct match, index);
}

static bool holds(GPtrArray *array, const void *element)
{
	return g_ptr_array_find(array, element, NULL);
}

static bool is_same_place(const struct fx_node *a, const struct fx_node *b)
{
	if (!a->place || !b->place)
		return a->place == b->place;
	return a->place->frame.file == b->place->frame.file &&
	       a->place->frame.line == b->place->frame.line;
}

/* ---- First calls ---- */

static GHashTable *roots_of(const struct fx_graph *graph, const GPtrArray *names)
{
	GHashTable *roots = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < names->len; i++) {
		const struct fx_node *node = g_hash_table_lookup(graph->by_name, names->pdata[i]);

		if (node)
			g_hash_table_add(roots, node->root);
	}
	return roots;
}

/* The comment also lists what went into the buffers that the kernel only reads. So go back from
 * its results, and stop at those. */
static void match_first_call(struct matcher *matcher, struct match *match)
{
	const struct inductor_kernel *kernel = match->call->kernel;
	g_autoptr(GHashTable) reads = roots_of(matcher->graph, kernel->reads);
	g_autoptr(GHashTable) writes = roots_of(matcher->graph, kernel->writes);
	g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);

	match->results = g_ptr_array_new();
	for (guint i = kernel->nodes->len; i-- > 0;) {
		struct fx_node *node =
			g_hash_table_lookup(matcher->graph->by_name, kernel->nodes->pdata[i]);
		if (!node || !node->operation || node->root != node)
			continue;

		bool is_written = g_hash_table_contains(writes, node);
		bool is_read = !is_written && g_hash_table_contains(reads, node);
		bool is_result = !is_read && !g_hash_table_contains(used, node);
		bool is_own = is_result || is_written ||
			      (!is_read && g_hash_table_contains(needed, node));
		for (guint k = 0; k < node->inputs->len; k++) {
			g_hash_table_add(used, node->inputs->pdata[k]);
			if (is_own)
				g_hash_table_add(needed, node->inputs->pdata[k]);
		}
		if (is_own)
			g_ptr_array_add(match->nodes, node);
		if (is_result)
			g_ptr_array_add(match->results, node);
		matcher->is_computed[node->index] |= is_own;
		matcher->is_stored[node->index] |= is_result;
	}
	g_hash_table_insert(matcher->firsts, (void *)kernel, match);
}

/* ---- Libraries' operations ---- */

/* How many of the graph's inputs the call names; -1 if the node lacks one of them. */
static int shared_inputs(const struct matcher *matcher, const struct inductor_call *call,
			 const struct fx_node *node)
{
	int count = 0;

	for (guint i = 0; i < call->arguments->len; i++) {
		const struct fx_node *input =
			g_hash_table_lookup(matcher->graph->by_name, call->arguments->pdata[i]);

		if (!input || input->operation)
			continue;
		if (!holds(node->inputs, input))
			return -1;
		count++;
	}
	return count;
}

static void settle_operation(struct matcher *matcher, struct match *match, struct fx_node *node)
{
	g_autofree char *buffer = g_strdup_printf("buf%" G_GINT64_FORMAT, match->call->buffer);

	g_ptr_array_add(match->nodes, node);
	matcher->is_computed[node->index] = true;
	/* Of an operation with several results, each has a buffer of its own. */
	if (match->call->buffer >= 0 && strchr(node->form, ':'))
		matcher->names[node->index] = origin_intern(buffer);
}

static bool pair_in_order(struct matcher *matcher, const GPtrArray *matches, const GPtrArray *nodes)
{
	if (!matches->len || matches->len != nodes->len)
		return false;

	/* Calls with no number sort first. With one, the order says nothing. */
	bool has_order = ((struct match *)matches->pdata[0])->call->buffer >= 0;
	for (guint i = 0; i < nodes->len; i++) {
		const struct inductor_call *call = ((struct match *)matches->pdata[i])->call;

		if ((!has_order && !is_same_place(nodes->pdata[0], nodes->pdata[i])) ||
		    shared_inputs(matcher, call, nodes->pdata[i]) < 0)
			return false;
	}
	for (guint i = 0; i < nodes->len; i++)
		settle_operation(matcher, matches->pdata[i], nodes->pdata[i]);
	return true;
}

/* For when Inductor has turned one operation into another, as a 1x1 convolution into a product. */
static void pair_by_inputs(struct matcher *matcher, struct match *match, const GPtrArray *nodes)
{
	struct fx_node *found = NULL;

	for (guint i = 0; i < nodes->len; i++) {
		if (--matcher->steps_left < 0)
			return;
		if (shared_inputs(matcher, match->call, nodes->pdata[i]) <= 0)
			continue;
		if (found)
			return;
		found = nodes->pdata[i];
	}
	if (found)
		settle_operation(matcher, match, found);
}

static void match_operation(struct matcher *matcher, const char *operation)
{
	g_autoptr(GPtrArray) matches = g_ptr_array_new();
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();
	g_autoptr(GPtrArray) free_nodes = g_ptr_array_new();

	for (guint i = 0; i < matcher->matches->len; i++)
		if (match_at(matcher, i)->call->name == operation &&
		    !match_at(matcher, i)->nodes->len)
			g_ptr_array_add(matches, match_at(matcher, i));
	for (guint i = 0; i < matcher->graph->nodes->len; i++) {
		struct fx_node *node = matcher->graph->nodes->pdata[i];

		if (node->operation == operation)
			g_ptr_array_add(nodes, node);
		if (node->operation == operation && !matcher->is_computed[i])
			g_ptr_array_add(free_nodes, node);
	}
	matcher->steps_left -= matcher->matches->len + matcher->graph->nodes->len;
	/* A Triton kernel that lists such a node may compute it, or only lay out its input. */
	if (!pair_in_order(matcher, matches, nodes) && !pair_in_order(matcher, matches, free_nodes))
		for (guint i = 0; i < matches->len; i++)
			pair_by_inputs(matcher, matches->pdata[i], nodes);
}

static void match_operations(struct matcher *matcher)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < matcher->matches->len && matcher->steps_left > 0; i++) {
		const struct inductor_call *call = match_at(matcher, i)->call;

		if (!call->kernel && g_hash_table_add(seen, (char *)call->name))
			match_operation(matcher, call->name);
	}
}

/* ---- Later calls ---- */

struct search {
	struct matcher *matcher;
	const struct match *first;
	const struct inductor_call *call;
	GHashTable *pattern; /* the set of the first call's nodes */
	GHashTable *settled; /* the counterparts of those, for the results so far */
	uint32_t end;        /* none of the call's nodes comes after this one */
};

/* What the first call was handed by name, this one must be handed too. */
static bool may_read(const struct search *search, const struct fx_node *model,
		     const struct fx_node *node)
{
	const char *model_name = search->matcher->names[model->index];
	const char *name = search->matcher->names[node->index];
	bool is_shown = !model_name || holds(search->first->call->arguments, model_name);

	return !name || holds(search->call->arguments, name) || !is_shown;
}

static bool fits(const struct search *search, GHashTable *pairs, struct fx_node *model,
		 struct fx_node *node, int depth)
{
	const struct fx_node *known =
		g_hash_table_lookup(search->settled, model) ?: g_hash_table_lookup(pairs, model);

	if (--search->matcher->steps_left < 0 || depth > MAX_PATTERN_DEPTH)
		return false;
	if (known)
		return known == node;
	g_hash_table_insert(pairs, model, node);
	if (!g_hash_table_contains(search->pattern, model))
		return may_read(search, model, node);
	if (model->form != node->form || model->inputs->len != node->inputs->len)
		return false;
	for (guint i = 0; i < model->inputs->len; i++)
		if (!fits(search, pairs, model->inputs->pdata[i], node->inputs->pdata[i],
			  depth + 1))
			return false;
	return true;
}

static bool have_same_places(const struct search *search, GHashTable *a, GHashTable *b)
{
	GHashTableIter iter;
	void *model, *node;

	g_hash_table_iter_init(&iter, a);
	while (g_hash_table_iter_next(&iter, &model, &node))
		if (g_hash_table_contains(search->pattern, model) &&
		    !is_same_place(node, g_hash_table_lookup(b, model)))
			return false;
	return true;
}

/* The counterparts of a result and of what it is made from. NULL unless all that fit agree. */
static GHashTable *find_result(const struct search *search, struct fx_node *result,
			       const bool *is_taken, bool *is_only_one)
{
	const GPtrArray *nodes = g_hash_table_lookup(search->matcher->by_form, result->form);
	g_autoptr(GHashTable) found = NULL;

	*is_only_one = true;
	for (guint i = 0; i < nodes->len && search->matcher->steps_left-- > 0; i++) {
		struct fx_node *node = nodes->pdata[i];
		if (node->index > search->end || is_taken[node->index])
			continue;

		g_autoptr(GHashTable) pairs = g_hash_table_new(NULL, NULL);
		if (!fits(search, pairs, result, node, 0))
			continue;
		if (found && !have_same_places(search, found, pairs))
			return NULL;
		*is_only_one = !found;
		if (!found)
			found = g_steal_pointer(&pairs);
	}
	return search->matcher->steps_left > 0 ? g_steal_pointer(&found) : NULL;
}

static bool add_result(struct search *search, struct fx_node *result, GPtrArray *nodes)
{
	struct matcher *matcher = search->matcher;
	bool is_only_one;
	/* A node inside another kernel is seldom stored as well, so that settles a tie. */
	g_autoptr(GHashTable) pairs =
		find_result(search, result, matcher->is_stored, &is_only_one)
			?: find_result(search, result, matcher->is_computed, &is_only_one);
	GHashTableIter iter;
	void *model, *node;

	if (!pairs)
		return false;
	g_hash_table_iter_init(&iter, pairs);
	while (g_hash_table_iter_next(&iter, &model, &node)) {
		bool is_own = g_hash_table_contains(search->pattern, model);
		uint32_t index = ((struct fx_node *)node)->index;

		if (is_own)
			g_ptr_array_add(nodes, node);
		if (!is_only_one)
			continue;
		g_hash_table_insert(search->settled, model, node);
		matcher->is_computed[index] |= is_own;
		matcher->is_stored[index] |= model == result;
	}
	return true;
}

/* A buffer has its number by the time that Inductor comes to any operation with a higher one. */
static uint32_t end_for(const struct matcher *matcher, guint index)
{
	for (guint i = index + 1; i < matcher->matches->len; i++) {
		const struct match *later = match_at(matcher, i);

		if (!later->call->kernel && later->nodes->len)
			return ((struct fx_node *)later->nodes->pdata[0])->index;
	}
	return UINT32_MAX;
}

static void match_later_call(struct matcher *matcher, guint index)
{
	struct match *match = match_at(matcher, index);
	const struct match *first = g_hash_table_lookup(matcher->firsts, match->call->kernel);
	if (!first || matcher->steps_left <= 0)
		return;

	g_autoptr(GHashTable) pattern = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) settled = g_hash_table_new(NULL, NULL);
	struct search search = {matcher, first,   match->call,
				pattern, settled, end_for(matcher, index)};

	matcher->steps_left -= first->nodes->len;
	for (guint i = 0; i < first->nodes->len; i++)
		g_hash_table_add(pattern, first->nodes->pdata[i]);
	for (guint i = 0; i < first->results->len; i++) {
		if (!add_result(&search, first->results->pdata[i], match->nodes)) {
			g_ptr_array_set_size(match->nodes, 0);
			return;
		}
	}
}

/* ---- All of them ---- */

static void index_graph(struct matcher *matcher)
{
	GHashTableIter iter;
	void *name, *value;

	for (guint i = 0; i < matcher->graph->nodes->len; i++) {
		struct fx_node *node = matcher->graph->nodes->pdata[i];
		GPtrArray *like = g_hash_table_lookup(matcher->by_form, node->form);

		if (!like)
			g_hash_table_insert(matcher->by_form, (char *)node->form,
					    like = g_ptr_array_new());
		g_ptr_array_add(like, node);
	}
	g_hash_table_iter_init(&iter, matcher->graph->by_name);
	while (g_hash_table_iter_next(&iter, &name, &value))
		if (!((struct fx_node *)value)->operation)
			matcher->names[((struct fx_node *)value)->index] = name;
}

static int compare_buffers(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	return RISING(a->call->buffer, b->call->buffer);
}

static void match_all(struct matcher *matcher)
{
	for (guint i = 0; i < matcher->matches->len; i++)
		if (match_at(matcher, i)->call->is_first)
			match_first_call(matcher, match_at(matcher, i));
	match_operations(matcher);
	for (guint i = 0; i < matcher->matches->len; i++) {
		const struct inductor_call *call = match_at(matcher, i)->call;

		if (call->kernel && !call->is_first && call->buffer >= 0)
			match_later_call(matcher, i);
	}
	/* Again, now that the products which became Triton kernels are known. */
	match_operations(matcher);
}

GPtrArray *inductor_match(const struct inductor_code *code, const struct fx_graph *graph)
{
	GPtrArray *answers = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GArray) matches = g_array_new(false, false, sizeof(struct match));
	g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_form =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_autofree const char **names = g_new0(const char *, graph->nodes->len);
	g_autofree bool *is_stored = g_new0(bool, graph->nodes->len);
	g_autofree bool *is_computed = g_new0(bool, graph->nodes->len);
	struct matcher matcher = {graph, matches,   firsts,      by_form,
				  names, is_stored, is_computed, MAX_STEPS};

	for (guint i = 0; i < code->calls->len; i++) {
		struct match match = {&g_array_index(code->calls, struct inductor_call, i),
				      g_ptr_array_new(), NULL};

		g_array_append_val(matches, match);
		g_ptr_array_add(answers, match.nodes);
	}
	g_array_sort(matches, compare_buffers);
	index_graph(&matcher);
	match_all(&matcher);
	for (guint i = 0; i < matches->len; i++)
		g_clear_pointer(&match_at(&matcher, i)->results, g_ptr_array_unref);
	return answers;
}
