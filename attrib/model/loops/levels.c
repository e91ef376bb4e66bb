#include "attrib/model/loops/levels.h"

#include <stdlib.h>

#include "attrib/util/order.h"

#define MIN_INNER_PER_ROUND 1.5
#define MAX_DEPTH 12
#define MAX_TRIES 200
#define POOR_COVERAGE 0.5
#define FULL_COVERAGE 0.85
#define BARE_LOOP_POSITIONS 3
#define CLOSING_KERNELS 3 /* a log's reduction has fewer */

bool level_has(const struct level *level, uint32_t position)
{
	return level->regulars && level->regulars->len &&
	       bsearch(&position, level->regulars->data, level->regulars->len, sizeof(uint32_t),
		       compare_uint32);
}

void level_clear(struct level *level)
{
	g_clear_pointer(&level->regulars, g_array_unref);
}

/* A position that outlasts the loop counts for its part of that time. */
static void find_coverage(struct level *level, const struct positions *positions)
{
	const struct position *anchor = position_at(positions, level->anchor);
	double others = 0;

	for (uint32_t id = 1; id < positions->all->len; id++) {
		const struct position *position = position_at(positions, id);
		int64_t shared_ns = MIN(position->last_ns, anchor->last_ns) -
				    MAX(position->first_ns, anchor->first_ns);

		if (level_has(level, id))
			level->events += position->events;
		else if (shared_ns >= 0)
			others += (double)position->events * (double)(shared_ns + 1) /
				  (double)(position->last_ns - position->first_ns + 1);
	}
	level->coverage = (double)level->events / ((double)level->events + others);
}

/* A position may come once in each of the rounds that were seen, and more often or not at all in
 * others. The count that most such positions share is that of the steps. */
static uint32_t choose_anchor(const struct level_search *search, const GArray *singles,
			      uint32_t anchor)
{
	g_autoptr(GHashTable) votes = g_hash_table_new(NULL, NULL);
	const struct position *best = position_at(search->positions, anchor);

	for (guint i = 0; i < singles->len; i++) {
		void *count = GSIZE_TO_POINTER(
			position_at(search->positions, g_array_index(singles, uint32_t, i))->count);

		g_hash_table_insert(
			votes, count,
			GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(votes, count)) + 1));
	}
	for (guint i = 0; i < singles->len; i++) {
		uint32_t id = g_array_index(singles, uint32_t, i);
		const struct position *position = position_at(search->positions, id);

		if (may_anchor(search, id) &&
		    GPOINTER_TO_SIZE(
			    g_hash_table_lookup(votes, GSIZE_TO_POINTER(position->count))) >
			    GPOINTER_TO_SIZE(
				    g_hash_table_lookup(votes, GSIZE_TO_POINTER(best->count)))) {
			best = position;
			anchor = id;
		}
	}
	return anchor;
}

/* `regulars` stays NULL unless `inner` repeats within each round, or is the anchor. */
static struct level level_at(const struct level_search *search, uint32_t anchor, uint32_t separator,
			     uint32_t inner, GArray **seen)
{
	struct rounds rounds =
		sequence_rounds(search->sequence, search->positions, anchor, separator, inner);
	struct level level = {anchor, separator, .regulars = rounds.regulars};
	g_autoptr(GArray) singles = rounds.singles;
	bool is_seed = inner == anchor && !separator;

	*search->effort -= (int64_t)(rounds.events + search->positions->all->len);
	if (seen)
		*seen = g_array_ref(rounds.regulars);
	if (!level_has(&level, inner) ||
	    (!is_seed && rounds.inner_per_round < MIN_INNER_PER_ROUND) ||
	    (!is_seed && !rounds.is_cut_short && (int64_t)rounds.count < search->min_steps - 2)) {
		level_clear(&level);
		return level;
	}
	if (!separator)
		level.anchor = choose_anchor(search, singles, anchor);
	level.body = body_of(search->positions, level.regulars);
	find_coverage(&level, search->positions);
	return level;
}

