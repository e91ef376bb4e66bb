#include "attrib/model/loops/loop_search.h"

#include "attrib/model/filter.h"
#include "attrib/model/loops/levels.h"
#include "attrib/model/loops/stored_steps.h"
#include "attrib/util/order.h"

#define MIN_STEPS 5
#define MIN_NAMED_STEPS 2
#define MAX_SEEDS 24
#define MAX_SEED_READS 6
#define MAX_EFFORT 40000000
#define MAX_LOOPS 8
#define MIN_COVERAGE 0.25
#define CERTAIN_COVERAGE 0.5

struct search {
	const struct loop_request *request;
	struct positions *positions;
	struct sequence *sequence;
	struct level_search climb;
	GArray *levels;
	bool *is_explained; /* by position */
};

static const struct entry *entry_at(const struct loop_request *request, guint index)
{
	return request->entries->pdata[index];
}

/* Measures the steps that `roles` mark. A loop with too few is left out. */
static bool add_loop(const struct search *search, const uint8_t *roles, bool has_separator,
		     const struct site *place, GPtrArray *loops, struct error *err)
{
	const struct loop_request *request = search->request;
	struct step_marks marks = {
		.process = request->process,
		.window = {INT64_MAX, 0},
		.roles = roles,
		.position_of = search->positions->of_summary,
		.position_limit = search->positions->all->len,
		.has_separator = has_separator,
	};
	struct step_list list = {0};

	for (guint i = 0; i < request->entries->len; i++) {
		const struct entry *entry = entry_at(request, i);

		if (roles[entry->summary_id] & ~ROLE_IN_STREAM)
			marks.window.from_ns = MIN(marks.window.from_ns, entry->summary->first_ns);
		if (roles[entry->summary_id] & ~(ROLE_IN_BODY | ROLE_IN_STREAM))
			marks.window.to_ns = MAX(marks.window.to_ns, entry->summary->last_ns + 1);
	}

	uint64_t digest = step_marks_digest(request->profile, &marks);
	bool is_read = stored_steps_read(request->profile, digest, &list) ||
		       steps_measure(request->profile, &marks, &list, err);

	list.digest = digest;
	if (is_read && list.steps->len >= search->climb.min_steps)
		g_ptr_array_add(loops,
				loop_create(request->process, &list, place, request->resolver));
	g_clear_pointer(&list.steps, g_array_unref);
	return is_read;
}

static uint8_t *roles_create(const struct search *search)
{
	return g_new0(uint8_t, profile_count(search->request->profile, TABLE_SUMMARIES) + 1);
}

static void mark_shared_streams(const struct loop_request *request, uint8_t *roles)
{
	g_autofree bool *is_used = g_new0(bool, profile_count(request->profile, TABLE_STREAMS) + 1);

	for (guint i = 0; i < request->entries->len; i++)
		is_used[entry_at(request, i)->summary->key.stream] |=
			roles[entry_at(request, i)->summary_id] & ROLE_REGULAR;
	for (guint i = 0; i < request->entries->len; i++) {
		uint32_t stream = entry_at(request, i)->summary->key.stream;

		if (stream && is_used[stream])
			roles[entry_at(request, i)->summary_id] |= ROLE_IN_STREAM;
	}
}

static bool add_level(const struct search *search, const struct level *level, GPtrArray *loops,
		      struct error *err)
{
	const struct positions *positions = search->positions;
	g_autofree uint8_t *roles = roles_create(search);
	struct site place = body_find_line(positions, level->regulars, search->climb.blocks);

	for (guint i = 0; i < search->request->entries->len; i++) {
		uint32_t summary = entry_at(search->request, i)->summary_id;
		uint32_t id = positions->of_summary[summary];

		if (level_has(level, positions->owner_of_summary[summary]))
			roles[summary] = ROLE_REGULAR;
		else if (id && body_holds(&level->body, positions, id))
			roles[summary] = ROLE_IN_BODY;
		if (id == level->anchor)
			roles[summary] |= ROLE_ANCHOR;
		if (id && id == level->separator)
			roles[summary] |= ROLE_SEPARATOR;
	}
	mark_shared_streams(search->request, roles);
	return add_loop(search, roles, level->separator, &place, loops, err);
}

/* The position with the most events that no loop explains yet; or 0. */
static uint32_t next_seed(const struct search *search)
{
	uint32_t seed = 0;

	for (uint32_t id = 1; id < search->positions->all->len; id++) {
		const struct position *position = position_at(search->positions, id);

		if (position->count >= search->climb.min_steps && !search->is_explained[id] &&
		    may_anchor(&search->climb, id) &&
		    (!seed || position->events > position_at(search->positions, seed)->events))
			seed = id;
	}
	return seed;
}

/* Whether more than half of `position`'s time lies within that of `anchor`. */
static bool lies_within(const struct position *position, const struct position *anchor)
{
	int64_t shared_ns =
		MIN(position->last_ns, anchor->last_ns) - MAX(position->first_ns, anchor->first_ns);

	return shared_ns >= (position->last_ns - position->first_ns) / 2;
}

static void explain(struct search *search, const struct level *level)
{
	const struct position *anchor = position_at(search->positions, level->anchor);

	for (uint32_t id = 1; id < search->positions->all->len; id++)
		search->is_explained[id] |=
			level_has(level, id) ||
			(level->coverage >= CERTAIN_COVERAGE &&
			 lies_within(position_at(search->positions, id), anchor));
}

