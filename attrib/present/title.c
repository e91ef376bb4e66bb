#include "attrib/present/title.h"

#include "attrib/present/entry_info.h"
#include "attrib/present/headroom_words.h"
#include "attrib/present/memory_words.h"
#include "attrib/present/model_facts.h"
#include "attrib/present/phrases.h"
#include "attrib/present/row_facts.h"

/* The process's own name says more than the run's, which may be mpirun or a script. */
static char *program_of(const struct model *model, uint32_t id)
{
	const struct profile *profile = model_profile(model);
	const struct profile_process *process = profile_process(profile, id);
	const struct profile_run *run =
		id ? profile_run(profile, process->run) : model_first_run(model);
	g_auto(GStrv) words = NULL;

	if (process->command && g_shell_parse_argv(process->command, NULL, &words, NULL))
		return g_path_get_basename(words[0]);
	return g_strdup(run->program ?: "(unknown program)");
}

/* Of the processes that made calls, so not of a helper such as MPI's daemon. */
static char *describe_programs(const struct model *model)
{
	AUTO(table) *processes = table_create(model, KEY_LIST(BY_PROCESS));
	g_autofree char *first = NULL;

	for (size_t i = 0; i < processes->count; i++) {
		g_autofree char *name =
			program_of(model, row_info(model, processes->rows[i]).process);

		if (!first)
			first = g_steal_pointer(&name);
		else if (!g_str_equal(name, first))
			return g_strconcat(first, " and others", NULL);
	}
	return first ? g_steal_pointer(&first)
		     : program_of(model,
				  MIN(profile_count(model_profile(model), TABLE_PROCESSES), 1));
}

static char *describe_devices(const struct model *model, bool has_unicode)
{
	AUTO(table) *table = table_create(model, KEY_LIST(BY_DEVICE));
	const char *name = NULL;
	int64_t count = 0;

	for (size_t i = 0; i < table->count; i++) {
		const struct row *row = table->rows[i];
		const char *own = row_info(model, row).device_name;

		if (!row->values[0]->is_none && metrics_operations(&row->metrics))
			name = count++ == 0 || own == name ? own : NULL;
	}
	if (count > 1 && name)
		return g_strdup_printf(" on %s %s %s", format_count(count).text,
				       has_unicode ? "×" : "x", name);
	if (count > 1)
		return g_strdup_printf(" on %s GPUs", format_count(count).text);
	return name ? g_strconcat(" on ", name, NULL) : g_strdup("");
}

/* GPU time on sites that have no line, by what names them instead. */
struct lineless_time {
	int64_t by_function_ns;
	int64_t by_address_ns;
	int64_t compiler_ns;
	int64_t without_debug_info_ns; /* of those two */
};

static struct lineless_time sum_lineless_time(const struct model *model)
{
	const GPtrArray *entries = model_entries(model);
	struct lineless_time sums = {0};

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];
		const struct site *site = entry->site;

		if (!site->path && entry->chain->work)
			amount_add(&sums.compiler_ns, entry_metrics(entry).gpu_ns);
		if (site->path || (!site->function && !site->module))
			continue;

		int64_t gpu_ns = entry_metrics(entry).gpu_ns;
		amount_add(site->function ? &sums.by_function_ns : &sums.by_address_ns, gpu_ns);
		if (site->doubt == DOUBT_NO_DEBUG_INFO)
			amount_add(&sums.without_debug_info_ns, gpu_ns);
	}
	return sums;
}

static void add_share(GString *list, int64_t part, int64_t whole, const char *how)
{
	if (part > 0 && part == whole)
		phrase_add(list, "%s", how);
	else if (part > 0)
		phrase_add(list, "%s %s", format_share(part, whole).text, how);
}

static char *describe_coverage(const struct model *model)
{
	const struct model_totals *totals = model_totals(model);
	int64_t gpu_ns = totals->metrics.gpu_ns, by_line_ns = gpu_ns - totals->unattributed_ns;
	struct lineless_time lineless = sum_lineless_time(model);

	bool has_lines =
		lineless.by_function_ns <= gpu_ns / 100 && lineless.by_address_ns <= gpu_ns / 100;
	if (has_lines && lineless.compiler_ns > gpu_ns / 100)
		return g_strdup_printf("%s attributed, %s compiling or autotuning",
				       format_share(by_line_ns, gpu_ns).text,
				       format_share(lineless.compiler_ns, gpu_ns).text);
	if (has_lines)
		return g_strdup_printf("%s attributed", format_share(by_line_ns, gpu_ns).text);

	GString *text = g_string_new(NULL);
	add_share(text, by_line_ns, gpu_ns, "by line");
	add_share(text, lineless.by_function_ns, gpu_ns, "by function");
	add_share(text, lineless.by_address_ns, gpu_ns, "by address");
	if (by_line_ns == 0 && lineless.without_debug_info_ns > gpu_ns / 2)
		g_string_append(text, " (built without -g)");
	return g_string_free(text, false);
}

static char *describe_gpu_time(int64_t gpu_ns, const char *coverage)
{
	if (gpu_ns == 0)
		return g_strdup("no GPU time");
	return g_strdup_printf("%s GPU time, %s", format_time(gpu_ns).text, coverage);
}

static char *describe_approximate(const struct model_totals *totals)
{
	const struct metrics *metrics = &totals->metrics;

	if (metrics->approximate_ns <= totals->unattributed_ns)
		return g_strdup("");
	return g_strdup_printf(" (%s approximate)",
			       format_share(metrics->approximate_ns, metrics->gpu_ns).text);
}

