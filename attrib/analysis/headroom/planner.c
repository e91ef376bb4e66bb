#include "attrib/analysis/headroom/planner.h"

#include <string.h>

#include "attrib/analysis/entry_spans.h"
#include "attrib/analysis/headroom/usage.h"
#include "attrib/model/table.h"
#include "attrib/util/order.h"

#define LAUNCHES_PER_TARGET 3
#define TARGETS_PER_SITE 6
#define MAX_TARGETS 64
#define QUICK_TOTAL 64 /* of launches for ncu to count, each of which it replays many times */
#define MIN_STEADY_PERCENT 10
#define MAX_CANDIDATES 256
#define MAX_KINDS_SEARCHED 256
/* A site's kernels are taken until they cover this much of its time. */
#define COVERED_PERCENT 90
#define MIN_SITE_PERCENT 1

struct candidate {
	struct wanted_launch launch;
	int64_t call_ns;
	bool is_steady;
	bool is_typical; /* as long as the launches that take their summary's time */
};

/* Like launches of one site. */
struct target {
	const struct profile_summary *example;
	GPtrArray *entries;
	int64_t ns;
	GArray *candidates; /* the first ones of the best rank */
	size_t taken;
};

struct planner {
	const struct profile *profile;
	const struct stages *stages;
	uint32_t process;
	GPtrArray *targets;
	struct target **by_summary;
	GHashTable *spans; /* of the targets' entries */
	uint32_t *counts;  /* by kernel: launches so far in a scan */
	struct launch_plan *plan;
	int64_t last_call_ns;
};

static void target_destroy(void *pointer)
{
	struct target *target = pointer;

	g_ptr_array_unref(target->entries);
	g_array_unref(target->candidates);
	g_free(target);
}

/* ncu replays a kernel by itself, so one that waits for another GPU would hang. A colon would end
 * the name in ncu's filter. */
static bool can_measure(const struct planner *planner, const struct profile_key *key)
{
	const char *symbol = profile_kernel(planner->profile, key->kernel)->symbol;

	return key->kind == EVENT_KERNEL && key_is_timed(key) && key->process == planner->process &&
	       key->shape && symbol && !strstr(symbol, "nccl") && !strstr(symbol, "nvshmem") &&
	       !strchr(symbol, ':');
}

static int compare_targets(const void *a, const void *b)
{
	int64_t left = (*(struct target *const *)a)->ns, right = (*(struct target *const *)b)->ns;

	return FALLING(left, right);
}

static struct target *target_for(GPtrArray *targets, const struct profile_summary *summary)
{
	for (guint i = 0; i < MIN(targets->len, MAX_KINDS_SEARCHED); i++) {
		if (summaries_are_alike(((struct target *)targets->pdata[i])->example, summary))
			return targets->pdata[i];
	}

	struct target target = {summary, g_ptr_array_new(),
				.candidates = g_array_new(false, false, sizeof(struct candidate))};
	g_ptr_array_add(targets, g_memdup2(&target, sizeof target));
	return targets->pdata[targets->len - 1];
}

static void adopt(struct planner *planner, struct target *target)
{
	g_ptr_array_add(planner->targets, target);
	for (guint i = 0; i < target->entries->len; i++) {
		const struct entry *entry = target->entries->pdata[i];

		planner->by_summary[entry->summary_id] = target;
		entry_spans_add(planner->spans, entry);
	}
}

static void add_targets(struct planner *planner, const struct row *site)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func(target_destroy);
	int64_t covered_ns = 0;

	for (guint i = 0; i < site->entries->len; i++) {
		const struct entry *entry = site->entries->pdata[i];
		struct target *target =
			target_for(targets, profile_summary(planner->profile, entry->summary_id));

		g_ptr_array_add(target->entries, (void *)entry);
		amount_add(&target->ns, entry->summary->gpu_ns);
	}
	g_ptr_array_sort(targets, compare_targets);
	for (int i = 0;
	     i < TARGETS_PER_SITE && targets->len && planner->targets->len < MAX_TARGETS &&
	     !is_percent_of(covered_ns, COVERED_PERCENT, site->metrics.gpu_ns);
	     i++) {
		struct target *target = g_ptr_array_steal_index(targets, 0);

		covered_ns += target->ns;
		adopt(planner, target);
	}
}

