#include "attrib/model/model.h"

#include "attrib/model/entry_set.h"
#include "attrib/model/leaders.h"
#include "attrib/model/module_paths.h"
#include "attrib/model/ranges.h"
#include "attrib/model/run_spans.h"
#include "attrib/profile/sweep.h"
#include "attrib/util/number_folding.h"

#define SLOW_TO_COUNT_EVENTS 1000000

struct model {
	const struct profile *profile;
	const struct site_rules *rules;
	struct model_filter filter;
	struct time_window window;
	struct time_window detail; /* the part of that whose single events are looked at */
	struct phases *phases;
	struct range_spans *spans;
	struct loops *loops;       /* found when first needed */
	const struct model *whole; /* if set, the phases, spans, loops and resolver are its */
	struct entry_set *unfiltered;
	struct model_totals totals;
	GPtrArray *module_paths; /* made when first needed */

	/* These follow the rules. */
	struct site_resolver *resolver;
	struct key_values *key_values;
	GPtrArray *entries;
	struct number_folder *range_folder; /* made when first needed */
	bool *is_kept;                      /* by entry index */
};

static bool needs_events(const struct model_filter *filter)
{
	return filter->from || filter->to || filter->split_at || filter->is_steady ||
	       filter->splits_stages;
}

/* A model that is counted from events has only the time for which they are kept. */
static bool set_window(struct model *model, struct error *err)
{
	struct time_window run = runs_extent(model->profile);

	if (!filter_window(&model->filter, run, &model->window, err))
		return false;
	model->detail = model->window;
	model->detail.from_ns = MAX(model->window.from_ns, profile_events_from_ns(model->profile));
	if (needs_events(&model->filter) || model->spans)
		model->window = model->detail;
	else if (model->filter.recent_events)
		model->detail.from_ns =
			MAX(model->detail.from_ns,
			    profile_instant_leaving(model->profile, model->filter.recent_events));
	model->totals.origin_ns = run.from_ns;
	model->totals.end_ns = run.to_ns;
	model->totals.elapsed_ns = runs_elapsed_ns(model->profile, model->window);
	return true;
}

static void resolve_entry(struct model *model, struct entry *entry)
{
	entry->chain = site_resolve(model->resolver, &entry->summary->key);
	entry->site = entry->chain->sites[0];
}

/* A start/end range is in every thread. */
static void *range_in_thread(const struct model *model, uint32_t range, uint32_t thread)
{
	if (profile_range(model->profile, range)->flags & RANGE_STARTED)
		thread = 0;
	return GSIZE_TO_POINTER((uint64_t)thread << 32 | range);
}

/* The ranges around the work that a filter picks keep their count and elapsed time. */
static void drop_ranges_without_work(struct model *model)
{
	const GPtrArray *all = model->unfiltered->entries;
	g_autoptr(GHashTable) working = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < all->len; i++) {
		const struct profile_key *key = &((struct entry *)all->pdata[i])->summary->key;
		uint32_t range = model->is_kept[i] && key->kind != EVENT_RANGE ? key->range : 0;

		for (; range; range = profile_range(model->profile, range)->parent)
			g_hash_table_add(working, range_in_thread(model, range, key->thread));
	}
	for (guint i = 0; i < all->len; i++) {
		const struct profile_key *key = &((struct entry *)all->pdata[i])->summary->key;

		if (key->kind == EVENT_RANGE &&
		    !g_hash_table_contains(working,
					   range_in_thread(model, key->range, key->thread)))
			model->is_kept[i] = false;
	}
}

/* The count and elapsed time of a range below the depth would be added to its outer one's. */
static bool shows_range(const struct model *model, uint32_t range)
{
	g_autofree char *path =
		model->filter.range_depth ? range_path(model->profile, range) : NULL;

	return !range_is_library(model->profile, range) &&
	       !range_path_cut(path, model->filter.range_depth);
}

static void select_entries(struct model *model)
{
	struct model_filter by_key = model->filter;

	/* With spans, --range has been applied to each event already. */
	if (model->spans)
		by_key.ranges = NULL;

	AUTO(filter_matcher) *matcher =
		filter_matcher_create(&by_key, model->profile, model->resolver);
	const GPtrArray *all = model->unfiltered->entries;

	model->key_values = key_values_create(all->len);
	model->entries = g_ptr_array_new();
	model->is_kept = g_new0(bool, all->len + 1);
	for (guint i = 0; i < all->len; i++) {
		struct entry *entry = all->pdata[i];
		const struct profile_key *key = &entry->summary->key;

		resolve_entry(model, entry);
		if (entry_is_range(entry) && !shows_range(model, key->range))
			continue;
		model->is_kept[i] = filter_matcher_keeps(matcher, key);
	}
	if (filter_selects_work(&model->filter))
		drop_ranges_without_work(model);
	for (guint i = 0; i < all->len; i++) {
		if (model->is_kept[i])
			g_ptr_array_add(model->entries, all->pdata[i]);
	}
}