static char *describe_activity(const struct model_totals *totals)
{
	GString *text = g_string_new(NULL);
	int64_t busy_ns = totals->busy_ns / MAX(totals->devices, 1);

	phrase_add_counts(text, &totals->metrics);
	if (totals->processes > 1)
		phrase_add(text, "%s processes", format_count(totals->processes).text);
	g_string_append_printf(text, "%s%s elapsed", text->len ? "; " : "",
			       format_time(totals->elapsed_ns).text);
	if (busy_ns > 0)
		phrase_add(text, "%s busy %s (%s)", totals->devices > 1 ? "average GPU" : "GPU",
			   format_time(busy_ns).text,
			   format_share(busy_ns, totals->elapsed_ns).text);
	return g_string_free(text, false);
}

static void describe_capture_range(struct fact *fact, const struct fact_subject *subject)
{
	if (model_has_capture_range(subject->model))
		fact_say(fact, "Only %s was recorded; elapsed time is the whole run's",
			 model_was_paused(subject->model) ? "the time from each start to its stop"
							  : "the --capture-range");
	fact->is_caution = true;
}

static void describe_stop(struct fact *fact, const struct fact_subject *subject)
{
	int64_t stop_ns = model_first_stop_ns(subject->model);

	if (stop_ns >= 0)
		FACT_SAY_AMOUNTS(fact, "Incomplete: recording broke off at {stopped_ns}", stop_ns);
	fact->is_caution = true;
}

static void describe_running(struct fact *fact, const struct fact_subject *subject)
{
	const struct model_totals *totals = model_totals(model_whole(subject->model));

	if (model_is_running(subject->model))
		FACT_SAY_AMOUNTS(fact, "Still running; this is the job as of {running_ns}",
				 totals->end_ns - totals->origin_ns);
	if (model_is_stopped(subject->model))
		fact_say(fact, ". It is not recording");
}

static void describe_detail(struct fact *fact, const struct fact_subject *subject)
{
	const struct model *whole = model_whole(subject->model);
	int64_t from_ns = model_window(whole).from_ns;
	int64_t last_ns = MAX(model_totals(whole)->end_ns - from_ns, 0);

	if (from_ns && from_ns == profile_events_from_ns(model_profile(whole)))
		FACT_SAY_AMOUNTS(
			fact,
			model_lacks_events(whole)
				? "Totals are the whole run's; steps and timelines have only "
				  "its last {kept_ns}"
				: "Single events are kept for only the last {kept_ns}",
			last_ns);
	else if (model_lacks_events(whole))
		FACT_SAY_AMOUNTS(fact,
				 "Steps are those of the last {kept_ns}; `attrib report` reads all",
				 last_ns);
	fact->is_caution = true;
}

static void describe_filter(struct fact *fact, const struct fact_subject *subject)
{
	g_autofree char *filter = filter_describe(model_filter(model_whole(subject->model)));

	if (filter)
		fact_say(fact, "Only %s", filter);
	fact->is_caution = true;
}

static void describe_imbalance(struct fact *fact, const struct fact_subject *subject)
{
	AUTO(table) *members = spread_members(subject->model);

	if (members->count < 2 || members->total.gpu_ns == 0)
		return;

	const struct spread spread = {
		.members = members->count,
		.min_ns = members->rows[members->count - 1]->metrics.gpu_ns,
		.mean_ns = members->total.gpu_ns / (int64_t)members->count,
		.max_ns = members->rows[0]->metrics.gpu_ns,
		.slowest = members->rows[0]->values[0],
	};
	fact_say(fact, "GPU time ");
	fact_say_spread(fact, &spread);
}

static const struct fact_type run_fact_types[] = {
	{"capture_range", "captured", describe_capture_range},
	{"stopped", "incomplete", describe_stop},
	{"running", "running", describe_running},
	{"kept", "kept", describe_detail},
	{"filter", "filter", describe_filter},
	{"out_of_memory", "failure", describe_memory_failure},
	{"memory", "memory", describe_memory_peak},
	{"imbalance", "balance", describe_imbalance},
	{"passes", "passes", describe_passes},
	{"products", "products", describe_product_share},
	{"own_callers", "callers", describe_own_callers},
};

struct title *title_create(const struct model *model, bool has_unicode)
{
	const struct model_totals *totals = model_totals(model);
	const struct profile_run *first = model_first_run(model);
	struct title *title = g_new(struct title, 1);
	char *coverage = describe_coverage(model);

	*title = (struct title){
		.program = describe_programs(model),
		.devices = describe_devices(model, has_unicode),
		.gpu_time = describe_gpu_time(totals->metrics.gpu_ns, coverage),
		.coverage = coverage,
		.approximate = describe_approximate(totals),
		.is_all_attributed =
			!is_percent_of(totals->unattributed_ns, 1, totals->metrics.gpu_ns) &&
			!is_percent_of(totals->metrics.approximate_ns, 1, totals->metrics.gpu_ns),
		.activity = describe_activity(totals),
		.facts = facts_collect(run_fact_types, G_N_ELEMENTS(run_fact_types),
				       &(struct fact_subject){.model = model}),
		.runs = profile_count(model_profile(model), TABLE_RUNS),
		.command = first->command,
		.directory = first->directory,
		.host = first->host,
	};
	return title;
}

void title_destroy(struct title *title)
{
	if (!title)
		return;
	g_free(title->program);
	g_free(title->devices);
	g_free(title->gpu_time);
	g_free(title->coverage);
	g_free(title->approximate);
	g_free(title->activity);
	g_ptr_array_unref(title->facts);
	g_free(title);
}