static void choose_targets(struct planner *planner, const struct model *model, size_t count)
{
	const GPtrArray *entries = model_entries(model);
	const struct metrics *totals = &model_totals(model)->metrics;
	/* Their rates already say how near the limit they are. */
	bool skips_products =
		!filter_selects(model_filter(model)) &&
		!is_percent_of(totals->product_ns, COVERED_PERCENT, totals->kernel_ns);
	g_autoptr(GPtrArray) kernels = g_ptr_array_new();

	for (guint i = 0; i < entries->len; i++) {
		const struct profile_key *key =
			&((const struct entry *)entries->pdata[i])->summary->key;

		if (can_measure(planner, key) && !(skips_products && key->product))
			g_ptr_array_add(kernels, entries->pdata[i]);
	}

	AUTO(table) *sites = table_of_entries(model, kernels, KEY_LIST(BY_SITE));
	for (size_t i = 0; i < MIN(sites->count, count); i++) {
		if (model_filter(model)->sites ||
		    is_percent_of(sites->rows[i]->metrics.gpu_ns, MIN_SITE_PERCENT,
				  sites->total.gpu_ns))
			add_targets(planner, sites->rows[i]);
	}
}

/* Returns the event's number among its kernel's launches, or 0 if it is no launch. */
static uint32_t count_launch(struct planner *planner, const struct ordered_event *event)
{
	const struct profile_key *key = &profile_summary(planner->profile, event->summary)->key;

	return key->kind == EVENT_KERNEL ? ++planner->counts[key->kernel] : 0;
}

static bool scan_launches(struct planner *planner, ordered_visitor visit, struct error *err)
{
	g_autofree uint32_t *counts =
		g_new0(uint32_t, profile_count(planner->profile, TABLE_KERNELS) + 1);
	const struct call_order_scan scan = {WHOLE_RUN, planner->process, .visit = visit,
					     .context = planner};

	planner->counts = counts;

	bool is_read = profile_scan_by_call(planner->profile, &scan, err);
	planner->counts = NULL;
	return is_read;
}

static int rank_of(const struct candidate *candidate)
{
	return 2 * candidate->is_typical + candidate->is_steady;
}

static void offer(struct target *target, const struct candidate *candidate)
{
	GArray *candidates = target->candidates;
	int best = candidates->len ? rank_of(&g_array_index(candidates, struct candidate, 0)) : 0;

	if (rank_of(candidate) > best)
		g_array_set_size(candidates, 0);
	if (rank_of(candidate) >= best && candidates->len < MAX_CANDIDATES)
		g_array_append_vals(candidates, candidate, 1);
}

static bool find_candidates(void *context, const struct ordered_event *event)
{
	struct planner *planner = context;
	uint32_t number = count_launch(planner, event);
	struct target *target = planner->by_summary[event->summary];

	if (target && entry_spans_hold(planner->spans, event->summary, event->start_ns)) {
		enum stage stage = stages_find(planner->stages, event->summary, event->call_ns);

		offer(target,
		      &(struct candidate){
			      {event->summary, number, event->gpu_ns},
			      event->call_ns,
			      stage == STAGE_STEADY,
			      duration_is_typical(profile_summary(planner->profile, event->summary),
						  event->gpu_ns)});
	}
	return true;
}

/* Outside a loop's steady steps, the first launch finds the caches cold. */
static void drop_cold_launch(struct target *target)
{
	if (target->candidates->len > LAUNCHES_PER_TARGET &&
	    !g_array_index(target->candidates, struct candidate, 0).is_steady)
		g_array_remove_index(target->candidates, 0);
}

/* The number that would serve the most targets that have fewer `launches`, and of those the lowest;
 * or 0. */
static uint32_t most_useful_number(const struct planner *planner, size_t launches)
{
	g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
	uint32_t best = 0, best_uses = 0;

	for (guint t = 0; t < planner->targets->len; t++) {
		const struct target *target = planner->targets->pdata[t];

		for (guint i = 0; target->taken < launches && i < target->candidates->len; i++) {
			uint32_t number = g_array_index(target->candidates, struct candidate, i)
						  .launch.number;
			void *key = GUINT_TO_POINTER(number);
			uint32_t own = GPOINTER_TO_UINT(g_hash_table_lookup(uses, key)) + 1;

			g_hash_table_insert(uses, key, GUINT_TO_POINTER(own));
			if (own > best_uses || (own == best_uses && number < best)) {
				best = number;
				best_uses = own;
			}
		}
	}
	return best;
}

