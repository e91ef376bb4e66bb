#include "attrib/present/step_facts.h"

#include <stdlib.h>

#include "attrib/present/cause_words.h"

#define NAMED_CAUSES 3
#define NOTABLE_PERCENT 5 /* of a step */
#define PACING_PERCENT 25 /* of the critical path */
#define RIVAL_PERCENT 25
#define NAMED_LOOPS 2

char *phrase_loop(const struct loop *loop)
{
	return g_strdup_printf("%s of %s %s %s", format_counted(loop->count, "step", "steps").text,
			       format_time(loop_step_ns(loop)).text, loop->path ? "at" : "in",
			       loop->label);
}

static bool is_notable(const struct outlook *outlook, int64_t step_part_ns)
{
	return is_percent_of(step_part_ns, NOTABLE_PERCENT, outlook->verdict.step_ns);
}

static void describe_loop(struct fact *fact, const struct fact_subject *subject)
{
	const struct outlook *outlook = subject->outlook;
	const struct loop *loop = outlook->loop;
	const struct profile_process *process =
		profile_process(model_profile(subject->model), loop->process);
	int64_t startup_ns = loop_steady_start_ns(loop) - model_totals(subject->model)->origin_ns;

	FACT_SAY_AMOUNTS(fact, "{steps} steps of {step_ns}", loop->count, loop_step_ns(loop));
	fact_say(fact, " %s %s", loop->path ? "at" : "in", loop->label);
	if (model_totals(outlook->steady)->processes > 1 && process->rank >= 0)
		FACT_SAY_AMOUNTS(fact, " in rank {rank}", process->rank);
	if (loop == outlook->loops->all->pdata[0] && !model_window(subject->model).from_ns &&
	    startup_ns > 0)
		FACT_SAY_AMOUNTS(fact, ", after {startup_ns} of start-up", startup_ns);
}

/* Kernels may be the largest part of a step and yet each end before the next is launched. */
static bool is_paced_by_host(const struct outlook *outlook)
{
	int64_t critical_ns = 0;

	for (uint32_t id = 1; id <= profile_count(model_profile(outlook->model), TABLE_SUMMARIES);
	     id++)
		amount_add(&critical_ns, outlook->replay->critical_ns[id]);
	return outlook->verdict.bound == BOUND_GPU && replay_is_faithful(outlook->replay) &&
	       !is_percent_of(critical_ns, PACING_PERCENT, outlook->replay->replayed_ns);
}

static void describe_verdict(struct fact *fact, const struct fact_subject *subject)
{
	static const char *const bounds[BOUND_COUNT] = {"the GPU", "copies", "launches", "waits",
							"the host"};
	static const char *const parts[BOUND_COUNT] = {"kernels {gpu_ns}", "copies {transfers_ns}",
						       "launches {launches_ns}", "waits {waits_ns}",
						       "host {host_ns}"};
	const struct verdict *verdict = &subject->outlook->verdict;
	const struct profile_device *device =
		profile_device(model_profile(subject->model), subject->outlook->period->device);
	const char *separator = ". Busy: ";

	if (is_paced_by_host(subject->outlook))
		fact_say(fact, "Mostly kernels, but the host sets the pace");
	else
		fact_say(fact, "Bound by %s", bounds[verdict->bound]);
	if (model_totals(subject->outlook->steady)->devices > 1)
		FACT_SAY_AMOUNTS(fact, " (times of GPU {device})", device->ordinal);
	for (enum bound bound = 0; bound < BOUND_COUNT; bound++) {
		if (bound == BOUND_LAUNCHES)
			separator = ". Idle: ";
		/* Less would not show in a sum of three digits. */
		if (verdict->parts_ns[bound] <= verdict->step_ns / 1000)
			continue;
		fact_say(fact, "%s", separator);
		FACT_SAY_AMOUNTS(fact, parts[bound], verdict->parts_ns[bound]);
		separator = ", ";
	}
}

static void say_cause(struct fact *fact, const char *separator, int64_t idle_ns, const char *words)
{
	fact_say(fact, "%s%s %s", separator, format_time(idle_ns).text, words);
}

/* Launches are spread over every line, so they are named together. */
static void describe_idle(struct fact *fact, const struct fact_subject *subject)
{
	const struct outlook *outlook = subject->outlook;
	int64_t steps = outlook->loop->steady_count;
	const char *hint = NULL;
	int named = 0;

	for (guint i = 0; i < outlook->causes->rows->len && named < NAMED_CAUSES; i++) {
		const struct cause_row *row = outlook->causes->rows->pdata[i];

		if (row->cause == CAUSE_LAUNCH || !is_notable(outlook, row->idle_ns / steps))
			continue;

		g_autofree char *words = cause_phrase(row);
		if (named == 0)
			FACT_SAY_AMOUNTS(fact, "The GPU waits {idle_ns} a step",
					 outlook->verdict.step_ns - outlook->verdict.busy_ns);
		say_cause(fact, named++ ? ", " : ": ", row->idle_ns / steps, words);
		if (row->cause == CAUSE_CODE)
			hint = causes_hint(subject->model, outlook->causes);
	}
	if (hint)
		fact_say(fact, ". %s", hint);
}

