#include "attrib/analysis/replay/graph_delays.h"

#include <stdlib.h>

#include "attrib/profile/captures.h"
#include "attrib/profile/stream_holds.h"
#include "attrib/util/order.h"

#define SETTLED_NS 20000         /* after this long, the other condition no longer matters */
#define MAX_TURNAROUND_NS 200000 /* a queued operation that leaves the GPU idle for longer, */
#define MAX_WAKE_NS 2000000      /* or a wait that outlasts its work by more, is unexplained */
#define PROMPT_WAIT_NS 2000      /* a wait with nothing to wait for */

/* For a recording that has no case of one; as on an H100. */
static const struct typical_times usual = {
	.launch_ns = 5000, .latency_ns = 2000, .spacing_ns = 1500, .wake_ns = 4000};

/* Enough for a median, from all over the stretch. */
#define MAX_CASES 4096

struct cases {
	int64_t values[MAX_CASES];
	size_t seen;
};

static void note(struct cases *cases, int64_t value)
{
	size_t slot = cases->seen < MAX_CASES ? cases->seen : cases->seen * 2654435761U % MAX_CASES;

	cases->values[slot] = value;
	cases->seen++;
}

static int64_t median(struct cases *cases, int64_t otherwise)
{
	size_t count = MIN(cases->seen, MAX_CASES);

	qsort(cases->values, count, sizeof(*cases->values), compare_int64);
	return count ? CLAMP(cases->values[count / 2], -SETTLED_NS, SETTLED_NS) : otherwise;
}

static struct typical_times find_typical_times(const struct graph *graph)
{
	enum {
		LAUNCH,
		LATENCY,
		SPACING,
		WAKE,
		KINDS
	};
	g_autofree struct cases *cases = g_new0(struct cases, KINDS);

	for (guint i = 0; i < graph->count; i++) {
		const struct ordered_event *event = stretch_event(graph->stretch, i);
		const struct node *node = &graph->nodes[i];
		int64_t call_end_ns = event->call_ns + event->host_ns;
		int64_t ready_ns = graph_latest_end_ns(graph, node->follows);
		int64_t done_ns = graph_latest_end_ns(graph, node->awaits);

		if (node->key->kind == EVENT_SYNC && done_ns > event->call_ns)
			note(&cases[WAKE], call_end_ns - done_ns);
		if (!event->start_ns || node->wait != WAIT_FOR_QUEUE)
			continue;
		if (!node->is_queue_deep)
			note(&cases[LAUNCH], event->host_ns);
		if (ready_ns < event->call_ns)
			note(&cases[LATENCY], event->start_ns - call_end_ns);
		else if (ready_ns > call_end_ns + SETTLED_NS)
			note(&cases[SPACING], event->start_ns - ready_ns);
	}
	return (struct typical_times){
		median(&cases[LAUNCH], usual.launch_ns),
		median(&cases[LATENCY], usual.latency_ns),
		median(&cases[SPACING], usual.spacing_ns),
		median(&cases[WAKE], usual.wake_ns),
	};
}

struct timing {
	struct graph *graph;
	const struct captures *captures;
	int64_t *quickest_ns; /* by summary: the host time of a graph's launch */
	int64_t reached_ns;   /* the latest end of anything so far */
	int64_t longest_unexplained_ns;
};

static void leave_out(struct timing *timing, guint index, int64_t *delay_ns, int64_t part_ns)
{
	*delay_ns -= part_ns;
	if (index < timing->graph->stretch->first)
		return;
	timing->graph->unexplained_ns += part_ns;
	if (part_ns > timing->longest_unexplained_ns) {
		timing->longest_unexplained_ns = part_ns;
		timing->graph->most_delayed = stretch_event(timing->graph->stretch, index)->summary;
	}
}

static uint32_t holder_among(const struct graph *graph, struct edges edges)
{
	for (uint32_t i = 0; i < edges.count; i++) {
		uint32_t target = graph_target(graph, edges, i);

		if (key_holds_stream(graph->nodes[target].key))
			return stretch_event(graph->stretch, target)->summary;
	}
	return 0;
}

static void time_gap(struct timing *timing, guint index)
{
	struct node *node = &timing->graph->nodes[index];
	const struct stretch *stretch = timing->graph->stretch;
	int64_t call_ns = stretch_event(stretch, index)->call_ns;

	if (node->after == NO_NODE || node->shares_call)
		return;

	const struct ordered_event *before = stretch_event(stretch, node->after);
	node->gap_ns = call_ns - before->call_ns - before->host_ns;
	if (call_ns > timing->reached_ns + SETTLED_NS &&
	    captures_began(timing->captures, node->key->process, before->call_ns, call_ns)) {
		node->gap_ns -= call_ns - timing->reached_ns;
		if (index >= stretch->first)
			timing->graph->unrecorded_ns += call_ns - timing->reached_ns;
	}
}

/* The call that issues a node's operation. */
static const struct ordered_event *issuer_of(const struct graph *graph, guint index)
{
	const struct node *node = &graph->nodes[index];

	return stretch_event(graph->stretch, node->shares_call ? node->previous : index);
}