static void take_number(struct planner *planner, struct target *target, uint32_t number)
{
	const char *symbol = profile_kernel(planner->profile, target->example->key.kernel)->symbol;

	for (guint i = target->candidates->len; i-- > 0 && target->taken < LAUNCHES_PER_TARGET;) {
		const struct candidate *candidate =
			&g_array_index(target->candidates, struct candidate, i);

		if (candidate->launch.number != number)
			continue;
		g_array_append_val(planner->plan->wanted, candidate->launch);
		if (!g_ptr_array_find(planner->plan->symbols, symbol, NULL))
			g_ptr_array_add(planner->plan->symbols, (void *)symbol);
		planner->last_call_ns = MAX(planner->last_call_ns, candidate->call_ns);
		target->taken++;
		g_array_remove_index(target->candidates, i);
	}
}

/* Every target gets one launch, and more while ncu's work stays small. */
static void choose_numbers(struct planner *planner)
{
	struct launch_plan *plan = planner->plan;

	for (guint i = 0; i < planner->targets->len; i++)
		drop_cold_launch(planner->targets->pdata[i]);
	for (size_t launches = 1; launches <= LAUNCHES_PER_TARGET; launches++) {
		for (uint32_t number; (number = most_useful_number(planner, launches));) {
			if (launches > 1 &&
			    (plan->numbers->len + 1) * plan->symbols->len > QUICK_TOTAL)
				break;
			g_array_append_val(plan->numbers, number);
			for (guint i = 0; i < planner->targets->len; i++)
				take_number(planner, planner->targets->pdata[i], number);
		}
	}
	g_array_sort(plan->numbers, compare_uint32);
}

static bool count_total(void *context, const struct ordered_event *event)
{
	struct planner *planner = context;
	struct launch_plan *plan = planner->plan;
	uint32_t kernel = profile_summary(planner->profile, event->summary)->key.kernel;

	if (event->call_ns > planner->last_call_ns)
		return false;
	plan->total += launch_plan_place(plan, count_launch(planner, event)) >= 0 &&
		       g_ptr_array_find(plan->symbols,
					profile_kernel(planner->profile, kernel)->symbol, NULL);
	return true;
}

static bool check_whole(const struct profile *profile, uint32_t process, struct error *err)
{
	bool is_whole =
		!profile_run(profile, profile_process(profile, process)->run)->events_from_ns;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_CAPTURES); id++)
		is_whole &= profile_capture(profile, id)->process != process;
	return is_whole || error_set(err, "the profile has the launches of only a part of the run, "
					  "and ncu finds one by counting from the program's start. "
					  "Record a short run from its start, and measure that");
}

static bool fill_plan(struct planner *planner, const struct model *model, size_t sites,
		      struct error *err)
{
	choose_targets(planner, model, sites);
	if (!scan_launches(planner, find_candidates, err))
		return false;
	choose_numbers(planner);
	if (planner->plan->wanted->len == 0)
		return error_set(err,
				 "there is no timed kernel to measure%s; `attrib report` shows "
				 "the sites that have some",
				 filter_selects(model_filter(model)) ? " within these filters"
								     : "");
	return scan_launches(planner, count_total, err);
}

struct launch_plan *plan_launches(const struct model *model, size_t sites, struct error *err)
{
	const struct profile *profile = model_profile(model);
	const struct loops *loops = model_loops(model, err);
	uint32_t process = model_leading_process(model);

	if (!loops || !check_whole(profile, process, err))
		return NULL;

	/* A site that was asked for need not be in the loop. */
	bool wants_steady =
		loops->main && !model_steady_loop(model) && !filter_selects(model_filter(model));
	AUTO(model) *steady = wants_steady ? model_of_steady_steps(model, err) : NULL;
	if (wants_steady && !steady)
		return NULL;

	AUTO(launch_plan) *plan = g_new(struct launch_plan, 1);
	g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func(target_destroy);
	g_autofree struct target **by_summary =
		g_new0(struct target *, profile_count(profile, TABLE_SUMMARIES) + 1);
	g_autoptr(GHashTable) spans = entry_spans_create();
	struct planner planner = {profile,    loops->stages, process,     targets,
				  by_summary, spans,         .plan = plan};

	*plan = (struct launch_plan){g_array_new(false, false, sizeof(struct wanted_launch)),
				     g_ptr_array_new(), g_array_new(false, false, sizeof(uint32_t)),
				     0};
	if (steady && is_percent_of(model_totals(steady)->metrics.kernel_ns, MIN_STEADY_PERCENT,
				    model_totals(model)->metrics.kernel_ns))
		model = steady;
	return fill_plan(&planner, model, sites, err) ? g_steal_pointer(&plan) : NULL;
}
