/* A call that waits for a long kernel is slow, yet removing it gains nothing. So a rule only
 * proposes a change, and the replay says whether that is worth making. */
#include "attrib/analysis/advice.h"

#include <string.h>

#include "attrib/util/order.h"

#define MIN_COUNT 5 /* fewer calls are set-up, not a habit */
#define TINY_COPY_BYTES 4096
#define LARGE_COPY_BYTES (256 << 10)
#define WAITING_COPY_NS 200000 /* a slower tiny copy is mostly a wait for earlier kernels */
#define MIN_GAIN_NS 1000000
#define MIN_GAIN_PERCENT 3
#define MIN_SITE_PERCENT 5 /* of the rule's costliest site */
#define MAX_CODE_PLACES 3

static bool is_tiny_copy(const struct entry *entry)
{
	const struct profile_summary *summary = entry->summary;

	return summary->key.kind == EVENT_COPY && !(summary->key.flags & KEY_IN_GRAPH) &&
	       !summary->extra_copies && summary->bytes / summary->count <= TINY_COPY_BYTES &&
	       summary->key.direction != COPY_DEVICE_TO_DEVICE;
}

static bool is_large_pageable_copy(const struct entry *entry)
{
	return change_applies(CHANGE_PINNED, &entry->summary->key) &&
	       entry->summary->bytes / summary_operations(entry->summary) >= LARGE_COPY_BYTES;
}

static bool is_pooled(const struct profile_key *key)
{
	return key->api && strstr(key->api, "Async") && !(key->flags & KEY_MAPPING);
}

/* Frees count too: the line that frees is often not the one that allocates. */
static bool is_memory_call(const struct profile_key *key)
{
	return key->kind == EVENT_ALLOC || key->kind == EVENT_FREE;
}

static bool is_plain_memory_call(const struct entry *entry)
{
	return is_memory_call(&entry->summary->key) && !is_pooled(&entry->summary->key);
}

static bool is_pool_call(const struct entry *entry)
{
	return is_memory_call(&entry->summary->key) && is_pooled(&entry->summary->key);
}

static bool is_host_function(const struct entry *entry)
{
	return entry->summary->key.kind == EVENT_HOST;
}

static bool is_wait(const struct entry *entry)
{
	return key_is_wait(&entry->summary->key);
}

static bool is_launch(const struct entry *entry)
{
	return change_applies(CHANGE_GRAPH, &entry->summary->key) &&
	       key_is_operation(&entry->summary->key);
}

#define COST(field) offsetof(struct metrics, field)
#define CAUSED_BY(cause) (1U << CAUSE_##cause)

static const struct rule {
	const char *name;
	bool (*selects)(const struct entry *entry);
	size_t cost; /* the metric */
	enum change_kind change;
	unsigned causes; /* if set, sites are chosen by the idle time that they cause so, not by
			    cost */
	int64_t min_count;
	bool is_last_resort; /* only for sites that no earlier advice explains */
	bool changes_all;    /* the sites named are only the costliest of those changed */
} rules[ADVICE_KIND_COUNT] = {
	{"tiny-copies", is_tiny_copy, COST(host_ns), CHANGE_DROP, .min_count = MIN_COUNT},
	{"pageable-copies", is_large_pageable_copy, COST(host_ns), CHANGE_PINNED,
	 .min_count = MIN_COUNT},
	{"allocation-loop", is_plain_memory_call, COST(alloc_ns), CHANGE_DROP,
	 .min_count = MIN_COUNT},
	{"pool-loop", is_pool_call, COST(alloc_ns), CHANGE_DROP, .min_count = MIN_COUNT},
	{"host-functions", is_host_function, COST(held_ns), CHANGE_DROP, .min_count = 1},
	{"sync-loop", is_wait, COST(wait_ns), CHANGE_NO_WAIT, CAUSED_BY(WAIT), MIN_COUNT,
	 .is_last_resort = true},
	{"small-launches", is_launch, COST(idle_ns), CHANGE_GRAPH, CAUSED_BY(LAUNCH), MIN_COUNT,
	 .changes_all = true},
	{"host-code", .change = CHANGE_AHEAD},
	{"odd-size", .change = CHANGE_FASTER},
};

const char *advice_kind_name(enum advice_kind kind)
{
	return rules[kind].name;
}

struct adviser {
	const struct advice_evidence *evidence;
	struct table *sites;
	GHashTable *explained; /* sites */
	GPtrArray *all;
};

static struct advice *advice_create(const struct adviser *adviser, enum advice_kind kind)
{
	struct advice *advice = g_new0(struct advice, 1);

	advice->kind = kind;
	advice->replay = adviser->evidence->replay;
	advice->change = rules[kind].change;
	advice->sites = g_array_new(false, false, sizeof(struct advice_site));
	advice->changes = changes_create(model_profile(adviser->evidence->model));
	advice->changes->keeps_code = true;
	return advice;
}

static void advice_destroy(void *pointer)
{
	struct advice *advice = pointer;

	changes_destroy(advice->changes);
	g_array_unref(advice->sites);
	g_free(advice);
}

