#include "attrib/model/loops/positions.h"

#include <string.h>
#include <xxhash.h>

#include "attrib/util/order.h"

#define MAX_RELAYS 16 /* of short-lived threads that run side by side */

/* Of a node or of a position. */
struct identity {
	uint64_t parts[5];
};

static guint identity_hash(const void *identity)
{
	return (guint)XXH3_64bits(identity, sizeof(struct identity));
}

static gboolean identity_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct identity)) == 0;
}

static GHashTable *identities_create(void)
{
	return g_hash_table_new_full(identity_hash, identity_equal, g_free, NULL);
}

/* The id that `identity` has, or else gets now. */
static uint32_t identify(GHashTable *ids, const struct identity *identity, uint32_t new_id)
{
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, identity));

	if (!id)
		g_hash_table_insert(ids, g_memdup2(identity, sizeof(*identity)),
				    GUINT_TO_POINTER(new_id));
	return id ?: new_id;
}

static uint32_t *find_first_alike(const struct profile *profile)
{
	g_autoptr(GHashTable) ids = identities_create();
	uint32_t *first = g_new0(uint32_t, profile_count(profile, TABLE_NODES) + 1);

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_NODES); id++) {
		const struct profile_node *node = profile_node(profile, id);
		const struct profile_frame *frame = profile_frame(profile, node->frame);
		struct identity identity = {{first[node->caller], frame->function, frame->line,
					     frame->line ? frame->column : (uint64_t)frame->address,
					     frame->module}};

		first[id] = identify(ids, &identity, id);
	}
	return first;
}

static uint32_t node_of(const struct positions *positions, uint32_t stack)
{
	return positions->first_alike[profile_stack(positions->profile, stack)->node];
}

static bool marks_steps(const struct entry *entry, uint32_t process)
{
	const struct profile_key *key = &entry->summary->key;

	return key->process == process && key->kind != EVENT_RANGE &&
	       !(key->flags & KEY_IN_GRAPH) && key->stack && entry->chain->work == WORK_PROGRAM;
}

struct collecting {
	struct positions *positions;
	GHashTable *ids;
	GHashTable *relays;        /* the same, with a number in place of the thread */
	struct time_window *lives; /* by thread: the times of its first and last event */
};

static struct time_window *find_lives(const struct profile *profile, const GPtrArray *entries)
{
	struct time_window *lives =
		g_new0(struct time_window, profile_count(profile, TABLE_THREADS) + 1);

	for (guint i = 0; i < entries->len; i++) {
		const struct profile_summary *summary =
			((const struct entry *)entries->pdata[i])->summary;
		struct time_window *life = &lives[summary->key.thread];

		life->from_ns = MIN(life->from_ns ?: INT64_MAX, summary->first_ns);
		life->to_ns = MAX(life->to_ns, summary->last_ns);
	}
	return lives;
}

static int compare_births(const void *a, const void *b, void *pointer)
{
	const struct time_window *lives = pointer;
	int64_t left = lives[(*(const struct entry *const *)a)->summary->key.thread].from_ns;
	int64_t right = lives[(*(const struct entry *const *)b)->summary->key.thread].from_ns;

	return RISING(left, right);
}

/* A loop may start a thread for each step, so a thread takes over from one that has ended. */
static uint32_t find_position(struct collecting *collecting, const struct profile_key *key,
			      uint32_t node)
{
	struct identity own = {{key->process, key->thread, node, key->kind, key->kernel}};
	struct identity relay = own;
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(collecting->ids, &own));
	uint32_t new_id = collecting->positions->all->len;

	for (relay.parts[1] = 0; !id && relay.parts[1] < MAX_RELAYS; relay.parts[1]++) {
		uint32_t other = identify(collecting->relays, &relay, new_id);

		if (other == new_id ||
		    collecting->lives[position_at(collecting->positions, other)->latest_thread]
				    .to_ns < collecting->lives[key->thread].from_ns)
			id = other;
	}
	return identify(collecting->ids, &own, id ?: new_id);
}

static void add_entry(struct collecting *collecting, const struct entry *entry)
{
	struct positions *positions = collecting->positions;
	const struct profile_summary *summary = entry->summary;
	const struct profile_key *key = &summary->key;
	uint32_t node = node_of(positions, key->stack);
	uint32_t id = find_position(collecting, key, node);

	if (id == positions->all->len) {
		struct position first = {key, entry->chain, node, .first_ns = summary->first_ns};

		g_array_append_val(positions->all, first);
	}

	struct position *position = position_at(positions, id);
	position->has_several_streams |= key->stream != position->key->stream;
	position->latest_thread = key->thread;
	position->count += summary->count;
	position->events += summary->count;
	position->first_ns = MIN(position->first_ns, summary->first_ns);
	position->last_ns = MAX(position->last_ns, summary->last_ns);
	positions->of_summary[entry->summary_id] = id;
	positions->owner_of_summary[entry->summary_id] = id;
}

static void add_replayed(struct positions *positions, GHashTable *ids, const struct entry *entry)
{
	const struct profile_key *key = &entry->summary->key;
	struct identity launch = {
		{key->process, key->thread, node_of(positions, key->launch_stack), EVENT_CALL}};
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, &launch));

	position_at(positions, id)->events += entry->summary->count;
	positions->owner_of_summary[entry->summary_id] = id;
}

struct positions *positions_create(const struct profile *profile, const GPtrArray *entries,
				   uint32_t process)
{
	g_autoptr(GHashTable) ids = identities_create();
	g_autoptr(GHashTable) relays = identities_create();
	g_autofree struct time_window *lives = find_lives(profile, entries);
	g_autoptr(GPtrArray) marking = g_ptr_array_new();
	struct positions *positions = g_new(struct positions, 1);
	size_t limit = (size_t)profile_count(profile, TABLE_SUMMARIES) + 1;

	*positions = (struct positions){
		.profile = profile,
		.all = g_array_set_size(g_array_new(false, true, sizeof(struct position)), 1),
		.first_alike = find_first_alike(profile),
		.of_summary = g_new0(uint32_t, limit),
		.owner_of_summary = g_new0(uint32_t, limit),
	};
	for (guint i = 0; i < entries->len; i++) {
		if (marks_steps(entries->pdata[i], process))
			g_ptr_array_add(marking, entries->pdata[i]);
	}
	g_ptr_array_sort_with_data(marking, compare_births, lives);
	for (guint i = 0; i < marking->len; i++)
		add_entry(&(struct collecting){positions, ids, relays, lives}, marking->pdata[i]);
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		if (entry->summary->key.process == process &&
		    entry->summary->key.flags & KEY_IN_GRAPH)
			add_replayed(positions, ids, entry);
	}
	return positions;
}

void positions_destroy(struct positions *positions)
{
	if (!positions)
		return;
	g_array_unref(positions->all);
	g_free(positions->first_alike);
	g_free(positions->of_summary);
	g_free(positions->owner_of_summary);
	g_free(positions);
}
