#include "attrib/analysis/idle/causes.h"

#include <string.h>

#include "attrib/analysis/idle/gap_samples.h"
#include "attrib/util/order.h"

struct tally {
	const struct model *model;
	struct causes *causes;
	GHashTable *rows;
	enum sample_naming naming;
};

/* A short call may go unseen, so a sampled line has one row whatever it called. */
static const void *place_of(const struct cause_row *row)
{
	return row->is_sampled ? (const void *)row->site->label : row->site;
}

static guint row_hash(const void *pointer)
{
	const struct cause_row *row = pointer;

	return g_direct_hash(place_of(row)) * 31 + g_direct_hash(row->before) * 7 + row->cause;
}

static gboolean row_equal(const void *a, const void *b)
{
	const struct cause_row *left = a, *right = b;

	return left->cause == right->cause && place_of(left) == place_of(right) &&
	       left->before == right->before && left->is_sampled == right->is_sampled &&
	       left->only_chain == right->only_chain;
}

static void row_destroy(void *pointer)
{
	struct cause_row *row = pointer;

	g_array_unref(row->gaps);
	g_free(row);
}

static bool names_better(const struct cause_row *part, const struct cause_row *row)
{
	return !g_str_equal(part->site->call, SAMPLE_OWN_CODE) &&
	       (part->idle_ns > row->idle_ns || (g_str_equal(row->site->call, SAMPLE_OWN_CODE) &&
						 part->idle_ns > row->idle_ns / 10));
}

static struct cause_row *add_to_row(struct tally *tally, struct cause_row wanted)
{
	wanted.site = site_value(tally->model, wanted.site)->site;
	wanted.only_chain = tally->naming == NAME_WHOLE_CHAIN ? wanted.chain : NULL;
	wanted.before = wanted.before ? site_value(tally->model, wanted.before)->site : NULL;

	struct cause_row *row = g_hash_table_lookup(tally->rows, &wanted);
	if (row) {
		if (wanted.is_sampled && names_better(&wanted, row))
			row->site = wanted.site;
		row->idle_ns += wanted.idle_ns;
		row->count += wanted.count;
	} else {
		row = g_memdup2(&wanted, sizeof(wanted));
		row->gaps = g_array_new(false, false, sizeof(struct gap_share));
		g_hash_table_add(tally->rows, row);
		g_ptr_array_add(tally->causes->rows, row);
	}
	tally->causes->by_cause[wanted.cause] += wanted.idle_ns;
	tally->causes->idle_ns += wanted.idle_ns;
	return row;
}

static const struct site_chain *chain_of(const struct model *model, uint32_t summary)
{
	return site_resolve(model_resolver(model),
			    &profile_summary(model_profile(model), summary)->key);
}

static void add_calls(struct tally *tally, const struct idle_split *split)
{
	for (uint32_t id = 0; id <= profile_count(model_profile(tally->model), TABLE_SUMMARIES);
	     id++) {
		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
			if (split->by_summary[id][cause] == 0)
				continue;

			const struct site_chain *chain = chain_of(tally->model, id);
			/* To the reader of a summary, a line that copies and waits is one wait. */
			enum cause named = cause == CAUSE_COPY && tally->naming == NAME_OUTER_LINE
						   ? CAUSE_WAIT
						   : cause;
			add_to_row(tally,
				   (struct cause_row){chain->work ? CAUSE_LOADING : named,
						      chain->sites[0], chain,
						      .idle_ns = split->by_summary[id][cause]});
		}
	}
}

/* The part has some time. */
static struct cause_row *add_code(struct tally *tally, const struct code_gap *gap,
				  struct cause_row part)
{
	struct gap_share share = {gap->before, gap->after,
				  (double)part.idle_ns / (double)gap->idle_ns};

	part.count = gap->count;

	struct cause_row *row = add_to_row(tally, part);
	const struct gap_share *latest =
		row->gaps->len ? &g_array_index(row->gaps, struct gap_share, row->gaps->len - 1)
			       : NULL;
	if (latest && latest->before == gap->before && latest->after == gap->after)
		row->count -= gap->count;
	g_array_append_val(row->gaps, share);
	return row;
}

/* A majority vote in one pass, after Boyer and Moore. */
static void note_inner_line(struct cause_row *row, const struct site *inner, int64_t idle_ns)
{
	bool is_same = row->hottest && row->hottest->label == inner->label;

	row->hottest_lead_ns += is_same ? idle_ns : -idle_ns;
	if (row->hottest_lead_ns < 0) {
		row->hottest = inner;
		row->hottest_lead_ns = -row->hottest_lead_ns;
	}
}

static bool share_line(const struct site *one, const struct site *other)
{
	return one->label == other->label;
}

/* How many lines, from the outermost, the chains have in common. */
static size_t shared_lines(const struct site_chain *one, const struct site_chain *other)
{
	size_t count = 0;

	while (count < MIN(one->length, other->length) &&
	       share_line(one->sites[one->length - 1 - count],
			  other->sites[other->length - 1 - count]))
		count++;
	return count;
}

/* The code between two calls is told best by their lines in the function where their stacks part.
 */
static void add_unsampled(struct tally *tally, const struct code_gap *gap, int64_t idle_ns)
{
	const struct site_chain *after = chain_of(tally->model, gap->after);
	const struct site_chain *before = chain_of(tally->model, gap->before);
	size_t shared = MIN(shared_lines(after, before), MIN(after->length, before->length) - 1);
	size_t own = after->length - 1 - shared, other = before->length - 1 - shared;

	if (idle_ns == 0)
		return;
	add_code(tally, gap,
		 (struct cause_row){after->work || before->work ? CAUSE_LOADING : CAUSE_CODE,
				    after->sites[own], after,
				    gap->before ? before->sites[other] : NULL, .idle_ns = idle_ns});
}

