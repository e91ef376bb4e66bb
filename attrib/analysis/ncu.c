#include "attrib/analysis/ncu.h"

#include <string.h>

#include "attrib/analysis/entry_spans.h"
#include "attrib/model/table.h"
#include "attrib/util/number_format.h"
#include "attrib/util/order.h"

struct launch {
	int64_t call_ns;
	bool is_wanted;
};

/* All launches of the kernel in its process, whatever the model's filter. */
struct search {
	const struct profile *profile;
	const struct profile_key *example;
	GHashTable *wanted; /* see entry_spans.h */
	GArray *launches;
	size_t wanted_count;
	bool has_one_stream;
};

static bool is_same_kernel(const struct profile_key *a, const struct profile_key *b)
{
	return a->kind == EVENT_KERNEL && a->kernel == b->kernel && a->process == b->process;
}

static bool has_one_stream(const struct profile *profile, const struct profile_key *example)
{
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SUMMARIES); id++) {
		const struct profile_key *key = &profile_summary(profile, id)->key;

		if (is_same_kernel(key, example) && key->stream != example->stream)
			return false;
	}
	return true;
}

/* On one stream, launches run in the order of their calls, so the scan can end early. */
static bool collect(void *context, const struct profile_event *events, size_t count)
{
	struct search *search = context;

	for (const struct profile_event *event = events; event < events + count; event++) {
		if (!is_same_kernel(&profile_summary(search->profile, event->summary)->key,
				    search->example))
			continue;

		struct launch launch = {
			event->call_ns ?: event_time(event),
			entry_spans_hold(search->wanted, event->summary, event_time(event))};
		g_array_append_val(search->launches, launch);
		search->wanted_count += launch.is_wanted;
	}
	return !search->has_one_stream || search->wanted_count < NCU_MAX_LAUNCHES;
}

static int compare_launches(const void *a, const void *b)
{
	const struct launch *left = a, *right = b;

	return RISING(left->call_ns, right->call_ns);
}

/* Fills `numbers`, counted from 1, and returns how many. */
static size_t pick(const struct search *search, guint numbers[NCU_MAX_LAUNCHES])
{
	size_t count = 0;

	g_array_sort(search->launches, compare_launches);
	for (guint i = 0; i < search->launches->len && count < NCU_MAX_LAUNCHES; i++) {
		if (g_array_index(search->launches, struct launch, i).is_wanted)
			numbers[count++] = i + 1;
	}
	return count;
}

static void append_word(GString *text, const char *word)
{
	bool is_plain = !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
	g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);

	g_string_append_printf(text, " %s", quoted);
}

static void append_filter(GString *text, const char *symbol, const guint *numbers, size_t count)
{
	if (numbers[count - 1] - numbers[0] == count - 1) {
		g_string_append(text, " --kernel-name");
		append_word(text, symbol);
		g_string_append_printf(text, " --launch-skip %u", numbers[0] - 1);
	} else {
		g_autoptr(GString) id = g_string_new(NULL);

		g_string_printf(id, "::%s:^(", symbol);
		for (size_t i = 0; i < count; i++)
			g_string_append_printf(id, "%s%u", i ? "|" : "", numbers[i]);
		g_string_append(id, ")$");
		g_string_append(text, " --kernel-id");
		append_word(text, id->str);
	}
	g_string_append_printf(text, " --launch-count %zu", count);
}

static const char *program_command(const struct profile *profile, uint32_t process_id)
{
	const struct profile_process *process = profile_process(profile, process_id);

	return process->command ?: profile_run(profile, process->run)->command ?: "PROGRAM";
}

static char *describe_selection(int64_t count, int64_t all)
{
	if (count >= all)
		return all == 1 ? g_strdup("its one launch")
				: g_strdup_printf("its %s launches", format_count(all).text);
	return g_strdup_printf("the first %s of its %s launches", format_count(count).text,
			       format_count(all).text);
}

/* Launches outside a capture range leave no trace, and the profile does not say what opened it. */
static const char *find_warning(const struct profile *profile, uint32_t process)
{
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_CAPTURES); id++) {
		if (profile_capture(profile, id)->process == process)
			return "ncu also counts the launches outside this profile's "
			       "--capture-range, so this may pick the wrong ones. Record the whole "
			       "run for an exact command.";
	}
	return NULL;
}

static struct ncu_command *command_for(const struct profile *profile, const struct row *row)
{
	const struct profile_key *key =
		&((const struct entry *)row->entries->pdata[0])->summary->key;
	const char *symbol = profile_kernel(profile, key->kernel)->symbol;
	g_autoptr(GHashTable) wanted = entry_spans_create();
	g_autoptr(GArray) launches = g_array_new(false, false, sizeof(struct launch));
	struct search search = {profile, key, wanted, launches, 0, has_one_stream(profile, key)};
	guint numbers[NCU_MAX_LAUNCHES];
	struct error ignored;

	for (guint i = 0; i < row->entries->len; i++)
		entry_spans_add(wanted, row->entries->pdata[i]);

	size_t count = symbol && profile_scan(profile, WHOLE_RUN, collect, &search, &ignored)
			       ? pick(&search, numbers)
			       : 0;
	if (count == 0)
		return NULL;

	/* By default ncu locks the clocks, which slows everyone on the GPU and changes times. */
	GString *text =
		g_string_new("ncu --set full --clock-control none --kernel-name-base mangled");
	append_filter(text, symbol, numbers, count);
	g_string_append_printf(text, " %s", program_command(profile, key->process));

	struct ncu_command command = {g_string_free(text, false),
				      describe_selection((int64_t)count, row->metrics.launches),
				      find_warning(profile, key->process)};
	return g_memdup2(&command, sizeof command);
}

struct ncu_command *ncu_command_create(const struct model *model, const GPtrArray *entries)
{
	g_autoptr(GPtrArray) launches = g_ptr_array_new();

	for (guint i = 0; i < entries->len; i++)
		if (((const struct entry *)entries->pdata[i])->summary->key.kind == EVENT_KERNEL)
			g_ptr_array_add(launches, entries->pdata[i]);

	AUTO(table) *table = table_of_entries(model, launches, KEY_LIST(BY_KERNEL, BY_PROCESS));
	return table->count ? command_for(model_profile(model), table->rows[0]) : NULL;
}

void ncu_command_destroy(struct ncu_command *command)
{
	if (!command)
		return;
	g_free(command->text);
	g_free(command->selection);
	g_free(command);
}