static bool find_levels(struct search *search, guint wanted, struct error *err)
{
	const struct loop_request *request = search->request;

	for (int tries = 0;
	     tries<MAX_SEEDS && * search->climb.effort> 0 && search->levels->len < wanted &&
	     search->sequence->reads < MAX_SEED_READS;
	     tries++) {
		uint32_t seed = next_seed(search);

		if (!seed)
			break;
		if (!sequence_load_around(search->sequence, search->positions, seed,
					  request->window, err))
			return false;

		struct level level = level_climb(&search->climb, seed);
		search->is_explained[seed] = true;
		if (level.regulars)
			explain(search, &level);
		if (level.regulars && (level.coverage >= MIN_COVERAGE || request->steps))
			g_array_append_val(search->levels, level);
		else
			level_clear(&level);
	}
	return true;
}

static int compare_sizes(const void *a, const void *b)
{
	int64_t left = ((const struct level *)a)->events, right = ((const struct level *)b)->events;

	return FALLING(left, right);
}

static bool overlaps_any(const struct position *anchor, const GPtrArray *loops)
{
	for (guint i = 0; i < loops->len; i++) {
		const struct loop *loop = loops->pdata[i];

		if (anchor->last_ns > loop_step(loop, 0)->first_call_ns &&
		    anchor->first_ns < loop->steady.to_ns)
			return true;
	}
	return false;
}

static bool add_levels(struct search *search, guint wanted, GPtrArray *loops, struct error *err)
{
	if (!find_levels(search, wanted, err))
		return false;
	g_array_sort(search->levels, compare_sizes);
	for (guint i = 0; i < search->levels->len; i++) {
		const struct level *level = &g_array_index(search->levels, struct level, i);

		if (!overlaps_any(position_at(search->positions, level->anchor), loops) &&
		    !add_level(search, level, loops, err))
			return false;
	}
	return true;
}

/* SITE may be a line with calls, any caller of one, or a loop statement around one of those. */
static bool passes_through(const struct search *search, const struct site_chain *chain)
{
	for (size_t i = 0; i < chain->length; i++) {
		struct site site = *chain->sites[i];
		struct loops_around around =
			source_loops_around(search->climb.blocks, site.file, site.line);

		if (filter_site_matches(search->request->steps, &site))
			return true;
		for (size_t k = 0; k < around.count; k++) {
			site.line = around.lines[k];
			if (filter_site_matches(search->request->steps, &site))
				return true;
		}
	}
	return false;
}

static bool add_site_loop(struct search *search, GPtrArray *loops, struct error *err)
{
	g_autofree bool *anchors = g_new0(bool, search->positions->all->len);

	for (uint32_t id = 1; id < search->positions->all->len; id++)
		anchors[id] = passes_through(search, position_at(search->positions, id)->chain);
	search->climb.anchors = anchors;

	bool is_read = add_levels(search, 1, loops, err);
	search->climb.anchors = NULL;
	return is_read;
}

static bool add_range_loop(const struct search *search, GPtrArray *loops, struct error *err)
{
	const struct loop_request *request = search->request;
	g_autofree uint8_t *roles = roles_create(search);
	g_autofree char *numbered = g_strconcat(request->steps, "[ _#][0-9]*", NULL);
	bool has_any = false;

	for (guint i = 0; i < request->entries->len; i++) {
		const struct entry *entry = entry_at(request, i);
		const struct profile_key *key = &entry->summary->key;

		if (!entry_is_range(entry))
			roles[entry->summary_id] = ROLE_ANY_WORK;
		else if (filter_range_names(request->steps, request->profile, key->range) ||
			 filter_range_names(numbered, request->profile, key->range))
			roles[entry->summary_id] = ROLE_RANGE;
		has_any |= roles[entry->summary_id] == ROLE_RANGE;
	}
	return !has_any ||
	       add_loop(search, roles, false, &(struct site){.label = request->steps}, loops, err);
}

static bool add_named_loop(struct search *search, GPtrArray *loops, struct error *err)
{
	search->climb.min_steps = MIN_NAMED_STEPS;
	if (!add_range_loop(search, loops, err) ||
	    (!loops->len && !add_site_loop(search, loops, err)))
		return false;
	return loops->len ||
	       error_set(err,
			 "--steps %s names no NVTX range, line or function that makes CUDA calls "
			 "again and again; `attrib report --tree` and `--by range` show those that "
			 "there are",
			 search->request->steps);
}

bool loop_search(const struct loop_request *request, GPtrArray *loops, struct error *err)
{
	AUTO(positions) *positions =
		positions_create(request->profile, request->entries, request->process);
	AUTO(sequence) *sequence = sequence_create();
	AUTO(source_blocks) *blocks = source_blocks_create(request->profile);
	g_autoptr(GArray) levels = g_array_new(false, false, sizeof(struct level));
	g_autofree bool *is_explained = g_new0(bool, positions->all->len);
	int64_t effort = MAX_EFFORT;
	struct search search = {
		.request = request,
		.positions = positions,
		.sequence = sequence,
		.climb = {positions, sequence, blocks, NULL, MIN_STEPS, &effort},
		.levels = levels,
		.is_explained = is_explained,
	};

	g_array_set_clear_func(levels, (GDestroyNotify)level_clear);
	return request->steps ? add_named_loop(&search, loops, err)
			      : add_levels(&search, MAX_LOOPS, loops, err);
}
