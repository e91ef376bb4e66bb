#include "attrib/model/loops/sequence.h"

#include "attrib/profile/call_order.h"

#define MAX_LENGTH 600000
#define MAX_ROUNDS 40
#define ENOUGH_EVENTS 50000
#define ENOUGH_ROUNDS 4
#define REGULAR_PERCENT 75

struct sequence *sequence_create(void)
{
	struct sequence *sequence = g_new0(struct sequence, 1);

	sequence->ids = g_array_new(false, false, sizeof(uint32_t));
	return sequence;
}

void sequence_destroy(struct sequence *sequence)
{
	if (!sequence)
		return;
	g_array_unref(sequence->ids);
	g_free(sequence->places);
	g_free(sequence->first_place);
	g_free(sequence);
}

struct loading {
	struct sequence *sequence;
	const uint32_t *position_of;
};

static bool append_position(void *context, const struct ordered_event *event)
{
	struct loading *loading = context;
	struct sequence *sequence = loading->sequence;
	uint32_t id = loading->position_of[event->summary];

	if (id)
		g_array_append_val(sequence->ids, id);
	if (sequence->ids->len < MAX_LENGTH)
		return true;
	sequence->covered.to_ns = event->call_ns;
	return false;
}

static int64_t count_during(const struct positions *positions, const struct position *wanted)
{
	int64_t count = 0;

	for (uint32_t id = 1; id < positions->all->len; id++) {
		const struct position *position = position_at(positions, id);

		if (position->first_ns <= wanted->last_ns && position->last_ns >= wanted->first_ns)
			count += position->count;
	}
	return count;
}

/* A long loop is read from well inside, where it has settled. */
static int64_t choose_start(const struct positions *positions, const struct position *position)
{
	if (count_during(positions, position) < MAX_LENGTH * 2)
		return position->first_ns;
	return position->first_ns + (position->last_ns - position->first_ns) / 2;
}

static bool has_enough_of(const struct sequence *sequence, const struct position *position)
{
	bool is_full = sequence->ids->len == MAX_LENGTH;

	return sequence->process == position->key->process &&
	       ((sequence->covered.from_ns <= position->first_ns &&
		 sequence->covered.to_ns > position->last_ns) ||
		(is_full && sequence->covered.from_ns >= position->first_ns &&
		 sequence->covered.to_ns <= position->last_ns));
}

/* A counting sort. */
static void index_places(struct sequence *sequence, guint position_limit)
{
	const uint32_t *ids = (const void *)sequence->ids->data;
	guint *first = g_new0(guint, position_limit + 1);

	g_free(sequence->first_place);
	sequence->first_place = first;
	sequence->places = g_renew(guint, sequence->places, sequence->ids->len + 1);
	for (guint i = 0; i < sequence->ids->len; i++)
		first[ids[i]]++;
	for (guint id = 1; id <= position_limit; id++)
		first[id] += first[id - 1];
	for (guint i = sequence->ids->len; i-- > 0;)
		sequence->places[--first[ids[i]]] = i;
}

bool sequence_load_around(struct sequence *sequence, const struct positions *positions,
			  uint32_t position, struct time_window window, struct error *err)
{
	const struct position *wanted = position_at(positions, position);
	struct position whole = {.last_ns = INT64_MAX};

	if (has_enough_of(sequence, wanted))
		return true;
	if (count_during(positions, &whole) >= MAX_LENGTH)
		window.from_ns = choose_start(positions, wanted);
	g_array_set_size(sequence->ids, 0);
	sequence->process = wanted->key->process;
	sequence->covered = window;
	sequence->reads++;

	struct loading loading = {sequence, positions->of_summary};
	struct call_order_scan scan = {window, sequence->process, .visit = append_position,
				       .context = &loading};
	if (!profile_scan_by_call(positions->profile, &scan, err))
		return false;
	index_places(sequence, positions->all->len);
	return true;
}

struct places {
	const guint *at;
	guint count;
};

static struct places places_of(const struct sequence *sequence, uint32_t position)
{
	guint first = sequence->first_place[position];

	return (struct places){sequence->places + first,
			       sequence->first_place[position + 1] - first};
}

/* Where the rounds start, of those that overlap the occurrences of `inner`. */
static GArray *find_starts(struct places anchors, const struct places *separators,
			   struct places inner)
{
	GArray *starts = g_array_new(false, false, sizeof(guint));

	for (guint i = 0, separator = 0; i < anchors.count && inner.count; i++) {
		guint passed = separator;

		while (separators && separator < separators->count &&
		       separators->at[separator] < anchors.at[i])
			separator++;
		if (separators && i > 0 && separator == passed)
			continue;
		if (anchors.at[i] <= inner.at[0])
			g_array_set_size(starts, 0);
		g_array_append_val(starts, anchors.at[i]);
		if (anchors.at[i] > inner.at[inner.count - 1])
			break;
	}
	return starts;
}

struct tally {
	uint32_t rounds;
	uint32_t occurrences;
	uint32_t latest_round;
};

struct rounds sequence_rounds(const struct sequence *sequence, const struct positions *positions,
			      uint32_t anchor, uint32_t separator, uint32_t inner)
{
	const uint32_t *ids = (const void *)sequence->ids->data;
	struct places separators = places_of(sequence, separator);
	g_autoptr(GArray) found =
		find_starts(places_of(sequence, anchor), separator ? &separators : NULL,
			    places_of(sequence, inner));
	g_autofree struct tally *tallies = g_new0(struct tally, positions->all->len);
	struct rounds rounds = {
		.regulars = g_array_new(false, false, sizeof(uint32_t)),
		.singles = g_array_new(false, false, sizeof(uint32_t)),
		.is_cut_short = sequence->ids->len == MAX_LENGTH,
	};
	const guint *starts = (const void *)found->data;
	guint first = found->len > MAX_ROUNDS ? (found->len - MAX_ROUNDS) / 2 : found->len / 4;

	for (guint round = first; round + 1 < found->len && rounds.count < MAX_ROUNDS; round++) {
		if (rounds.count >= ENOUGH_ROUNDS && starts[round] - starts[first] > ENOUGH_EVENTS)
			break;
		rounds.count++;
		rounds.events += starts[round + 1] - starts[round];
		for (guint i = starts[round]; i < starts[round + 1]; i++) {
			tallies[ids[i]].rounds += tallies[ids[i]].latest_round != rounds.count;
			tallies[ids[i]].latest_round = rounds.count;
			tallies[ids[i]].occurrences++;
		}
	}
	for (uint32_t id = 1; rounds.count && id < positions->all->len; id++) {
		if (tallies[id].rounds * (size_t)100 >= rounds.count * REGULAR_PERCENT)
			g_array_append_val(rounds.regulars, id);
		if (tallies[id].rounds == rounds.count && tallies[id].occurrences == rounds.count)
			g_array_append_val(rounds.singles, id);
	}
	rounds.inner_per_round = (double)tallies[inner].occurrences / (double)MAX(rounds.count, 1);
	return rounds;
}