static void release_selection(struct model *model)
{
	g_clear_pointer(&model->key_values, key_values_destroy);
	g_clear_pointer(&model->entries, g_ptr_array_unref);
	g_clear_pointer(&model->range_folder, number_folder_destroy);
	g_clear_pointer(&model->is_kept, g_free);
	if (!model->whole)
		g_clear_pointer(&model->resolver, site_resolver_destroy);
}

struct busy_count {
	struct device_sweep *sweep;
	int64_t busy_ns;
};

static bool count_busy(void *context, const struct profile_event *event, const struct entry *entry)
{
	struct busy_count *count = context;

	(void)entry;
	amount_add(&count->busy_ns, device_sweep_advance(count->sweep, event).busy_ns);
	return true;
}

static bool find_busy_time(struct model *model, struct error *err)
{
	const struct loop *loop = model_steady_loop(model);

	if (loop)
		model->totals.device_busy_ns =
			model->unfiltered->device_busy_ns[model_loop_device(model, loop)];
	model->totals.busy_ns = model->unfiltered->busy_ns;
	if (!filter_selects(&model->filter))
		return true;

	if (model_lacks_events(model)) {
		model->totals.busy_ns = MIN(model->totals.busy_ns, model->totals.metrics.gpu_ns);
		return true;
	}

	AUTO(device_sweep) *sweep = device_sweep_create(model->profile);
	struct busy_count count = {.sweep = sweep};
	if (model->totals.metrics.gpu_ns > 0 && !model_scan(model, count_busy, &count, err))
		return false;
	model->totals.busy_ns = count.busy_ns;
	return true;
}

static bool apply_rules(struct model *model, struct error *err)
{
	select_entries(model);
	totals_add_up(&model->totals, model->profile, model->entries,
		      filter_selects(&model->filter));
	return find_busy_time(model, err);
}

uint32_t model_leading_process(const struct model *model)
{
	return leading_process(model->profile, &model->filter, model->resolver, model->window);
}

uint32_t model_loop_device(const struct model *model, const struct loop *loop)
{
	return leading_device(model->profile, &model->filter, model->resolver, loop);
}

/* A running job's last steps have their waits already, but not yet their work. */
static struct time_window window_of_steps(const struct model *model)
{
	struct time_window window = model->detail;
	int64_t last_ns = window.from_ns;

	if (!model_is_running(model))
		return window;
	for (uint32_t id = 1; id <= profile_count(model->profile, TABLE_SUMMARIES); id++)
		if (key_is_timed(&profile_summary(model->profile, id)->key))
			last_ns = MAX(last_ns, profile_summary(model->profile, id)->last_ns);
	window.to_ns = MIN(window.to_ns, last_ns + 1);
	return window;
}

static bool find_loops(struct model *model, struct error *err)
{
	struct time_window window = window_of_steps(model);
	AUTO(entry_set) *set =
		entry_set_create(model->profile, &(struct entry_cuts){.window = window}, err);

	if (!set)
		return false;
	for (guint i = 0; i < set->entries->len; i++)
		resolve_entry(model, set->entries->pdata[i]);

	struct loop_request request = {
		.profile = model->profile,
		.resolver = model->resolver,
		.entries = set->entries,
		.window = window,
		.process = model_leading_process(model),
		.steps = model->filter.steps,
	};
	model->loops = loops_find(&request, err);
	return model->loops != NULL;
}

const struct loops *model_loops(const struct model *model, struct error *err)
{
	return model->loops || find_loops((struct model *)model, err) ? model->loops : NULL;
}

const struct loop *model_steady_loop(const struct model *model)
{
	return model->filter.is_steady ? model->loops->main : NULL;
}

const struct model *model_whole(const struct model *model)
{
	return model->whole ?: model;
}

