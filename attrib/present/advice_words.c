#include "attrib/present/advice_words.h"

#include <math.h>
#include <string.h>

#include "attrib/present/cause_words.h"

#define MAX_NAMED_SITES 3
#define MAX_LISTED_SITES 5
#define POOL_REFILL_NS 20000 /* a pool that has the memory at hand is quicker */

static const struct wording {
	const char *one;
	const char *several;
	const char *cost; /* around the time, at the ~ */
	const char *cure;
} wordings[ADVICE_KIND_COUNT] = {
	{"tiny copy", "tiny copies", "take ~ of host time",
	 "Copy in bulk, or keep the values on the GPU"},
	{"pageable copy", "pageable copies", "take ~ of host time",
	 "Copy to and from pinned memory"},
	{"allocation or free", "allocations and frees", "take ~ of host time",
	 "Allocate outside the loop, or from a pool"},
	{"pool allocation or free", "pool allocations and frees", "take ~ of host time",
	 "Raise the pool's cudaMemPoolAttrReleaseThreshold, so that it keeps its memory"},
	{"host function", "host functions", "leave the GPU idle for ~",
	 "Hand the work to a thread, or to a stream of its own"},
	{"wait", "waits", "take ~ and leave the GPU idle", "Wait only where a result is needed"},
	{"launch", "launches", "leave the GPU idle for ~", "Use a CUDA graph, or fuse kernels"},
	{"", "", "", "Shorten, or move to another thread"},
	{"matrix product", "matrix products", "miss the fast kernels and take ~", ""},
};

const char *advice_heading(const struct outlook *outlook)
{
	return outlook->loop ? "Worth trying" : "Avoidable costs";
}

static const struct site *top_site(const struct advice *advice)
{
	return g_array_index(advice->sites, struct advice_site, 0).site;
}

/* A Thrust algorithm waits by itself, so there is no synchronization to move. */
static const char *standard_cure(const struct advice *advice)
{
	const char *call = top_site(advice)->call;
	bool reads_value = advice->kind == ADVICE_SYNC_LOOP || advice->kind == ADVICE_TINY_COPIES;

	if (advice->kind == ADVICE_SYNC_LOOP && g_str_has_prefix(call, "thrust::"))
		return "Pass thrust::cuda::par_nosync, and wait once";
	if (reads_value && g_str_has_suffix(call, ".item"))
		return "Read the value every few steps, or keep it on the GPU";
	if (advice->kind == ADVICE_POOL_LOOP && advice->cost_ns / advice->count < POOL_REFILL_NS)
		return "Allocate outside the loop";
	if (advice->code && advice->code->is_sampled && strstr(call, "DataLoader"))
		return "Prepare batches ahead, with more workers";
	return wordings[advice->kind].cure;
}

static void append_cure(GString *text, const struct advice *advice)
{
	if (advice->kind == ADVICE_ODD_SIZE)
		g_string_append_printf(text, "Pad the size %s to %s",
				       format_count(advice->odd.size).text,
				       format_count(advice->odd.padded).text);
	else
		g_string_append(text, standard_cure(advice));
}

static void append_sites(GString *text, const struct advice *advice, bool has_costs)
{
	guint count = advice->sites->len;

	for (guint i = 0; i < MIN(count, MAX_NAMED_SITES); i++) {
		const struct advice_site *part =
			&g_array_index(advice->sites, struct advice_site, i);

		if (i > 0)
			g_string_append(text, i + 1 == count ? " and " : ", ");
		g_string_append(text, part->site->label);
		if (count > 1 && has_costs)
			g_string_append_printf(text, " (%s)", format_time(part->cost_ns).text);
	}
	if (count > MAX_NAMED_SITES)
		g_string_append_printf(text, " and %u more", count - MAX_NAMED_SITES);
}

static GString *describe_action(const struct advice *advice)
{
	const struct period *period = advice->replay->period;
	const struct wording *wording = &wordings[advice->kind];
	GString *text = g_string_new(NULL);
	int64_t steps = period_steps(period);
	bool is_each_step = period->loop && 2 * advice->period_count > steps;
	int64_t count =
		is_each_step ? (advice->period_count + steps / 2) / steps : advice->period_count;

	append_cure(text, advice);
	if (advice->code) {
		g_autofree char *code = cause_subject(advice->code);

		g_string_append_printf(text, ": %s", code);
		return text;
	}
	g_string_append_printf(text, ": %s%s ",
			       format_counted(count, wording->one, wording->several).text,
			       is_each_step ? " a step" : "");
	if (advice->period_sites > MAX_LISTED_SITES) {
		g_string_append_printf(text, "from %s lines, led by %s",
				       format_count(advice->period_sites).text,
				       top_site(advice)->label);
	} else {
		g_string_append(text,
				advice->period_sites > advice->sites->len ? "mostly at " : "at ");
		append_sites(text, advice, false);
	}
	return text;
}

char *advice_action(const struct outlook *outlook, const struct advice *advice)
{
	const struct loop *loop = advice->replay->period->loop;
	GString *text = describe_action(advice);

	if (loop != outlook->loop)
		g_string_append_printf(text, ", in the loop at %s", loop->label);
	return g_string_free(text, false);
}

struct number_text advice_step_time(const struct advice *advice)
{
	return format_time((advice->replay->measured_ns - advice->gain_ns) /
			   period_steps(advice->replay->period));
}

struct number_text advice_change(const struct advice *advice)
{
	return phrase_change(advice->replay->measured_ns,
			     advice->replay->measured_ns - advice->gain_ns);
}

static void append_cost(GString *text, const struct advice *advice)
{
	const struct wording *wording = &wordings[advice->kind];
	const char *time = strchr(wording->cost, '~');

	if (advice->code) {
		g_autofree char *words = cause_phrase(advice->code);

		g_string_append_printf(text, "The GPU waits %s %s",
				       format_time(advice->cost_ns).text, words);
		return;
	}
	if (advice->count == 1)
		g_string_append_printf(text, "A %s %s %s, at ", wording->one,
				       advice->kind == ADVICE_ODD_SIZE
					       ? "misses the fast kernels and takes"
					       : "leaves the GPU idle for",
				       format_time(advice->cost_ns).text);
	else
		g_string_append_printf(text, "%s %s %.*s%s%s, at ",
				       format_count(advice->count).text, wording->several,
				       (int)(time - wording->cost), wording->cost,
				       format_time(advice->cost_ns).text, time + 1);
	append_sites(text, advice, true);
}

char *advice_text(const struct outlook *outlook, const struct advice *advice)
{
	if (outlook->loop) {
		g_autofree char *action = advice_action(outlook, advice);

		if (advice->replay != outlook->replay)
			return g_strdup_printf("%s. That saves up to %s in all.", action,
					       format_time(advice->gain_ns).text);
		return g_strdup_printf("%s. At best a step would take %s (%s).", action,
				       advice_step_time(advice).text, advice_change(advice).text);
	}

	GString *text = g_string_new(NULL);
	append_cost(text, advice);
	g_string_append(text, ". ");
	append_cure(text, advice);
	g_string_append_printf(text, ": that saves up to %s.", format_time(advice->gain_ns).text);
	return g_string_free(text, false);
}

struct number_text phrase_change(int64_t before_ns, int64_t after_ns)
{
	double percent = 100 * (double)(after_ns - before_ns) / (double)MAX(before_ns, 1);
	struct number_text change = {"0%"};

	if (fabs(percent) >= 0.05)
		g_snprintf(change.text, sizeof(change.text), "%+.*f%%", fabs(percent) < 9.95,
			   percent);
	return change;
}
