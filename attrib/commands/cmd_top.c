#include <signal.h>

#include "attrib/commands/jobs.h"
#include "attrib/commands/reading.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/util/progress.h"
#include "attrib/util/quantity.h"
#include "attrib/views/tui/browse.h"
#include "attrib/views/tui/terminal.h"

#define DEFAULT_SPAN "5s"
#define DEFAULT_SPAN_MS 5000
/* Where more events than this come in the default span, it is shortened, to stay up to date. */
#define MAX_EVENTS 300000
#define SPAN_STEP_MS 500
#define REST_US 250000
/* The job's own import may trim a spool just as it is read. */
#define FAILURES_IN_A_ROW 3

struct settings {
	const char *by;
	int sort;
	const char *last;
	struct naming_options naming;
	struct reading_options reading;
};

/* A thread reads the job again and again, so that keys are answered meanwhile. */
struct watch {
	struct reading_options options;
	bool fits_span;
	const GPtrArray *folders;
	struct reading *shown;
	struct reading *older;

	GMutex mutex;
	GCond changed;
	struct reading *newest; /* until it is taken */
	char *ending;
	bool is_closing;
};

/* Until the end of the scope. */
#define LOCKED(watch)                                                                              \
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(watch)->mutex)

extern const struct command top_command;

static void fit_span(struct watch *watch, const struct model *model)
{
	const GPtrArray *entries = model_entries(model);
	int64_t events = 1;

	for (guint i = 0; i < entries->len; i++)
		events += ((const struct entry *)entries->pdata[i])->summary->count;

	double fitting_ms =
		(double)model_totals(model)->elapsed_ns / 1e6 * MAX_EVENTS / (double)events;
	int span_ms = (int)CLAMP(fitting_ms, SPAN_STEP_MS, DEFAULT_SPAN_MS);
	g_autofree char *from = g_strdup_printf("-%dms", span_ms - span_ms % SPAN_STEP_MS);
	watch->options.filter.from = g_intern_string(from);
}

/* NULL with an empty message once the job has ended. */
static struct reading *read_job(struct watch *watch, struct error *err)
{
	g_autoptr(GPtrArray) running = g_ptr_array_new();

	*err->message = '\0';
	for (guint i = 0; i < watch->folders->len; i++)
		if (spool_folder_has_running_job(watch->folders->pdata[i]))
			g_ptr_array_add(running, watch->folders->pdata[i]);

	AUTO(reading) *reading = running->len ? reading_create(&watch->options, (int)running->len,
							       (char **)running->pdata, err)
					      : NULL;
	if (reading && watch->fits_span)
		fit_span(watch, reading->model);
	return reading && model_loops(reading->model, err) ? g_steal_pointer(&reading) : NULL;
}

/* Returns false when the browser closes. A reading that is not taken goes stale, so none is made
 * while the browser holds its screen. */
static bool rest(struct watch *watch)
{
	LOCKED(watch);
	int64_t until_us = g_get_monotonic_time() + REST_US;

	while (!watch->is_closing && g_cond_wait_until(&watch->changed, &watch->mutex, until_us))
		continue;
	while (!watch->is_closing && watch->newest)
		g_cond_wait(&watch->changed, &watch->mutex);
	return !watch->is_closing;
}

static void *keep_reading(void *context)
{
	struct watch *watch = context;
	struct error err;

	for (int failures = 0; rest(watch);) {
		struct reading *reading = read_job(watch, &err);
		LOCKED(watch);

		watch->newest = reading;
		failures = reading ? 0 : failures + 1;
		if (!reading && (!*err.message || failures == FAILURES_IN_A_ROW)) {
			watch->ending = g_strdup(*err.message ? err.message : "the job has ended");
			break;
		}
	}
	return NULL;
}

static struct model *take(void *context, const char **ending)
{
	struct watch *watch = context;
	LOCKED(watch);

	*ending = watch->ending;
	if (!watch->newest)
		return NULL;
	watch->older = watch->shown;
	watch->shown = g_steal_pointer(&watch->newest);
	g_cond_signal(&watch->changed);
	return watch->shown->model;
}

static void release_older(void *context)
{
	g_clear_pointer(&((struct watch *)context)->older, reading_destroy);
}