static void time_start(struct timing *timing, guint index)
{
	struct graph *graph = timing->graph;
	struct node *node = &graph->nodes[index];
	const struct ordered_event *event = stretch_event(graph->stretch, index);
	int64_t issued_ns =
		event->call_ns + (node_issues_at_once(node) ? 0 : issuer_of(graph, index)->host_ns);
	int64_t usual_latency_ns = graph->typical.latency_ns +
				   (node_issues_at_once(node) ? graph->typical.launch_ns : 0);
	int64_t after_issue_ns = event->start_ns - issued_ns;
	int64_t after_stream_ns = event->start_ns - graph_latest_end_ns(graph, node->follows);
	int64_t late_ns =
		MIN(after_issue_ns - usual_latency_ns, after_stream_ns - graph->typical.spacing_ns);
	bool is_host_last = after_issue_ns - usual_latency_ns == late_ns;

	node->holder =
		late_ns > SETTLED_NS ? holder_among(graph, node->follows) ?: node->holder : 0;
	is_host_last &= !node->holder || !node->follows.count;
	node->latency_ns = is_host_last ? after_issue_ns : MIN(after_issue_ns, usual_latency_ns);
	node->spacing_ns =
		is_host_last ? MIN(after_stream_ns, graph->typical.spacing_ns) : after_stream_ns;
	if (node->holder && !is_host_last) {
		node->held_ns = node->spacing_ns - graph->typical.spacing_ns;
		node->spacing_ns -= node->held_ns;
		return;
	}

	/* While its call or other work runs, a late start has a reason. */
	int64_t queued_ns = event->start_ns - event->call_ns - issuer_of(graph, index)->host_ns;
	int64_t idle_ns = MIN(MIN(late_ns, queued_ns), event->idle_ns);
	if (index < graph->stretch->first && !node->follows.count)
		idle_ns = late_ns; /* it followed work from before the stretch */
	if (idle_ns > MAX_TURNAROUND_NS)
		leave_out(timing, index, is_host_last ? &node->latency_ns : &node->spacing_ns,
			  idle_ns);
}

static void time_wait(struct timing *timing, guint index)
{
	struct graph *graph = timing->graph;
	struct node *node = &graph->nodes[index];
	const struct ordered_event *event = stretch_event(graph->stretch, index);
	int64_t done_ns = graph_latest_end_ns(graph, node->awaits);
	int64_t after_work_ns = event->call_ns + event->host_ns - done_ns;
	int64_t late_ns = MIN(after_work_ns, event->host_ns) - graph->typical.wake_ns;

	/* A free does its own work after the wait. */
	if (node->key->kind == EVENT_FREE) {
		node->own_ns = node->wake_ns = CLAMP(after_work_ns, 0, event->host_ns);
		return;
	}
	node->holder = late_ns > SETTLED_NS ? holder_among(graph, node->awaits) ?: node->holder : 0;
	if (done_ns > event->call_ns || node->holder) {
		node->own_ns = MIN(event->host_ns, PROMPT_WAIT_NS);
		node->wake_ns = after_work_ns;
	} else {
		node->wake_ns = MIN(after_work_ns, graph->typical.wake_ns);
	}
	if (node->holder) {
		node->held_ns = after_work_ns - graph->typical.wake_ns;
		node->wake_ns = graph->typical.wake_ns;
	} else if (late_ns > MAX_WAKE_NS) {
		leave_out(timing, index, done_ns > event->call_ns ? &node->wake_ns : &node->own_ns,
			  late_ns);
	}
}

static void time_launch(struct timing *timing, guint index)
{
	struct graph *graph = timing->graph;
	struct node *node = &graph->nodes[index];
	const struct ordered_event *event = stretch_event(graph->stretch, index);
	int64_t usual_ns = node->key->kind == EVENT_CALL ? timing->quickest_ns[event->summary]
							 : graph->typical.launch_ns;
	int64_t done_ns = graph_latest_end_ns(graph, node->awaits);

	if (!node->is_queue_deep || event->host_ns <= 2 * usual_ns)
		return;
	if (done_ns > event->call_ns) {
		node->own_ns = usual_ns;
		node->wake_ns = MIN(event->call_ns + event->host_ns - done_ns, usual_ns);
	} else if (!node->awaits.count && node->key->kind != EVENT_CALL) {
		node->own_ns = usual_ns; /* it waited for work from before the stretch */
	}
}

static void time_node(struct timing *timing, guint index)
{
	struct node *node = &timing->graph->nodes[index];
	const struct ordered_event *event = stretch_event(timing->graph->stretch, index);
	int64_t call_end_ns = event->call_ns + event->host_ns;

	node->own_ns = event->host_ns;
	time_gap(timing, index);
	if (event->start_ns)
		time_start(timing, index);
	if (node->wait == WAIT_FOR_WORK) {
		time_wait(timing, index);
	} else if (node->wait == WAIT_FOR_QUEUE) {
		time_launch(timing, index);
	} else if (node->wait == WAIT_FOR_ITSELF) {
		node->own_ns = MIN(event->host_ns, timing->graph->typical.launch_ns);
		node->wake_ns = call_end_ns - node->end_ns;
	}
	timing->reached_ns = MAX(timing->reached_ns, MAX(call_end_ns, node->end_ns));
}

void graph_find_delays(struct graph *graph, const struct profile *profile)
{
	g_autofree int64_t *quickest_ns =
		g_new0(int64_t, profile_count(profile, TABLE_SUMMARIES) + 1);
	AUTO(captures) *captures = captures_create(profile);
	struct timing timing = {graph, captures, .quickest_ns = quickest_ns};

	for (guint i = 0; i < graph->count; i++) {
		const struct ordered_event *event = stretch_event(graph->stretch, i);

		quickest_ns[event->summary] =
			MIN(quickest_ns[event->summary] ?: INT64_MAX, event->host_ns);
	}
	graph->typical = find_typical_times(graph);
	for (guint i = 0; i < graph->count; i++)
		time_node(&timing, i);
}