static void describe_slow_steps(struct fact *fact, const struct fact_subject *subject)
{
	const struct slow_steps *slow = &subject->outlook->slow;

	if (slow->count == 0)
		return;
	FACT_SAY_AMOUNTS(fact, "Most steps take {median_ns}", subject->outlook->loop->median_ns);
	if (slow->count > 1) {
		fact_say(fact, "; %s", slow->is_at_least ? "at least " : "");
		FACT_SAY_AMOUNTS(fact, "{slow_steps} are slow", slow->count);
	}
	fact_say(fact, "%s %s ", slow->count > 1 ? "," : ";",
		 slow->is_at_least ? "one near step" : "step");
	FACT_SAY_AMOUNTS(fact, "{slowest_step} takes {slowest_ns}", slow->slowest,
			 slow->slowest_ns);
	if (slow->cause.site) {
		g_autofree char *words = cause_phrase(&slow->cause);

		say_cause(fact, ": the GPU waits ", slow->difference_ns, words);
	} else if (slow->work) {
		fact_say(fact, ": %s %s %s at %s", format_time(slow->difference_ns).text,
			 slow->is_extra_work ? "in" : "more in", slow->work->call,
			 slow->work->label);
	}
}

static void describe_recording_cost(struct fact *fact, const struct fact_subject *subject)
{
	const struct outlook *outlook = subject->outlook;
	int64_t cost_ns = replay_is_faithful(outlook->replay)
				  ? outlook_recording_cost_ns(outlook) / outlook->loop->steady_count
				  : 0;

	if (is_notable(outlook, cost_ns))
		FACT_SAY_AMOUNTS(
			fact,
			"Recording slows launches: roughly {recording_ns} of a step is its own",
			cost_ns);
	fact->is_aside = true;
}

static void describe_other_loops(struct fact *fact, const struct fact_subject *subject)
{
	const struct outlook *outlook = subject->outlook;
	guint named = 0, others = 0;

	for (guint i = 0; i < outlook->loops->all->len; i++) {
		const struct loop *loop = outlook->loops->all->pdata[i];
		g_autofree char *words = phrase_loop(loop);

		if (loop == outlook->loop)
			continue;
		if (named < NAMED_LOOPS)
			fact_say(fact, "%s%s", named++ ? ", " : "Also: ", words);
		else
			others++;
	}
	if (others)
		fact_say(fact, " and %s", format_counted(others, "more loop", "more loops").text);
	if (named)
		fact_say(fact, "; --steps picks a loop");
}

/* A site with most of the GPU time outside the steady steps, if that time rivals theirs; or NULL.
 */
static const struct site *costliest_outside(const struct outlook *outlook)
{
	int64_t steady_ns = model_totals(outlook->steady)->metrics.gpu_ns;
	int64_t outside_ns = model_totals(outlook->model)->metrics.gpu_ns - steady_ns;

	if (!is_percent_of(outside_ns, RIVAL_PERCENT, steady_ns))
		return NULL;

	AUTO(table) *whole = table_create(outlook->model, KEY_LIST(BY_SITE));
	AUTO(table) *steady = table_create(outlook->steady, KEY_LIST(BY_SITE));
	for (size_t i = 0; i < whole->count; i++) {
		const struct key_value *value = whole->rows[i]->values[0];
		int64_t own_ns = whole->rows[i]->metrics.gpu_ns;

		if (own_ns <= outside_ns / 2)
			break;
		for (size_t k = 0; k < steady->count; k++) {
			if (site_value(outlook->model, steady->rows[k]->values[0]->site) == value)
				own_ns -= steady->rows[k]->metrics.gpu_ns;
		}
		if (own_ns > outside_ns / 2)
			return value->site;
	}
	return NULL;
}

static void describe_rest(struct fact *fact, const struct fact_subject *subject)
{
	const struct outlook *outlook = subject->outlook;
	const struct model_totals *whole = model_totals(outlook->model),
				  *steady = model_totals(outlook->steady);

	if (outlook->steady == outlook->model || whole->metrics.gpu_ns == steady->metrics.gpu_ns)
		return;
	FACT_SAY_AMOUNTS(fact,
			 "Outside the {steady_steps} steady steps: {outside_gpu_ns} of GPU time in "
			 "{outside_ns}",
			 outlook->loop->steady_count,
			 whole->metrics.gpu_ns - steady->metrics.gpu_ns,
			 MAX(whole->elapsed_ns - steady->elapsed_ns, 0));
	const struct site *costliest = costliest_outside(outlook);
	if (costliest)
		fact_say(fact, ", mostly %s %s%s", costliest->call,
			 *costliest->label == '(' ? "" : "at ", costliest->label);
}

static void describe_missed_replay(struct fact *fact, const struct fact_subject *subject)
{
	const struct replay *replay = subject->outlook->replay;

	if (!replay_is_faithful(replay))
		fact_say(fact,
			 "No advice, since a replay of the steps misses their time by %s; `attrib "
			 "whatif` says why",
			 format_share(llabs(replay->replayed_ns - replay->measured_ns),
				      replay->measured_ns)
				 .text);
}

static const struct fact_type step_fact_types[] = {
	{"loop", "loop", describe_loop},
	{"verdict", "verdict", describe_verdict},
	{"idle", "idle", describe_idle},
	{"slow_steps", "slow", describe_slow_steps},
	{"recording_cost", "overhead", describe_recording_cost},
	{"other_loops", "loops", describe_other_loops},
	{STEP_FACT_REST, "the rest", describe_rest},
	{"missed_replay", "advice", describe_missed_replay},
};
#define FACTS_ABOVE 2

static GPtrArray *collect(const struct outlook *outlook, size_t first, size_t end)
{
	return facts_collect(step_fact_types + first, outlook->loop ? end - first : 0,
			     &(struct fact_subject){outlook->model, .outlook = outlook});
}

GPtrArray *step_facts(const struct outlook *outlook, enum step_fact_place place)
{
	return place == STEP_FACTS_ABOVE
		       ? collect(outlook, 0, FACTS_ABOVE)
		       : collect(outlook, FACTS_ABOVE, G_N_ELEMENTS(step_fact_types));
}

GPtrArray *step_facts_all(const struct outlook *outlook)
{
	return collect(outlook, 0, G_N_ELEMENTS(step_fact_types));
}