/* What a set of positions does. */
struct traits {
	size_t kernels;
	size_t outside;   /* of the inner loop's body */
	int64_t first_ns; /* of the operations among those; or INT64_MAX */
	bool waits;
	bool optimizes;
};

/* Of the regulars of `level` that `inner`, if any, lacks. */
static struct traits traits_of(const struct positions *positions, const struct level *level,
			       const struct level *inner)
{
	struct traits traits = {.first_ns = INT64_MAX};

	for (guint i = 0; i < level->regulars->len; i++) {
		uint32_t id = g_array_index(level->regulars, uint32_t, i);
		const struct position *position = position_at(positions, id);

		if (inner && level_has(inner, id))
			continue;
		traits.waits |= key_is_wait(position->key);
		traits.optimizes |= position->chain->place.pass == PASS_OPTIMIZER;
		if (inner && body_holds(&inner->body, positions, id))
			continue;
		traits.outside++;
		traits.kernels += position->key->kind == EVENT_KERNEL;
		if (key_is_operation(position->key))
			traits.first_ns = MIN(traits.first_ns, position->first_ns);
	}
	return traits;
}

static bool only_optimizes(const struct positions *positions, const struct level *level)
{
	for (guint i = 0; i < level->regulars->len; i++) {
		uint32_t id = g_array_index(level->regulars, uint32_t, i);

		if (position_at(positions, id)->chain->place.pass != PASS_OPTIMIZER)
			return false;
	}
	return true;
}

static bool has_backward_pass(const struct positions *positions)
{
	for (uint32_t id = 1; id < positions->all->len; id++) {
		if (position_at(positions, id)->chain->place.pass == PASS_BACKWARD)
			return true;
	}
	return false;
}

/* In training, a loop within the optimizer is a part of a step, unless --steps names it. */
static bool is_parameter_loop(const struct level_search *search, const struct level *level)
{
	return !search->anchors && only_optimizes(search->positions, level) &&
	       has_backward_pass(search->positions);
}

struct nesting {
	size_t loops;
	bool is_periodic;
};

static struct nesting nesting_of(const struct level_search *search, uint32_t position)
{
	const struct site_chain *chain = position_at(search->positions, position)->chain;
	struct nesting nesting = {0};

	for (size_t i = 0; i < chain->length; i++) {
		struct loops_around around = source_loops_around(
			search->blocks, chain->sites[i]->file, chain->sites[i]->line);

		nesting.loops += around.count;
		nesting.is_periodic |= around.is_periodic;
	}
	return nesting;
}

/* Whether `outer` is a loop around `inner`, and not just something that every tenth step does. */
static bool is_better_step(const struct level_search *search, const struct level *inner,
			   const struct level *outer)
{
	struct traits own = traits_of(search->positions, inner, NULL);
	struct traits added = traits_of(search->positions, outer, inner);

	if (own.optimizes || added.optimizes)
		return !own.optimizes || is_parameter_loop(search, inner);
	if (inner->coverage < POOR_COVERAGE && outer->coverage > 1.5 * inner->coverage)
		return true;
	/* Layers do not wait for the GPU, so what waits and is nearly all the work is a step. */
	if (added.outside == 0 || (own.waits && inner->coverage >= FULL_COVERAGE))
		return false;

	struct nesting within = nesting_of(search, inner->anchor),
		       around = nesting_of(search, outer->anchor);
	if (around.is_periodic && !within.is_periodic)
		return false;
	/* Work that is dealt out to streams, and then waited for, runs side by side in one step. */
	if (position_at(search->positions, inner->anchor)->has_several_streams && !own.waits &&
	    added.waits)
		return true;
	return added.first_ns < own.first_ns || added.kernels >= CLOSING_KERNELS ||
	       (within.loops > around.loops && inner->regulars->len <= BARE_LOOP_POSITIONS);
}