/* Signals are for the thread that has the terminal. */
static GThread *start_reading(struct watch *watch)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	GThread *thread = g_thread_new("reading", keep_reading, watch);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}

static void stop_reading(struct watch *watch, GThread *thread)
{
	g_mutex_lock(&watch->mutex);
	watch->is_closing = true;
	g_cond_signal(&watch->changed);
	g_mutex_unlock(&watch->mutex);
	g_thread_join(thread);
	reading_destroy(watch->newest);
	reading_destroy(watch->shown);
	g_free(watch->ending);
}

static int watch_job(const struct settings *settings, const GPtrArray *folders,
		     struct browse_options options)
{
	struct watch watch = {
		.options = settings->reading, .fits_span = !settings->last, .folders = folders};
	struct error err;

	progress_set_muted(true);
	if (!(watch.shown = read_job(&watch, &err))) {
		command_note("%s", *err.message ? err.message : "the job has just ended");
		return STATUS_FAILURE;
	}

	/* The browser's marks go into these, which outlast each reading. */
	AUTO(site_rules) *rules = g_steal_pointer(&watch.shown->rules);
	g_autofree char *label = jobs_label(folders);
	g_autofree char *marks = NULL;
	struct model *first = watch.shown->model;
	GThread *thread = start_reading(&watch);

	options.label = label;
	options.feed = &(struct model_feed){take, release_older, &watch};

	bool browsed = browse(first, &rules, &options, &marks, &err);
	stop_reading(&watch, thread);
	if (marks)
		command_note("to keep your marks, add them to .attribrc or pass %s", marks);
	return browsed ? STATUS_OK : command_fail(&err);
}

static bool set_window(struct settings *settings, const char *from, struct error *err)
{
	struct model_filter *filter = &settings->reading.filter;
	int64_t ns;

	if (filter->from || filter->to || filter->is_steady)
		return error_set(
			err, "top always shows the last few seconds; --last TIME says how many");
	if (!quantity_parse_time(from + 1, &ns) || ns == 0)
		return error_set(err, "--last takes a length of time, such as 30s, not '%s'",
				 from + 1);
	filter->from = from;
	return reading_check_options(&settings->reading, err);
}

static int top_main(void *pointer, int operand_count, char **operands)
{
	struct settings *settings = pointer;
	struct browse_options options = {.order = settings->sort};
	g_autofree char *from = g_strconcat("-", settings->last ?: DEFAULT_SPAN, NULL);
	struct error err;

	if (!reading_parse_keys(&settings->reading, settings->by, &options.keys, &err) ||
	    !reading_set_naming(&settings->reading, &settings->naming, true, &err) ||
	    !set_window(settings, from, &err))
		return command_misused(&top_command, "%s", err.message);

	g_autoptr(GPtrArray) folders = jobs_find(operand_count, operands, &err);
	if (!folders || !terminal_check(&err))
		return command_fail(&err);
	return watch_job(settings, folders, options);
}

static const struct option_spec options[] = {
	{"last", 0, OPTION_TEXT, offsetof(struct settings, last), "TIME",
	 "how much of the recent past to show (default: " DEFAULT_SPAN
	 ", or less at a very high rate of launches)",
	 NULL},
	{"by", 'b', OPTION_TEXT, offsetof(struct settings, by), "KEY[,KEY...]",
	 "what the first view's rows are, as for report; b changes it", group_key_names},
	{"sort", 's', OPTION_CHOICE, offsetof(struct settings, sort), "ORDER",
	 "the order of the rows, as for report; s changes it", sort_order_names},
	{0},
};

const struct command top_command = {
	.name = "top",
	.position = 81,
	.operands = JOB_OPERANDS,
	.summary = "watch a running job in the terminal",
	.details =
		"The browser on the last few seconds of a running job, updating as it runs. It "
		"holds still while a row is opened or unfolded, and Esc lets it go on. ? lists the "
		"keys and q quits.\n\n" JOB_HELP,
	.examples = "attrib top\n"
		    "attrib top --last 1min job.rank0.attrib",
	.groups = (const struct option_group[]){{"Options", options, 0},
						NAMING_GROUP(struct settings, naming),
						READING_GROUPS(struct settings, reading),
						{0}},
	.settings_size = sizeof(struct settings),
	.main = top_main,
};