/* The time between the first and the last steady step, if counting its events would be slow. */
static struct time_window long_loop_core(const struct loop *loop)
{
	if (loop->steady_events < SLOW_TO_COUNT_EVENTS || loop->steps->len - loop->first_steady < 4)
		return (struct time_window){0};
	return (struct time_window){loop_step(loop, loop->first_steady)->end_ns,
				    loop_step(loop, loop->steps->len - 2)->first_call_ns};
}

static bool count_entries(struct model *model, struct error *err)
{
	const struct model_filter *filter = &model->filter;
	struct entry_cuts cuts = {model->window, model->phases, model->spans,
				  .is_steady = filter->is_steady};

	if ((filter->is_steady || filter->splits_stages || filter->steps) &&
	    !model_loops(model, err))
		return false;
	if (filter->is_steady && !model->loops->main)
		return error_set(err,
				 "--steady needs a loop that holds much of the run, and none was "
				 "found; name one with --steps SITE or --steps RANGE");
	if (filter->is_steady || filter->splits_stages)
		cuts.stages = model->loops->stages;
	if (filter->is_steady) {
		const struct loop *loop = model->loops->main;

		model->totals.elapsed_ns = loop->steady_ns;
		cuts.steps = (struct time_window){loop_steady_start_ns(loop), loop_end_ns(loop)};
	}
	if (model->whole)
		cuts.all_steady = long_loop_core(model->loops->main);
	model->unfiltered = entry_set_create(model->profile, &cuts, err);
	return model->unfiltered && apply_rules(model, err);
}

struct model *model_create(const struct profile *profile, const struct site_rules *rules,
			   const struct model_filter *filter, struct error *err)
{
	AUTO(model) *model = g_new0(struct model, 1);

	model->profile = profile;
	model->rules = rules;
	model->resolver = site_resolver_create(profile, rules);
	if (filter)
		model->filter = *filter;
	if (!filter_check(&model->filter, err))
		return NULL;
	if (model->filter.split_at) {
		model->phases =
			phases_create(profile, model->resolver, model->filter.split_at, err);
		if (!model->phases)
			return NULL;
	}
	if (!range_spans_find(profile, &model->filter, &model->spans, err) ||
	    !set_window(model, err))
		return NULL;
	return count_entries(model, err) ? g_steal_pointer(&model) : NULL;
}

struct model *model_of_steady_steps(const struct model *whole, struct error *err)
{
	AUTO(model) *model = g_new(struct model, 1);

	*model = (struct model){
		.profile = whole->profile,
		.rules = whole->rules,
		.filter = whole->filter,
		.window = whole->detail,
		.detail = whole->detail,
		.phases = whole->phases,
		.spans = whole->spans,
		.loops = whole->loops,
		.whole = whole,
		.totals.origin_ns = whole->totals.origin_ns,
		.resolver = whole->resolver,
	};
	model->filter.is_steady = true;
	return count_entries(model, err) ? g_steal_pointer(&model) : NULL;
}

void model_destroy(struct model *model)
{
	if (!model)
		return;
	release_selection(model);
	entry_set_destroy(model->unfiltered);
	if (!model->whole) {
		loops_destroy(model->loops);
		range_spans_destroy(model->spans);
		phases_destroy(model->phases);
	}
	g_clear_pointer(&model->module_paths, g_ptr_array_unref);
	g_free(model);
}

bool model_set_rules(struct model *model, const struct site_rules *rules, struct error *err)
{
	release_selection(model);
	model->rules = rules;
	model->resolver = site_resolver_create(model->profile, rules);
	return apply_rules(model, err);
}

const struct profile *model_profile(const struct model *model)
{
	return model->profile;
}

const struct site_rules *model_rules(const struct model *model)
{
	return model->rules;
}

const struct model_filter *model_filter(const struct model *model)
{
	return &model->filter;
}

struct site_resolver *model_resolver(const struct model *model)
{
	return model->resolver;
}

const struct model_totals *model_totals(const struct model *model)
{
	return &model->totals;
}

struct time_window model_window(const struct model *model)
{
	return model->detail;
}

bool model_lacks_events(const struct model *model)
{
	return model->detail.from_ns > model->window.from_ns;
}

int64_t model_first_stop_ns(const struct model *model)
{
	int64_t first_ns = INT64_MAX;

	for (uint32_t id = 1; id <= profile_count(model->profile, TABLE_PROCESSES); id++)
		first_ns =
			MIN(first_ns, profile_process(model->profile, id)->stopped_ns ?: INT64_MAX);
	return first_ns == INT64_MAX ? -1 : MAX(first_ns - model_totals(model)->origin_ns, 0);
}