static int64_t period_count(const struct adviser *adviser, const struct entry *entry)
{
	return MIN(adviser->evidence->replay->counts[entry->summary_id], entry->summary->count);
}

/* Of the whole model or, with an adviser, of its period, at the mean cost of such calls. */
static struct advice_site measure(const struct rule *rule, const struct row *row,
				  const struct adviser *adviser)
{
	struct advice_site part = {.site = row->values[0]->site};

	for (guint i = 0; i < row->entries->len; i++) {
		const struct entry *entry = row->entries->pdata[i];
		int64_t count = adviser ? period_count(adviser, entry) : entry->summary->count;

		if (count == 0 || !rule->selects(entry))
			continue;

		struct metrics metrics = entry_metrics(entry);
		int64_t cost_ns = G_STRUCT_MEMBER(int64_t, &metrics, rule->cost);
		amount_add(&part.count, count);
		amount_add(&part.cost_ns,
			   (int64_t)((__int128)cost_ns * count / entry->summary->count));
	}
	return part;
}

/* By site: the idle time that it causes in the rule's ways, as a size. */
static GHashTable *find_caused(const struct rule *rule, const GPtrArray *causes)
{
	GHashTable *caused = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < causes->len; i++) {
		const struct cause_row *cause = causes->pdata[i];
		size_t earlier_ns = GPOINTER_TO_SIZE(g_hash_table_lookup(caused, cause->site));

		if (rule->causes & 1U << cause->cause)
			g_hash_table_insert(caused, (void *)cause->site,
					    GSIZE_TO_POINTER(earlier_ns + cause->idle_ns));
	}
	return caused;
}

/* How much the site has to do with the rule's cost; 0 if it is no candidate. */
static int64_t weigh(const struct adviser *adviser, enum advice_kind kind, const struct row *row,
		     GHashTable *caused)
{
	const struct rule *rule = &rules[kind];
	const struct site *site = row->values[0]->site;
	struct advice_site part = measure(rule, row, adviser);

	if (part.count < rule->min_count ||
	    (rule->is_last_resort && g_hash_table_contains(adviser->explained, site)) ||
	    (kind == ADVICE_TINY_COPIES && part.cost_ns / WAITING_COPY_NS >= part.count))
		return 0;
	return rule->causes ? (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(caused, site))
			    : part.cost_ns;
}

/* Libraries read a value back with a copy and then a synchronization, which goes with it. */
static void change_row(const struct adviser *adviser, struct advice *advice, const struct row *row)
{
	const struct rule *rule = &rules[advice->kind];

	advice->period_sites += measure(rule, row, adviser).count > 0;
	for (guint i = 0; i < row->entries->len; i++) {
		const struct entry *entry = row->entries->pdata[i];

		if (rule->selects(entry)) {
			changes_add(advice->changes, rule->change, entry->summary_id, 0);
			advice->period_count += period_count(adviser, entry);
		} else if (advice->kind == ADVICE_TINY_COPIES &&
			   entry->summary->key.kind == EVENT_SYNC) {
			changes_add(advice->changes, CHANGE_NO_WAIT, entry->summary_id, 0);
		}
	}
}

static void name_site(struct advice *advice, struct advice_site part)
{
	g_array_append_val(advice->sites, part);
	amount_add(&advice->count, part.count);
	amount_add(&advice->cost_ns, part.cost_ns);
}

static void keep_if_worth_it(struct adviser *adviser, struct advice *advice)
{
	const struct replay *replay = adviser->evidence->replay;

	if (advice->sites->len)
		advice->gain_ns = replay->replayed_ns - replay_predict(replay, advice->changes);
	if (advice->gain_ns < adviser->evidence->least_gain_ns) {
		advice_destroy(advice);
		return;
	}
	for (guint i = 0; i < advice->sites->len; i++)
		g_hash_table_add(adviser->explained,
				 (void *)g_array_index(advice->sites, struct advice_site, i).site);
	g_ptr_array_add(adviser->all, advice);
}

struct candidate {
	const struct row *row;
	int64_t weight;
};

static int compare_candidates(const void *a, const void *b)
{
	int64_t left = ((const struct candidate *)a)->weight;
	int64_t right = ((const struct candidate *)b)->weight;

	return FALLING(left, right);
}

static void try_rule(struct adviser *adviser, enum advice_kind kind)
{
	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
	g_autoptr(GHashTable) caused = find_caused(&rules[kind], adviser->evidence->causes->rows);
	struct advice *advice = advice_create(adviser, kind);

	for (size_t i = 0; i < adviser->sites->count; i++) {
		const struct row *row = adviser->sites->rows[i];
		struct candidate candidate = {row, weigh(adviser, kind, row, caused)};

		g_array_append_val(candidates, candidate);
	}
	g_array_sort(candidates, compare_candidates);
	for (guint i = 0; i < candidates->len; i++) {
		const struct candidate *all = (const void *)candidates->data;
		bool is_named = is_percent_of(all[i].weight, MIN_SITE_PERCENT, all[0].weight);

		if (is_named)
			name_site(advice, measure(&rules[kind], all[i].row, NULL));
		if (is_named || rules[kind].changes_all)
			change_row(adviser, advice, all[i].row);
	}
	keep_if_worth_it(adviser, advice);
}

