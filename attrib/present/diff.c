#include "attrib/present/diff.h"

#include <string.h>

#include "attrib/analysis/warnings.h"
#include "attrib/present/phrases.h"
#include "attrib/present/step_facts.h"

/* Beyond this, a multiple reads better than a percentage. */
#define LARGEST_PERCENT_RATIO 10.0
#define NAMED_WAITS 3

static void add_warnings(GPtrArray *all, const struct model *model, const char *label)
{
	g_autoptr(GPtrArray) warnings = warnings_collect(model);

	for (guint i = 0; i < warnings->len; i++)
		g_ptr_array_add(all,
				g_strdup_printf("%s: %s", label, (const char *)warnings->pdata[i]));
}

GPtrArray *diff_warnings(const struct diff_view *view)
{
	GPtrArray *all = g_ptr_array_new_with_free_func(g_free);

	add_warnings(all, view->totals->before, view->before_label);
	add_warnings(all, view->totals->after, view->after_label);
	return all;
}

struct number_text phrase_growth(int64_t before_ns, int64_t after_ns)
{
	struct number_text growth = {""};

	if (!before_ns)
		return growth;
	double ratio = (double)after_ns / (double)before_ns;
	if (ratio >= LARGEST_PERCENT_RATIO)
		g_snprintf(growth.text, sizeof(growth.text), "%.0fx", ratio);
	else
		g_snprintf(growth.text, sizeof(growth.text), "%+.1f%%", 100 * (ratio - 1));
	return growth;
}

static double noise_percent(const struct step_comparison *steps)
{
	return 100 * (double)steps->noise_ns / (double)MAX(steps->before.step_ns, 1);
}

char *diff_trend(const struct step_comparison *steps, const char *arrow)
{
	static const char *const trends[] = {"No clear change in a step", "A step is faster",
					     "A step is slower"};
	int64_t before_ns = steps->before.step_ns, after_ns = steps->after.step_ns;

	return g_strdup_printf("%s: %s %s %s (%s; noise is up to %.1f%%)",
			       steps->has_too_few ? "Too few steps to tell" : trends[steps->trend],
			       format_time(before_ns).text, arrow, format_time(after_ns).text,
			       phrase_growth(before_ns, after_ns).text, noise_percent(steps));
}

char *diff_loops(const struct step_comparison *steps, const char *arrow)
{
	const struct loop *before = steps->before.loop, *after = steps->after.loop;
	GString *text = g_string_new("Means of ");

	if (before->steady_count != after->steady_count)
		g_string_append_printf(text, "%s %s ", format_count(before->steady_count).text,
				       arrow);
	g_string_append_printf(
		text, "%s %s %s",
		format_counted(after->steady_count, "steady step", "steady steps").text,
		after->path ? "at" : "in", after->label);
	if (!g_str_equal(before->label, after->label))
		g_string_append_printf(text, " (was %s)", before->label);
	return g_string_free(text, false);
}

char *diff_unlike_loops(const struct diff_view *view)
{
	const struct loop *before = view->steps->before.loop, *after = view->steps->after.loop;
	g_autofree char *old = before ? phrase_loop(before) : g_strdup("no main loop");
	g_autofree char *new = after ? phrase_loop(after) : g_strdup("no main loop");

	return g_strdup_printf("%s has %s, and %s has %s; --steps names a loop to compare",
			       view->before_label, old, view->after_label, new);
}

char *diff_new_waits(const struct diff_view *view)
{
	const struct comparison *sites = view->steps->sites;
	size_t count = view->gate->new_waits, named = 0;

	if (count == 0)
		return NULL;

	GString *text =
		g_string_new(count > 1 ? "New waits in the loop" : "A new wait in the loop");
	for (guint i = 0; i < sites->changes->len && named < NAMED_WAITS; i++) {
		const struct site_change *change = comparison_change(sites, i);
		const struct site *site = change_latest(change)->values[0]->site;

		if (!change->is_new_wait)
			continue;
		g_string_append_printf(
			text, "%s%s at %s (%s a step", named++ ? ", " : ": ", site->call,
			site->label,
			format_mean_count(row_waits(change->after), sites->after_steps).text);
		if (row_waits(change->before))
			g_string_append_printf(
				text, ", was %s",
				format_mean_count(row_waits(change->before), sites->before_steps)
					.text);
		g_string_append_c(text, ')');
	}
	if (count > named)
		g_string_append_printf(text, " and %zu more", count - named);
	return g_string_free(text, false);
}

static void say_growth(GString *text, const struct gate *gate)
{
	g_autoptr(GString) culprits = g_string_new(gate->total_is_regression ? "the total" : "");

	if (gate->regressions)
		g_string_append_printf(
			culprits, "%s%s marked !", culprits->len ? " and " : "",
			format_counted((int64_t)gate->regressions, "site", "sites").text);
	if (gate->step_is_regression)
		g_string_append_printf(text, "a step is over %g%% longer; ",
				       gate->rules.limit_percent);
	if (culprits->len || !gate_failed(gate))
		g_string_append_printf(text, "%s grew by over %g%% and over the floor of %s%s; ",
				       culprits->len           ? culprits->str
				       : gate->step_is_excused ? "no GPU time"
							       : "nothing",
				       gate->rules.limit_percent, format_time(gate->floor_ns).text,
				       gate->rules.judges_steps ? " a step" : "");
}

char *diff_gate_result(const struct diff_view *view)
{
	const struct gate *gate = view->gate;
	GString *text = g_string_new(gate_failed(gate) ? "Failed: " : "Passed: ");

	if (gate->rules.has_limit)
		say_growth(text, gate);
	if (gate->rules.fails_new_waits && (gate->new_waits || !gate_failed(gate)))
		g_string_append_printf(text, "the loop has %s new wait; ",
				       gate->new_waits ? "a" : "no");
	if (gate->rules.has_peak_limit && (gate->peak_is_regression || !gate_failed(gate)))
		g_string_append_printf(text, "the peak of memory %s by over %g%%; ",
				       gate->peak_is_regression ? "grew" : "did not grow",
				       gate->rules.peak_limit_percent);
	g_string_truncate(text, text->len - strlen("; "));
	g_string_append_c(text, '.');
	if (gate->step_is_excused)
		g_string_append(text, " A step is longer by more than the limit, but within its "
				      "noise: longer or quieter runs could tell.");
	else if (gate->rules.has_limit && !gate->rules.judges_steps && view->steps->sites)
		g_string_append(text, " That is of the whole run; --steady judges the steps.");
	return g_string_free(text, false);
}