/* The more frequent first; then operations, whose times compare with each other's. */
static int compare_candidates(const void *a, const void *b, void *positions)
{
	const struct position *left = position_at(positions, *(const uint32_t *)a);
	const struct position *right = position_at(positions, *(const uint32_t *)b);

	if (left->count != right->count)
		return left->count < right->count ? 1 : -1;
	if (key_is_operation(left->key) != key_is_operation(right->key))
		return key_is_operation(left->key) ? -1 : 1;
	return RISING(left->first_ns, right->first_ns);
}

/* The positions that come and go during the loop without being in each of its rounds. */
static GArray *find_candidates(const struct level_search *search, const struct level *level)
{
	const struct position *anchor = position_at(search->positions, level->anchor);
	GArray *candidates = g_array_new(false, false, sizeof(uint32_t));

	for (uint32_t id = 1; id < search->positions->all->len; id++) {
		const struct position *position = position_at(search->positions, id);

		if (position->count >= search->min_steps && position->first_ns < anchor->last_ns &&
		    position->last_ns > anchor->first_ns && !level_has(level, id) &&
		    may_anchor(search, id))
			g_array_append_val(candidates, id);
	}
	g_array_sort_with_data(candidates, compare_candidates, (void *)search->positions);
	return candidates;
}

/* Positions that come as often as a failed candidate, and with it, would fail too. */
static void rule_out(const struct positions *positions, bool *is_tried, uint32_t candidate,
		     const GArray *companions)
{
	for (guint i = 0; i < companions->len; i++) {
		uint32_t id = g_array_index(companions, uint32_t, i);

		is_tried[id] |= position_at(positions, id)->count ==
				position_at(positions, candidate)->count;
	}
}

static struct level find_outer(const struct level_search *search, const struct level *level,
			       const GArray *candidates)
{
	const struct positions *positions = search->positions;
	g_autofree bool *is_tried = g_new0(bool, positions->all->len);

	for (guint i = 0, tries = 0; i < candidates->len && tries<MAX_TRIES && * search->effort> 0;
	     i++) {
		uint32_t id = g_array_index(candidates, uint32_t, i);
		g_autoptr(GArray) companions = NULL;

		if (is_tried[id] || position_at(positions, id)->count >=
					    position_at(positions, level->anchor)->count)
			continue;

		struct level outer = level_at(search, id, 0, level->anchor, &companions);
		if (outer.regulars && is_better_step(search, level, &outer))
			return outer;
		level_clear(&outer);
		rule_out(positions, is_tried, id, companions);
		tries++;
	}
	return (struct level){0};
}

/* A step that consists of inner loops alone has nothing that comes once. Its loops take turns. */
static struct level find_turns(const struct level_search *search, const struct level *level,
			       const GArray *candidates)
{
	struct traits own = traits_of(search->positions, level, NULL);

	if (level->coverage >= FULL_COVERAGE || own.waits || own.optimizes || candidates->len == 0)
		return (struct level){0};

	uint32_t other = g_array_index(candidates, uint32_t, 0);
	struct level outer = level_at(search, level->anchor, other, level->anchor, NULL);
	if (outer.coverage < FULL_COVERAGE || nesting_of(search, other).is_periodic)
		level_clear(&outer);
	return outer;
}

struct level level_climb(const struct level_search *search, uint32_t seed)
{
	struct level level = level_at(search, seed, 0, seed, NULL);

	for (int depth = 0; depth < MAX_DEPTH && level.regulars && !level.separator; depth++) {
		g_autoptr(GArray) candidates = find_candidates(search, &level);
		struct level outer = find_outer(search, &level, candidates);

		if (!outer.regulars)
			outer = find_turns(search, &level, candidates);
		if (!outer.regulars)
			break;
		level_clear(&level);
		level = outer;
	}
	if (level.regulars && is_parameter_loop(search, &level))
		level_clear(&level);
	return level;
}
