#include "attrib/analysis/whatif.h"

#include <math.h>
#include <string.h>

#include "attrib/analysis/headroom/headroom.h"
#include "attrib/util/order.h"

#define MIN_SPEEDUP 0.001
#define CANDIDATE_SITES 6
#define CANDIDATE_SPEEDUP 2
#define CANDIDATE_PERCENT 3

bool change_request_parse(enum change_kind kind, const char *value, struct change_request *request,
			  struct error *err)
{
	const char *sign = kind == CHANGE_FASTER ? strrchr(value, '=') : strchr(value, '\0');
	char *unit = "";

	*request = (struct change_request){.kind = kind};
	if (kind == CHANGE_FASTER && sign)
		request->speedup = g_ascii_strtod(sign + 1, &unit);
	if (kind == CHANGE_FASTER &&
	    (!(request->speedup >= MIN_SPEEDUP) || !isfinite(request->speedup) || sign == value ||
	     (*unit && !g_str_equal(unit, "x"))))
		return error_set(err,
				 "--faster takes SITE=N, such as model.py:187=2 for twice as fast, "
				 "not '%s'",
				 value);
	request->site = g_strndup(value, (size_t)(sign - value));
	return true;
}

static bool names_loop(const char *pattern, const struct loop *loop)
{
	return loop && loop->path && strchr(pattern, ':') &&
	       filter_site_matches(pattern,
				   &(struct site){.path = loop->path, .line = loop->line}) &&
	       !filter_site_matches(pattern,
				    &(struct site){.path = loop->path, .line = loop->line + 1});
}

static bool passes_through(const char *pattern, const struct site_chain *chain)
{
	for (size_t i = 0; i < chain->length; i++) {
		if (filter_site_matches(pattern, chain->sites[i]))
			return true;
	}
	return false;
}

static const struct model *period_model(const struct outlook *outlook)
{
	return outlook->steady ?: outlook->model;
}

struct match {
	bool has_calls;
	bool has_changes;
};

static struct match add_matching_calls(const struct outlook *outlook,
				       const struct change_request *request, bool is_whole_loop,
				       struct changes *changes)
{
	const GPtrArray *entries = model_entries(period_model(outlook));
	struct site_resolver *other = site_resolver_other_rule(model_resolver(outlook->model));
	struct match match = {0};

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		if (entry_is_range(entry) ||
		    !(is_whole_loop || passes_through(request->site, entry->chain) ||
		      passes_through(request->site, site_resolve(other, &entry->summary->key))))
			continue;
		match.has_calls = true;
		match.has_changes |=
			changes_add(changes, request->kind, entry->summary_id, request->speedup);
	}
	return match;
}

static bool add_matching_code(const struct outlook *outlook, const char *pattern,
			      struct changes *changes)
{
	AUTO(causes) *causes = causes_of_period(outlook->period, NAME_WHOLE_CHAIN);
	bool has_any = false;

	for (guint i = 0; i < causes->rows->len; i++) {
		const struct cause_row *row = causes->rows->pdata[i];

		if (row->gaps->len && (filter_site_matches(pattern, row->site) ||
				       (row->is_sampled && passes_through(pattern, row->chain)))) {
			changes_add_ahead(changes, row);
			has_any = true;
		}
	}
	return has_any;
}

static bool resolve_request(const struct outlook *outlook, const struct change_request *request,
			    struct changes *changes, struct error *err)
{
	static const char *const needs[CHANGE_KIND_COUNT] = {
		[CHANGE_FASTER] = "runs nothing on the GPU",
		[CHANGE_NO_WAIT] = "does not wait for the GPU",
		[CHANGE_GRAPH] = "launches nothing that is not in a graph already",
		[CHANGE_PINNED] = "copies no pageable memory",
	};
	const char *option = change_names[request->kind];
	const char *where = outlook->loop ? "in the steady steps" : "in this run";

	if (request->kind == CHANGE_AHEAD)
		return add_matching_code(outlook, request->site, changes) ||
		       error_set(
			       err,
			       "--ahead %s names no code that the GPU waits for %s; `attrib report "
			       "--by cause` shows what it waits for",
			       request->site, where);

	struct match match = add_matching_calls(outlook, request, false, changes);
	if (!match.has_calls && names_loop(request->site, outlook->loop))
		match = add_matching_calls(outlook, request, true, changes);
	if (!match.has_calls)
		return error_set(err,
				 "--%s %s names no line, function or call that uses CUDA %s; "
				 "`attrib report --tree%s` shows those that do%s",
				 option, request->site, where, outlook->loop ? " --steady" : "",
				 outlook->loop ? ", and --steps none takes the whole run" : "");
	return match.has_changes ||
	       error_set(err,
			 "--%s changes nothing at %s, which %s; `attrib whatif` alone ranks the "
			 "changes that would",
			 option, request->site, needs[request->kind]);
}

static void predict(struct whatif *whatif, struct prediction prediction,
		    const struct changes *changes)
{
	const struct replay *replay = whatif->outlook->replay;

	prediction.predicted_ns = replay_predict(replay, changes);
	for (uint32_t id = 1; id <= profile_count(changes->profile, TABLE_SUMMARIES); id++) {
		if (changes->by_summary[id].kinds) {
			prediction.gpu_ns += replay->gpu_ns[id];
			prediction.critical_ns += replay->critical_ns[id];
		}
	}
	g_array_append_val(whatif->predictions, prediction);
}

