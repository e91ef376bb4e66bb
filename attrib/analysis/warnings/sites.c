/* Sites that may be wrong, and rules that do nothing. */
#include "attrib/analysis/warnings/checks.h"
#include "attrib/util/number_format.h"

#define NOTABLE_SHARE 100 /* one part in this many */
#define NOTABLE_HOST_NS 1000000

static bool is_notable_part(int64_t part, int64_t whole)
{
	return part > 0 && part >= whole / NOTABLE_SHARE;
}

static void warn_of_doubt(struct warning_list *list, enum site_doubt doubt, enum language language,
			  const struct metrics *affected)
{
	const char *cure = site_doubt_cure(doubt, language);
	const char *verdict = doubt == DOUBT_NO_STACK ? "unattributed" : "approximate (~)";
	const struct metrics *all = &list->totals->metrics;
	bool much_gpu = is_notable_part(affected->gpu_ns, all->gpu_ns);
	bool much_host = affected->host_ns >= NOTABLE_HOST_NS &&
			 is_notable_part(affected->host_ns, all->host_ns);
	bool may_be_much = affected->untimed > 0 || affected->untimed_transfers > 0;
	g_autofree char *amount = NULL;

	if (!much_gpu && !much_host && !may_be_much && !list->wants_trifles)
		return;
	if (much_gpu || (affected->gpu_ns > 0 && !much_host))
		amount = g_strdup_printf("%s of GPU time is",
					 format_share(affected->gpu_ns, all->gpu_ns).text);
	else if (affected->host_ns > 0)
		amount = g_strdup_printf("%s of host time is", format_time(affected->host_ns).text);
	else if (metrics_operations(affected) > 0)
		amount = g_strdup("Some untimed work is");
	else
		return;
	warning_add(list, "%s %s: %s%s%s.", amount, verdict, site_doubt_cause(doubt),
		    cure ? "; " : "", cure ? cure : "");
}

void warn_of_doubts(struct warning_list *list)
{
	const GPtrArray *entries = model_entries(list->model);
	struct metrics affected[DOUBT_COUNT][LANGUAGE_COUNT] = {0};

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];
		const struct site *site = entry->site;
		bool has_own_cure = site_doubt_cure(site->doubt, site->language) !=
				    site_doubt_cure(site->doubt, LANGUAGE_C);

		metrics_add_entry(
			&affected[site->doubt][has_own_cure ? site->language : LANGUAGE_C], entry);
	}
	for (enum site_doubt doubt = DOUBT_NONE + 1; doubt < DOUBT_COUNT; doubt++) {
		for (enum language language = 0; language < LANGUAGE_COUNT; language++)
			warn_of_doubt(list, doubt, language, &affected[doubt][language]);
	}
}

/* The labels of the sites' files that have the flag. */
static GPtrArray *files_with(const struct warning_list *list, uint32_t flag)
{
	const GPtrArray *entries = model_entries(list->model);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *names = g_ptr_array_new();

	for (guint i = 0; i < entries->len; i++) {
		const struct site *site = ((const struct entry *)entries->pdata[i])->site;

		if (profile_file(list->profile, site->file)->flags & flag &&
		    g_hash_table_add(seen, (void *)site->path))
			g_ptr_array_add(names, (void *)site_file_label(model_resolver(list->model),
								       site->file));
	}
	return names;
}

void warn_of_edited_sources(struct warning_list *list)
{
	g_autoptr(GPtrArray) newer = files_with(list, FILE_NEWER_THAN_BINARY);
	g_autoptr(GPtrArray) edited = files_with(list, FILE_EDITED_IN_RUN);

	if (newer->len) {
		g_autofree char *files = warning_join_names(newer);

		warning_add(list,
			    "%s %s newer than the program, so lines may have moved; rebuild it.",
			    files, newer->len == 1 ? "is" : "are");
	}
	if (edited->len) {
		g_autofree char *files = warning_join_names(edited);

		warning_add(
			list,
			"%s changed during the run, and the profile has the earlier text. If "
			"the program loaded the new code, its lines may not match; record again.",
			files);
	}
}

/* Only options: an .attribrc serves many programs, each of which lacks some of what it names. */
void warn_of_unmatched_rules(struct warning_list *list)
{
	const struct site_rules *rules = model_rules(list->model);

	for (size_t i = 0; i < site_rules_count(rules); i++) {
		const struct profile_rule *rule = site_rules_get(rules, i);

		if (g_str_has_prefix(rule->origin, "--") && site_rule_has_pattern(rule) &&
		    !site_pattern_matches_anything(model_resolver(list->model), rule->pattern))
			warning_add(list,
				    "--%s %s matches no function, file or module; --by stack lists "
				    "them.",
				    rule->kind, rule->pattern);
	}
}