bool model_has_capture_range(const struct model *model)
{
	return profile_count(model->profile, TABLE_CAPTURES) > 0;
}

static bool any_run_has(const struct model *model, uint32_t flag)
{
	for (uint32_t id = 1; id <= profile_count(model->profile, TABLE_RUNS); id++)
		if (profile_run(model->profile, id)->flags & flag)
			return true;
	return false;
}

bool model_was_paused(const struct model *model)
{
	return any_run_has(model, RUN_PAUSED);
}

bool model_is_running(const struct model *model)
{
	return any_run_has(model, RUN_RUNNING);
}

bool model_is_stopped(const struct model *model)
{
	return any_run_has(model, RUN_STOPPED);
}

bool model_keeps_all_threads(const struct model *model)
{
	return model->spans != NULL;
}

static struct number_folder *fold_ranges(const struct model *model)
{
	struct number_folder *folder = number_folder_create('/');
	g_autofree bool *is_added =
		g_new0(bool, (size_t)profile_count(model->profile, TABLE_RANGES) + 1);

	for (guint i = 0; i < model->entries->len; i++) {
		uint32_t range =
			((const struct entry *)model->entries->pdata[i])->summary->key.range;
		g_autofree char *path = is_added[range] ? NULL : range_path(model->profile, range);

		is_added[range] = true;
		if (path)
			number_folder_add(folder, path);
	}
	return folder;
}

char *model_range_path(const struct model *model, uint32_t range)
{
	g_autofree char *path = range_path(model->profile, range);

	range_path_cut(path, model->filter.range_depth);
	if (!path || !model->filter.folds_numbers)
		return g_steal_pointer(&path);
	if (!model->range_folder)
		((struct model *)model)->range_folder = fold_ranges(model);
	return number_folder_fold(model->range_folder, path);
}

const char *model_module_path(const struct model *model, const struct entry *entry)
{
	if (!model->module_paths)
		((struct model *)model)->module_paths =
			module_paths_create(model->profile, model->filter.folds_numbers);
	return model->module_paths->pdata[entry->chain->place.module];
}

const struct profile_run *model_first_run(const struct model *model)
{
	return profile_run(model->profile, MIN(1, profile_count(model->profile, TABLE_RUNS)));
}

const GPtrArray *model_entries(const struct model *model)
{
	return model->entries;
}

uint32_t model_entry_limit(const struct model *model)
{
	return model->unfiltered->entries->len;
}

struct key_values *model_key_values(const struct model *model)
{
	return model->key_values;
}

static const struct entry *kept_entry_of(const struct model *model,
					 const struct profile_event *event)
{
	const struct entry *entry = entry_set_find(model->unfiltered, event);

	return entry && model->is_kept[entry->index] ? entry : NULL;
}

struct filtered_scan {
	const struct model *model;
	entry_event_visitor visit;
	void *context;
};

static bool visit_block(void *context, const struct profile_event *events, size_t count)
{
	const struct filtered_scan *scan = context;

	for (const struct profile_event *event = events; event < events + count; event++) {
		const struct entry *entry = kept_entry_of(scan->model, event);

		if (entry && !scan->visit(scan->context, event, entry))
			return false;
	}
	return true;
}

bool model_scan(const struct model *model, entry_event_visitor visit, void *context,
		struct error *err)
{
	struct filtered_scan scan = {model, visit, context};

	return profile_scan(model->profile, model->detail, visit_block, &scan, err);
}

struct ordered_scan {
	const struct model *model;
	entry_call_visitor visit;
	void *context;
};

static bool visit_call(void *context, const struct ordered_event *event)
{
	const struct ordered_scan *scan = context;
	struct profile_event stored = {event->call_ns, event->start_ns, .summary = event->summary};
	bool is_inside = event_time(&stored) >= scan->model->detail.from_ns;

	return scan->visit(scan->context, event,
			   is_inside ? kept_entry_of(scan->model, &stored) : NULL);
}

bool model_scan_by_call(const struct model *model, entry_call_visitor visit, void *context,
			struct error *err)
{
	struct ordered_scan ordered = {model, visit, context};
	struct call_order_scan scan = {
		.window = entry_set_scan_window(model->profile, model->detail),
		.wants_gaps = true,
		.visit = visit_call,
		.context = &ordered,
		.gaps_from_ns = model->detail.from_ns,
	};

	return profile_scan_by_call(model->profile, &scan, err);
}
