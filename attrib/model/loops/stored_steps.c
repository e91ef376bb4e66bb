#include "attrib/model/loops/stored_steps.h"

#include "attrib/profile/memo.h"

/* The memo is a series of these, each followed by its steps. All is in little-endian words. */
enum {
	HEAD_DIGEST,
	HEAD_LEAD_IN_NS,
	HEAD_LAST_CALL_NS,
	HEAD_STEPS,
	HEAD_WORDS
};

/* Instants count from the same one of the step before, which packs better. */
enum {
	STEP_FIRST_CALL_NS,
	STEP_END_NS,
	STEP_DURATION_NS,
	STEP_LONGEST_NS,
	STEP_EVENTS,
	STEP_COUNT,
	STEP_HAS_NEW_WORK,
	STEP_WORDS
};

static void put_words(GArray *memo, const int64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		g_array_append_vals(memo, &(int64_t){GINT64_TO_LE(words[i])}, 1);
}

static void put_loop(GArray *memo, const struct loop *loop)
{
	int64_t head[HEAD_WORDS] = {(int64_t)loop->digest, loop->lead_in_ns, loop->steady.to_ns - 1,
				    loop->steps->len};
	struct step before = {0};

	put_words(memo, head, HEAD_WORDS);
	for (guint i = 0; i < loop->steps->len; i++) {
		const struct step *step = loop_step(loop, i);
		int64_t words[STEP_WORDS] = {step->first_call_ns - before.first_call_ns,
					     step->end_ns - before.end_ns,
					     step->duration_ns,
					     step->longest_ns,
					     step->events,
					     step->count,
					     step->has_new_work};

		put_words(memo, words, STEP_WORDS);
		before = *step;
	}
}

void stored_steps_write(const struct profile *profile, const GPtrArray *loops)
{
	g_autoptr(GArray) memo = g_array_new(false, false, sizeof(int64_t));

	for (guint i = 0; i < loops->len; i++)
		put_loop(memo, loops->pdata[i]);
	memo_write(profile, memo->data, memo->len * sizeof(int64_t));
}

struct cursor {
	const int64_t *at;
	size_t left;
};

static bool take_words(struct cursor *cursor, int64_t *words, size_t count)
{
	if (cursor->left < count)
		return false;
	for (size_t i = 0; i < count; i++)
		words[i] = GINT64_FROM_LE(*cursor->at++);
	cursor->left -= count;
	return true;
}

static bool is_within(int64_t value, int64_t least, int64_t most)
{
	return value >= least && value <= most;
}

/* Moves `step` on to the next. The bounds are those that measured steps keep to. */
static bool take_step(struct cursor *cursor, struct step *step, int64_t *events_left)
{
	int64_t words[STEP_WORDS];

	if (!take_words(cursor, words, STEP_WORDS) ||
	    !is_within(words[STEP_FIRST_CALL_NS], 0, PROFILE_MAX_INSTANT - step->first_call_ns) ||
	    !is_within(words[STEP_END_NS], 0, PROFILE_MAX_INSTANT - step->end_ns) ||
	    !is_within(words[STEP_DURATION_NS], 0, words[STEP_END_NS]) ||
	    !is_within(words[STEP_LONGEST_NS], 0, words[STEP_DURATION_NS]) ||
	    !is_within(words[STEP_EVENTS], 1, *events_left) ||
	    !is_within(words[STEP_COUNT], 1, MIN(words[STEP_EVENTS], UINT32_MAX)))
		return false;
	*events_left -= words[STEP_EVENTS];
	*step = (struct step){
		.first_call_ns = step->first_call_ns + words[STEP_FIRST_CALL_NS],
		.end_ns = step->end_ns + words[STEP_END_NS],
		.duration_ns = words[STEP_DURATION_NS],
		.longest_ns = words[STEP_LONGEST_NS],
		.events = words[STEP_EVENTS],
		.count = (uint32_t)words[STEP_COUNT],
		.has_new_work = words[STEP_HAS_NEW_WORK],
	};
	return step->end_ns - step->duration_ns > 0;
}

static bool take_list(struct cursor *cursor, int64_t events, struct step_list *list)
{
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
	int64_t head[HEAD_WORDS];
	struct step step = {0};

	if (!take_words(cursor, head, HEAD_WORDS))
		return false;
	while (steps->len < head[HEAD_STEPS]) {
		if (!take_step(cursor, &step, &events))
			return false;
		g_array_append_val(steps, step);
	}
	if (!is_within(head[HEAD_LEAD_IN_NS], 0, step.first_call_ns) ||
	    !is_within(head[HEAD_LAST_CALL_NS], step.first_call_ns, PROFILE_MAX_INSTANT))
		return false;
	*list = (struct step_list){g_steal_pointer(&steps), head[HEAD_LEAD_IN_NS],
				   head[HEAD_LAST_CALL_NS], (uint64_t)head[HEAD_DIGEST]};
	return true;
}

bool stored_steps_read(const struct profile *profile, uint64_t digest, struct step_list *list)
{
	g_autoptr(GBytes) memo = memo_read(profile);

	if (!memo)
		return false;

	struct cursor cursor = {g_bytes_get_data(memo, NULL),
				g_bytes_get_size(memo) / sizeof(int64_t)};
	int64_t events = profile_event_count(profile);
	for (struct step_list stored; take_list(&cursor, events, &stored);) {
		if (stored.digest == digest) {
			*list = stored;
			return true;
		}
		g_array_unref(stored.steps);
	}
	return false;
}
