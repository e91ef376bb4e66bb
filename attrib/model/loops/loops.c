#include "attrib/model/loops/loops.h"

#include "attrib/model/entry.h"
#include "attrib/util/order.h"

/* Start-up copies are expected, and say less about what a program is for than its kernels do. */
#define COPY_DISCOUNT 4
#define OUTSIDE_TO_LOOP 2
#define OTHER_LOOP_PERCENT 10 /* of the main one */
#define RIVAL_PERCENT 50

static int compare_starts(const void *a, const void *b)
{
	int64_t left = (*(struct loop *const *)a)->steady.from_ns;
	int64_t right = (*(struct loop *const *)b)->steady.from_ns;

	return RISING(left, right);
}

/* Time alone would pick the loop that loads the weights. */
static double importance(const struct loop *loop)
{
	return (double)loop->steady_ns * (double)loop->steady_events;
}

/* A report that led with the loop would otherwise hide most of the run. */
static bool holds_much(const struct loop *loop, const GPtrArray *entries)
{
	int64_t end_ns = loop_end_ns(loop);
	int64_t inside_ns = 0, outside_ns = 0;

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];
		const struct profile_summary *summary = entry->summary;

		if (summary->last_ns >= loop->lead_in_ns && summary->first_ns < end_ns)
			amount_add(&inside_ns, summary->gpu_ns);
		else if (entry->chain->work == WORK_PROGRAM)
			amount_add(&outside_ns,
				   summary->gpu_ns /
					   (summary->key.kind == EVENT_KERNEL ? 1 : COPY_DISCOUNT));
	}
	/* A loop that hardly uses the GPU is set-up, unless it is what takes the time. */
	if (inside_ns < outside_ns / 100)
		return outside_ns < loop->steady_ns / OUTSIDE_TO_LOOP;
	return loop->steady_ns > 0 && outside_ns / OUTSIDE_TO_LOOP <= loop->steady_ns;
}

/* A loop that only allocates or waits is set-up. */
static bool runs_work(const struct loop *loop, const GPtrArray *entries)
{
	int64_t end_ns = loop_end_ns(loop);
	int64_t operations = 0;

	for (guint i = 0; i < entries->len; i++) {
		const struct profile_summary *summary =
			((const struct entry *)entries->pdata[i])->summary;

		if (key_is_timed(&summary->key) && summary->last_ns >= loop->steady.from_ns &&
		    summary->first_ns < end_ns)
			operations += summary->count;
	}
	return operations >= loop->steady_count;
}

/* Of the kernels that run in this loop alone. */
static int64_t own_kernel_ns(const struct loop *loop, const GPtrArray *entries)
{
	int64_t end_ns = loop_end_ns(loop);
	int64_t kernel_ns = 0;

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];
		const struct profile_summary *summary = entry->summary;

		if (summary->key.kind == EVENT_KERNEL && summary->key.process == loop->process &&
		    entry->chain->work == WORK_PROGRAM && summary->first_ns >= loop->lead_in_ns &&
		    summary->last_ns < end_ns)
			amount_add(&kernel_ns, summary->gpu_ns);
	}
	return kernel_ns;
}

/* Such as a loop over the tensors to be loaded, which is start-up. A few long kernels are not. */
static bool is_trifle(const struct loop *loop, const struct loop *main, const GPtrArray *entries)
{
	if (is_percent_of(own_kernel_ns(loop, entries), RIVAL_PERCENT, main->steady_ns))
		return false;
	return !is_percent_of(loop->steady_events, OTHER_LOOP_PERCENT, main->steady_events) ||
	       (double)loop->median_ns * (double)loop->steady_count * 100 <
		       (double)main->median_ns * (double)main->steady_count * OTHER_LOOP_PERCENT;
}

/* It runs no kernel, and the program's kernels follow: it brings their data, as model.to() does. */
static bool only_loads(const struct loop *loop, const GPtrArray *entries)
{
	int64_t end_ns = loop_end_ns(loop);
	bool has_later_kernels = false;

	for (guint i = 0; i < entries->len; i++) {
		const struct profile_summary *summary =
			((const struct entry *)entries->pdata[i])->summary;

		if (summary->key.kind != EVENT_KERNEL || summary->key.process != loop->process ||
		    summary->last_ns < loop->steady.from_ns)
			continue;
		if (summary->first_ns < end_ns)
			return false;
		has_later_kernels = true;
	}
	return has_later_kernels;
}

static void choose_main(struct loops *loops, const struct loop_request *request)
{
	for (guint i = loops->all->len; !request->steps && i-- > 0;) {
		if (!runs_work(loops->all->pdata[i], request->entries))
			g_ptr_array_remove_index(loops->all, i);
	}
	for (guint i = 0; i < loops->all->len; i++) {
		const struct loop *loop = loops->all->pdata[i];

		if ((request->steps || !only_loads(loop, request->entries)) &&
		    (!loops->main || importance(loop) > importance(loops->main)))
			loops->main = loop;
	}
	for (guint i = loops->all->len; i-- > 0;) {
		if (!loops->main || is_trifle(loops->all->pdata[i], loops->main, request->entries))
			g_ptr_array_remove_index(loops->all, i);
	}
	if (loops->main && !request->steps && !holds_much(loops->main, request->entries))
		loops->main = NULL;
}

static void mark_stages(struct loops *loops, const GPtrArray *entries)
{
	enum stage between = STAGE_STARTUP;
	int64_t reached_ns = 0;

	for (guint i = 0; i < loops->all->len; i++) {
		const struct loop *loop = loops->all->pdata[i];

		stages_begin(loops->stages, STAGE_WARMUP,
			     CLAMP(loop->lead_in_ns, reached_ns, loop->steady.from_ns));
		if (loop == loops->main)
			between = STAGE_TEARDOWN;
		stages_begin(loops->stages, loop == loops->main ? STAGE_STEADY : STAGE_OTHER_LOOPS,
			     loop->steady.from_ns);
		stages_begin(loops->stages, i + 1 == loops->all->len ? STAGE_TEARDOWN : between,
			     loop->steady.to_ns);
		reached_ns = loop->steady.to_ns;
	}
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		if (entry->chain->work != WORK_PROGRAM)
			stages_mark_compiling(loops->stages, entry->summary_id);
	}
}

struct loops *loops_find(const struct loop_request *request, struct error *err)
{
	AUTO(loops) *loops = g_new0(struct loops, 1);

	loops->process = request->process;
	loops->all = g_ptr_array_new_with_free_func((GDestroyNotify)loop_destroy);
	loops->stages = stages_create(request->profile);
	if (g_strcmp0(request->steps, STEPS_NONE) != 0 && !loop_search(request, loops->all, err))
		return NULL;
	g_ptr_array_sort(loops->all, compare_starts);
	choose_main(loops, request);
	mark_stages(loops, request->entries);
	return g_steal_pointer(&loops);
}

void loops_destroy(struct loops *loops)
{
	if (!loops)
		return;
	g_ptr_array_unref(loops->all);
	stages_destroy(loops->stages);
	g_free(loops);
}
