#include "attrib/views/text/steps_text.h"

#include "attrib/present/advice_words.h"
#include "attrib/present/step_facts.h"
#include "attrib/present/title.h"
#include "attrib/views/text/run_text.h"

#define MAX_SUMMARY_ADVICE 3

/* Where the line is too short, breaks it between clauses. */
static void flow_clauses(struct screen *screen, const char *text, const char *separator)
{
	g_auto(GStrv) clauses = g_strsplit(text, separator, -1);

	for (char **clause = clauses; *clause; clause++) {
		if (screen->column && screen_text_width(*clause) + 2 > screen_room(screen))
			screen_end_line(screen);
		screen_flowf(screen, STYLE_PLAIN, 0, "%s%s%.1s", screen->column ? " " : "", *clause,
			     clause[1] ? separator : "");
	}
}

void print_loop_title(struct screen *screen, const struct outlook *outlook)
{
	AUTO(title) *title = title_create(outlook->steady, screen->has_unicode);
	g_autoptr(GPtrArray) facts = step_facts(outlook, STEP_FACTS_ABOVE);

	screen_flowf(screen, STYLE_BOLD, 0, "%s%s:", title->program, title->devices);
	for (guint i = 0; i < facts->len; i++) {
		g_autofree char *text = fact_text(facts->pdata[i], false);

		flow_clauses(screen, text, i ? ". " : ", ");
		screen_end_line(screen);
	}
	if (!title->is_all_attributed) {
		screen_flowf(screen, STYLE_PLAIN, 0, "GPU time is %s", title->coverage);
		screen_flow(screen, STYLE_WARM, 0, title->approximate);
		screen_end_line(screen);
	}
	print_title_facts(screen, title, false);
}

static double worth_of_fact(const struct fact *fact, bool is_summary)
{
	if (fact->is_aside)
		return worth(WORTH_SMALL_ROW, 1);
	if (is_summary)
		return WORTH_ALWAYS;
	/* On a short terminal, the loop's big rows come before what is outside it, and the title
	 * before any of these. */
	return worth(WORTH_ROW, g_str_equal(fact->kind, STEP_FACT_REST) ? 0.05 : 1);
}

void print_step_facts(struct screen *screen, struct sheet *sheet, const struct outlook *outlook,
		      bool is_summary)
{
	g_autoptr(GPtrArray) facts = step_facts(outlook, STEP_FACTS_BELOW);
	double most = -INFINITY;

	for (guint i = 0; i < facts->len; i++)
		most = MAX(most, worth_of_fact(facts->pdata[i], is_summary));
	sheet_piece(sheet, most);
	if (facts->len)
		screen_end_line(screen);
	for (guint i = 0; i < facts->len; i++) {
		const struct fact *fact = facts->pdata[i];
		g_autofree char *text = fact_text(fact, false);

		sheet_piece(sheet, worth_of_fact(fact, is_summary));
		screen_flow(screen, fact->is_aside ? STYLE_DIM : STYLE_PLAIN, 2, text);
		if (g_str_equal(fact->kind, STEP_FACT_REST))
			screen_flow(screen, STYLE_PLAIN, 2, "; see `report --whole`");
		screen_end_line(screen);
	}
	sheet_piece(sheet, WORTH_ALWAYS);
}

static void print_step_advice(struct screen *screen, const struct outlook *outlook,
			      const struct advice *advice)
{
	g_autofree char *action = advice_action(outlook, advice);

	if (advice->replay == outlook->replay) {
		screen_put_right(screen, STYLE_BOLD, advice_step_time(advice).text, 8);
		screen_put_right(screen, STYLE_WARM, advice_change(advice).text, 7);
	} else {
		screen_put_right(screen, STYLE_PLAIN, format_time(advice->gain_ns).text, 8);
		screen_put_right(screen, STYLE_DIM, "saved", 7);
	}
	screen_skip(screen, 2);
	screen_flow(screen, STYLE_PLAIN, screen->column, action);
}

static void print_run_advice(struct screen *screen, const struct outlook *outlook,
			     const struct advice *advice)
{
	g_autofree char *text = advice_text(outlook, advice);

	screen_put(screen, STYLE_WARM, screen_glyph(screen, "•", "*"));
	screen_skip(screen, 1);
	screen_flow(screen, STYLE_PLAIN, 2, text);
}

static double worth_of_advice(guint index)
{
	if (index == 0)
		return WORTH_ALWAYS;
	return index < MAX_SUMMARY_ADVICE ? worth(WORTH_ASIDE, 1.0 / index)
					  : worth(WORTH_DETAIL, 0.1 / index);
}

void print_advice(struct screen *screen, struct sheet *sheet, const struct outlook *outlook,
		  bool is_summary)
{
	if (outlook->advice->len == 0)
		return;
	screen_end_line(screen);
	screen_flow(screen, STYLE_BOLD, 0, advice_heading(outlook));
	if (outlook->loop)
		screen_flow(screen, STYLE_DIM, 0, ", and what a step would take at best");
	screen_end_line(screen);
	for (guint i = 0; i < outlook->advice->len && (i < MAX_SUMMARY_ADVICE || !is_summary);
	     i++) {
		sheet_piece(sheet, worth_of_advice(i));
		(outlook->loop ? print_step_advice : print_run_advice)(screen, outlook,
								       outlook->advice->pdata[i]);
		screen_end_line(screen);
	}
	sheet_piece(sheet, WORTH_ALWAYS);
}