static int compare_pointers(const void *a, const void *b)
{
	return RISING(a, b);
}

static void add_sampled(struct tally *tally, const struct code_gap *gap,
			const struct gap_sample *sample, int64_t idle_ns)
{
	const struct site_chain *chain =
		site_resolve_sample(model_resolver(tally->model), sample->stack);
	const struct site *inner = chain->sites[0];
	size_t shared = MAX(shared_lines(chain, chain_of(tally->model, gap->before)),
			    shared_lines(chain, chain_of(tally->model, gap->after)));
	size_t named = tally->naming == NAME_OUTER_LINE && shared < chain->length
			       ? chain->length - 1 - shared
			       : 0;
	struct cause_row part = {
		.cause = sample->is_loading || chain->work ? CAUSE_LOADING : CAUSE_CODE,
		.site = chain->sites[named],
		.chain = chain,
		.is_sampled = true,
		.idle_ns = idle_ns,
	};

	if (part.cause == CAUSE_CODE && !inner->path &&
	    (!inner->function || chain_of(tally->model, gap->after)->sites[0]->path))
		add_unsampled(tally, gap, idle_ns);
	else if (idle_ns > 0)
		note_inner_line(add_code(tally, gap, part), inner, idle_ns);
}

/* Samples are far apart, so all gaps between the same two calls share theirs. */
static void add_gap(struct tally *tally, const struct code_gap *gap)
{
	int64_t left_ns = gap->idle_ns, sampled_ns = 0;
	g_autoptr(GArray) samples = gap_samples(model_profile(tally->model), gap, &sampled_ns);

	if (samples->len == 0)
		add_unsampled(tally, gap, gap->idle_ns);
	for (guint i = 0; i < samples->len; i++) {
		const struct gap_sample *sample = &g_array_index(samples, struct gap_sample, i);
		int64_t idle_ns = (int64_t)((__int128)left_ns * sample->sampled_ns / sampled_ns);

		add_sampled(tally, gap, sample, idle_ns);
		left_ns -= idle_ns;
		sampled_ns -= sample->sampled_ns;
	}
}

static int compare_rows(const void *a, const void *b)
{
	const struct cause_row *left = *(void *const *)a, *right = *(void *const *)b;

	return FALLING(left->idle_ns, right->idle_ns);
}

static struct causes *causes_of_split(const struct model *model, const struct idle_split *split,
				      enum sample_naming naming)
{
	g_autoptr(GHashTable) rows = g_hash_table_new(row_hash, row_equal);
	g_autoptr(GList) pairs =
		g_list_sort(g_hash_table_get_keys(split->code_gaps), compare_pointers);
	struct tally tally = {model, g_new0(struct causes, 1), rows, naming};

	tally.causes->rows = g_ptr_array_new_with_free_func(row_destroy);
	add_calls(&tally, split);
	for (GList *pair = pairs; pair; pair = pair->next)
		add_gap(&tally, g_hash_table_lookup(split->code_gaps, pair->data));
	for (guint i = 0; i < tally.causes->rows->len; i++) {
		struct cause_row *row = tally.causes->rows->pdata[i];

		/* A small lead proves no majority. */
		if (row->hottest_lead_ns < row->idle_ns / 2)
			row->hottest = NULL;
	}
	g_ptr_array_sort(tally.causes->rows, compare_rows);
	return tally.causes;
}

struct causes *causes_of_period(const struct period *period, enum sample_naming naming)
{
	AUTO(idle_split) *split = idle_split_create(model_profile(period->model));

	for (guint i = 0; i < period->stretches->len; i++) {
		const struct stretch *stretch = period->stretches->pdata[i];

		idle_split_skip(split);
		for (guint k = 0; k < stretch->events->len; k++)
			idle_split_add(split, stretch_event(stretch, k),
				       k > 0 && k >= stretch->first &&
					       period_judges(period, stretch_event(stretch, k)));
	}
	return causes_of_split(period->model, split, naming);
}

static bool add_event(void *split, const struct ordered_event *event, const struct entry *entry)
{
	idle_split_add(split, event, entry != NULL);
	return true;
}

struct causes *causes_of_model(const struct model *model, struct error *err)
{
	AUTO(idle_split) *split = idle_split_create(model_profile(model));

	return model_scan_by_call(model, add_event, split, err)
		       ? causes_of_split(model, split, NAME_INNER_LINE)
		       : NULL;
}

void causes_destroy(struct causes *causes)
{
	if (causes)
		g_ptr_array_unref(causes->rows);
	g_free(causes);
}

void causes_scale(struct causes *causes, int64_t idle_ns)
{
	int64_t old_ns = causes->idle_ns;

	memset(causes->by_cause, 0, sizeof(causes->by_cause));
	causes->idle_ns = old_ns ? idle_ns : 0;
	for (guint i = 0; i < causes->rows->len; i++) {
		struct cause_row *row = causes->rows->pdata[i];
		int64_t own_ns = (int64_t)((__int128)idle_ns * row->idle_ns / MAX(old_ns, 1));

		old_ns -= row->idle_ns;
		idle_ns -= own_ns;
		row->idle_ns = own_ns;
		causes->by_cause[row->cause] += own_ns;
	}
}

const struct cause_row *causes_find(const struct causes *causes, const struct cause_row *like)
{
	guint index;

	return g_ptr_array_find_with_equal_func(causes->rows, like, row_equal, &index)
		       ? causes->rows->pdata[index]
		       : NULL;
}