static double greatest_speedup_of(const struct outlook *outlook, const struct changes *changes)
{
	const GPtrArray *entries = model_entries(period_model(outlook));
	g_autoptr(GPtrArray) changed = g_ptr_array_new();

	for (guint i = 0; i < entries->len; i++) {
		if (changes_have(changes, ((const struct entry *)entries->pdata[i])->summary_id,
				 CHANGE_FASTER))
			g_ptr_array_add(changed, entries->pdata[i]);
	}
	return greatest_speedup(period_model(outlook), changed);
}

static bool answer_requests(struct whatif *whatif, const GArray *requests, struct error *err)
{
	const struct profile *profile = model_profile(whatif->outlook->model);
	AUTO(changes) *all = changes_create(profile);

	for (guint i = 0; i < requests->len; i++) {
		const struct change_request *request =
			&g_array_index(requests, struct change_request, i);
		AUTO(changes) *own = changes_create(profile);

		if (!resolve_request(whatif->outlook, request, own, err))
			return false;
		predict(whatif,
			(struct prediction){
				request->kind, request->site, .speedup = request->speedup,
				.greatest_speedup = greatest_speedup_of(whatif->outlook, own)},
			own);
		changes_add_all(all, own);
	}
	whatif->predicted_ns = replay_predict(whatif->outlook->replay, all);
	return true;
}

static int compare_predictions(const void *a, const void *b)
{
	int64_t left = ((const struct prediction *)a)->predicted_ns;
	int64_t right = ((const struct prediction *)b)->predicted_ns;

	return RISING(left, right);
}

static void rank_candidates(struct whatif *whatif)
{
	const struct outlook *outlook = whatif->outlook;
	AUTO(table) *sites = table_create(period_model(outlook), KEY_LIST(BY_SITE));

	for (guint i = 0; i < outlook->advice->len; i++) {
		const struct advice *advice = outlook->advice->pdata[i];

		if (advice->replay == outlook->replay)
			predict(whatif,
				(struct prediction){advice->change, .advice = advice,
						    .speedup = odd_size_speedup(&advice->odd)},
				advice->changes);
	}
	for (size_t i = 0; i < MIN(sites->count, CANDIDATE_SITES); i++) {
		const struct row *row = sites->rows[i];
		AUTO(changes) *faster = changes_create(model_profile(outlook->model));

		if (!is_percent_of(row->metrics.gpu_ns, CANDIDATE_PERCENT, sites->total.gpu_ns))
			break;

		double greatest = greatest_speedup(period_model(outlook), row->entries);
		double speedup = greatest > 0 ? greatest : CANDIDATE_SPEEDUP;
		for (guint k = 0; k < row->entries->len; k++)
			changes_add(faster, CHANGE_FASTER,
				    ((const struct entry *)row->entries->pdata[k])->summary_id,
				    speedup);
		predict(whatif,
			(struct prediction){CHANGE_FASTER, .site = row->values[0]->site,
					    .speedup = speedup, .greatest_speedup = greatest},
			faster);
	}
	g_array_sort(whatif->predictions, compare_predictions);
}

static bool decline(const struct outlook *outlook, struct error *err)
{
	const struct replay *replay = outlook->replay;
	const struct profile *profile = model_profile(outlook->model);
	const struct site *site = site_resolve(model_resolver(outlook->model),
					       &profile_summary(profile, replay->most_delayed)->key)
					  ->sites[0];

	if (replay->measured_ns == 0)
		return error_set(err,
				 "there is nothing to replay: the profile has no timed GPU work");
	if (!replay->most_delayed)
		error_set(err, "its events are in an order that CUDA's rules do not explain, as "
			       "when records were lost; record it again");
	else
		error_set(err,
			  "%s are delays with no recorded reason, the longest at %s (%s). Another "
			  "process may have used the GPU, or some work has no time; record it "
			  "again with the GPU to itself",
			  format_time(replay->unexplained_ns).text, site->label, site->call);
	return error_wrap(
		err, "cannot predict: unchanged, the replay takes %s where the recording took %s",
		format_time(replay->replayed_ns).text, format_time(replay->measured_ns).text);
}

struct whatif *whatif_create(const struct outlook *outlook, const GArray *requests,
			     struct error *err)
{
	AUTO(whatif) *whatif = g_new(struct whatif, 1);

	*whatif = (struct whatif){
		.outlook = outlook,
		.predictions = g_array_new(false, false, sizeof(struct prediction)),
		.is_ranking = requests->len == 0,
		.predicted_ns = outlook->replay->replayed_ns,
		.recording_cost_ns = outlook_recording_cost_ns(outlook),
	};
	if (!replay_is_faithful(outlook->replay) && !decline(outlook, err))
		return NULL;
	if (whatif->is_ranking)
		rank_candidates(whatif);
	else if (!answer_requests(whatif, requests, err))
		return NULL;
	return g_steal_pointer(&whatif);
}

void whatif_destroy(struct whatif *whatif)
{
	if (whatif)
		g_array_unref(whatif->predictions);
	g_free(whatif);
}