/* Under a filter, only code that delays the work which it keeps. */
static bool delays_kept_work(const struct model *model, const struct cause_row *code)
{
	g_autoptr(GHashTable) delayed = g_hash_table_new(NULL, NULL);
	const GPtrArray *entries = model_entries(model);

	for (guint i = 0; i < code->gaps->len; i++)
		g_hash_table_add(
			delayed,
			GUINT_TO_POINTER(g_array_index(code->gaps, struct gap_share, i).after));
	for (guint i = 0; i < entries->len; i++) {
		if (g_hash_table_contains(
			    delayed,
			    GUINT_TO_POINTER(
				    ((const struct entry *)entries->pdata[i])->summary_id)))
			return true;
	}
	return false;
}

static void try_host_code(struct adviser *adviser)
{
	const struct advice_evidence *evidence = adviser->evidence;
	int64_t min_count = evidence->replay->period->loop ? 2 : MIN_COUNT;

	for (guint i = 0, tried = 0; i < evidence->causes->rows->len && tried < MAX_CODE_PLACES;
	     i++) {
		const struct cause_row *code = evidence->causes->rows->pdata[i];

		if (code->cause != CAUSE_CODE || code->count < min_count || !code->idle_ns ||
		    !delays_kept_work(evidence->model, code))
			continue;

		struct advice *advice = advice_create(adviser, ADVICE_HOST_CODE);
		advice->code = code;
		advice->period_count = code->count;
		name_site(advice, (struct advice_site){code->site, code->count, code->idle_ns});
		changes_add_ahead(advice->changes, code);
		keep_if_worth_it(adviser, advice);
		tried++;
	}
}

static void pad_row(const struct adviser *adviser, struct advice *advice, const struct row *row,
		    GHashTable *products)
{
	const struct profile *profile = model_profile(adviser->evidence->model);
	struct advice_site part = {.site = row->values[0]->site};
	int64_t period_calls = 0;

	for (guint i = 0; i < row->entries->len; i++) {
		const struct entry *entry = row->entries->pdata[i];
		const struct profile_summary *summary = entry->summary;

		if (summary->key.kind != EVENT_KERNEL ||
		    !g_hash_table_contains(products,
					   profile_product(profile, summary->key.product)))
			continue;
		changes_add(advice->changes, CHANGE_FASTER, entry->summary_id,
			    odd_size_speedup(&advice->odd));
		amount_add(&part.cost_ns, summary->gpu_ns);
		if (summary->key.flops > 0) { /* a product's first kernel */
			amount_add(&part.count, summary->count);
			period_calls += period_count(adviser, entry);
		}
	}
	if (period_calls == 0)
		return;
	advice->period_count += period_calls;
	advice->period_sites++;
	name_site(advice, part);
}

static int compare_site_costs(const void *a, const void *b)
{
	int64_t left = ((const struct advice_site *)a)->cost_ns;
	int64_t right = ((const struct advice_site *)b)->cost_ns;

	return FALLING(left, right);
}

static void try_odd_size(struct adviser *adviser)
{
	const struct model *model = adviser->evidence->model;
	AUTO(product_rates) *rates = product_rates_create(model, model_entries(model));
	struct odd_size odd = product_rates_odd_size(rates);

	if (odd_size_speedup(&odd) == 0)
		return;

	g_autoptr(GHashTable) products = odd_size_products(rates, &odd);
	struct advice *advice = advice_create(adviser, ADVICE_ODD_SIZE);
	advice->odd = odd;
	for (size_t i = 0; i < adviser->sites->count; i++)
		pad_row(adviser, advice, adviser->sites->rows[i], products);
	g_array_sort(advice->sites, compare_site_costs);
	keep_if_worth_it(adviser, advice);
}

static int compare_gains(const void *a, const void *b)
{
	int64_t left = (*(struct advice *const *)a)->gain_ns;
	int64_t right = (*(struct advice *const *)b)->gain_ns;

	return FALLING(left, right);
}

GPtrArray *advice_list_create(void)
{
	return g_ptr_array_new_with_free_func(advice_destroy);
}

void advice_collect(const struct advice_evidence *evidence, GPtrArray *all)
{
	if (!replay_is_faithful(evidence->replay))
		return;

	AUTO(table) *sites = table_create(evidence->model, KEY_LIST(BY_SITE));
	g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
	GPtrArray *found = advice_list_create();
	struct adviser adviser = {evidence, sites, explained, found};

	for (enum advice_kind kind = 0; kind < ADVICE_HOST_CODE; kind++)
		try_rule(&adviser, kind);
	try_host_code(&adviser);
	try_odd_size(&adviser);
	g_ptr_array_sort(found, compare_gains);
	g_ptr_array_extend_and_steal(all, found);
}

int64_t advice_least_gain_ns(const struct replay *main)
{
	return MAX(main->measured_ns / 100 * MIN_GAIN_PERCENT, MIN_GAIN_NS);
}
