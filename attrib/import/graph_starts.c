#include "attrib/import/graph_starts.h"

#include "attrib/profile/early_starts.h"
#include "attrib/util/order.h"

/* Half of these stay behind at each release, which is several of CUPTI's largest buffers. */
#define MAX_HELD_EVENTS (1 << 16)

struct held_event {
	struct profile_event event;
	struct spool_graph_place place;
};

struct graph_starts {
	struct graphs *graphs;
	struct profile_writer *writer;
	GArray *held;
};

struct graph_starts *graph_starts_create(struct graphs *graphs, struct profile_writer *writer)
{
	struct graph_starts starts = {graphs, writer,
				      g_array_new(false, false, sizeof(struct held_event))};

	return g_memdup2(&starts, sizeof starts);
}

void graph_starts_destroy(struct graph_starts *starts)
{
	if (!starts)
		return;
	g_array_unref(starts->held);
	g_free(starts);
}

/* A node starts after those that it depends on have started, and the launches of one executable
 * run one after another. So their latest runs are the ones that it waited for. */
static int64_t ready_ns(const struct graphs *graphs, const struct node *node, int64_t start_ns)
{
	int64_t latest_ns = 0;

	for (unsigned i = 0; node->dependencies && i < node->dependencies->len; i++) {
		const struct node *before =
			graphs_node(graphs, g_array_index(node->dependencies, uint64_t, i));

		if (before && before->last_start_ns <= start_ns)
			latest_ns = MAX(latest_ns, before->last_end_ns);
	}
	return latest_ns;
}

static void charge(const struct graph_starts *starts, struct held_event *held)
{
	struct profile_event *event = &held->event;
	struct node *node = graphs_node_at(starts->graphs, &held->place);
	if (!node)
		return;

	const struct profile *rows = profile_writer_rows(starts->writer);
	int64_t from_ns = ready_ns(starts->graphs, node, event->start_ns);

	node->last_start_ns = event->start_ns;
	node->last_end_ns = MAX(event->start_ns + event->gpu_ns, from_ns);
	if (from_ns > event->start_ns &&
	    profile_summary(rows, event->summary)->key.kind == EVENT_KERNEL)
		event_charge_from(event, from_ns);
}

static int by_start(const void *a, const void *b)
{
	const struct profile_event *one = a, *other = b;

	return RISING(one->start_ns, other->start_ns);
}

static bool release_first(struct graph_starts *starts, unsigned count, int64_t until_ns,
			  struct error *err)
{
	g_array_sort(starts->held, by_start);
	while (count &&
	       g_array_index(starts->held, struct held_event, count - 1).event.start_ns >= until_ns)
		count--;
	for (unsigned i = 0; i < count; i++) {
		struct held_event *held = &g_array_index(starts->held, struct held_event, i);

		charge(starts, held);
		if (!profile_add_event(starts->writer, &held->event, err))
			return false;
	}
	g_array_remove_range(starts->held, 0, count);
	return true;
}

bool graph_starts_add(struct graph_starts *starts, const struct profile_event *event,
		      const struct spool_graph_place *place, struct error *err)
{
	g_array_append_vals(starts->held, &(struct held_event){*event, *place}, 1);
	return starts->held->len < MAX_HELD_EVENTS ||
	       release_first(starts, MAX_HELD_EVENTS / 2, INT64_MAX, err);
}

bool graph_starts_release(struct graph_starts *starts, int64_t until_ns, struct error *err)
{
	return release_first(starts, starts->held->len, until_ns, err);
}

void graph_starts_carry(struct graph_starts *starts, struct carry *carry)
{
	carry_array(carry, starts->held);
	for (guint i = 0; i < starts->held->len; i++)
		carry_require_row(carry, TABLE_SUMMARIES,
				  g_array_index(starts->held, struct held_event, i).event.summary);
}
