#include "attrib/model/device_lines.h"

#include <string.h>

#include "attrib/util/order.h"

/* Launches that share their samples. */
struct group {
	uint32_t process;
	uint32_t stack; /* 0 in a graph */
	uint32_t kernel;
	bool children_untimed;
	int64_t kernel_ns;
	int64_t samples; /* those that the time is spread over */
	int64_t samples_seen;
	int64_t spread_ns;
};

/* An amount while it is being added up. */
struct reasons {
	GHashTable *counts; /* the profile's string -> int64_t * */
};

struct line_draft {
	struct device_line line;
	struct reasons reasons;
};

struct kernel_draft {
	struct device_kernel kernel;
	struct reasons reasons;
	GHashTable *lines; /* a set of struct line_draft */
	int64_t family_ns;
};

struct builder {
	const struct model *model;
	struct device_costs *costs;
	GHashTable *groups;  /* a set */
	GHashTable *kernels; /* a set of struct kernel_draft */
	GHashTable *lines;   /* a set of struct line_draft */
};

static guint hash_group(const void *pointer)
{
	const struct group *group = pointer;

	return (group->stack * 8191 + group->kernel) * 8191 + group->process;
}

static gboolean equal_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return a->process == b->process && a->stack == b->stack && a->kernel == b->kernel;
}

static guint hash_line(const void *pointer)
{
	const struct device_line *line = pointer;

	return g_direct_hash(line->path) * 31 + line->line;
}

static gboolean equal_lines(const void *left, const void *right)
{
	const struct device_line *a = left, *b = right;

	return a->path == b->path && a->line == b->line && a->is_user == b->is_user;
}

static guint hash_kernel(const void *pointer)
{
	const struct device_kernel *kernel = pointer;

	return kernel->launched * 8191 + kernel->kernel;
}

static gboolean equal_kernels(const void *left, const void *right)
{
	const struct device_kernel *a = left, *b = right;

	return a->kernel == b->kernel && a->launched == b->launched;
}

static void line_destroy(void *pointer)
{
	struct line_draft *line = pointer;

	g_hash_table_unref(line->reasons.counts);
	g_free(line);
}

static void kernel_destroy(void *pointer)
{
	struct kernel_draft *kernel = pointer;

	g_ptr_array_unref(kernel->kernel.lines);
	g_hash_table_unref(kernel->reasons.counts);
	g_hash_table_unref(kernel->lines);
	g_free(kernel);
}

static void add_launches(struct builder *builder, const struct entry *entry)
{
	const struct profile_key *key = &entry->summary->key;
	struct group wanted = {.process = key->process,
			       .stack = key->flags & KEY_IN_GRAPH ? 0 : key->stack,
			       .kernel = key->kernel};
	struct group *group = g_hash_table_lookup(builder->groups, &wanted);

	if (!group) {
		group = g_memdup2(&wanted, sizeof wanted);
		g_hash_table_add(builder->groups, group);
	}
	group->children_untimed |= !(key->flags & KEY_CHILDREN_INCLUDED);

	int64_t kernel_ns = entry_metrics(entry).kernel_ns;
	amount_add(&group->kernel_ns, kernel_ns);
	amount_add(&builder->costs->unsampled_ns, kernel_ns);
}

static struct group *group_of(const struct builder *builder, const struct profile_sample *sample)
{
	struct group wanted = {
		.process = sample->process, .stack = sample->stack, .kernel = sample->kernel};

	return sample->count > 0 ? g_hash_table_lookup(builder->groups, &wanted) : NULL;
}

static bool shares_time(const struct group *group, const struct profile_sample *sample)
{
	return sample->sampled_kernel == sample->kernel || !group->children_untimed;
}

/* Rounds the running total, so that a group's parts add up to its time exactly. */
static int64_t take_share(struct group *group, int64_t samples)
{
	int64_t before_ns = group->spread_ns;

	amount_add(&group->samples_seen, samples);
	group->spread_ns =
		(int64_t)((__int128)group->kernel_ns * group->samples_seen / group->samples);
	return group->spread_ns - before_ns;
}

static struct device_line line_of(const struct model *model, uint32_t device_stack)
{
	const struct stack_verdicts *stack = site_judge_stack(
		model_resolver(model), &(struct profile_key){.stack = device_stack});
	const struct frame_verdict *chosen = NULL;

	for (const struct frame_verdict *frame = stack->frames;
	     frame < stack->frames + stack->depth; frame++)
		if (frame->path && (!chosen || (frame->is_user && !chosen->is_user)))
			chosen = frame;
	if (!chosen)
		return (struct device_line){0};

	const struct profile_frame *row = profile_frame(model_profile(model), chosen->frame);
	return (struct device_line){
		.file = row->file,
		.path = chosen->path,
		.line = chosen->line,
		.function = row->function ? chosen->function : NULL,
		.is_user = chosen->is_user,
	};
}

static struct reasons reasons_create(void)
{
	return (struct reasons){g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

static void charge(struct device_amount *amount, struct reasons *reasons,
		   const struct profile_sample *sample, int64_t device_ns)
{
	int64_t *count = g_hash_table_lookup(reasons->counts, sample->reason);

	if (!count) {
		count = g_new0(int64_t, 1);
		g_hash_table_insert(reasons->counts, (char *)sample->reason, count);
	}
	amount_add(count, sample->count);
	if (*count > amount->reason_samples) {
		amount->reason = sample->reason;
		amount->reason_samples = *count;
	}
	amount_add(&amount->samples, sample->count);
	amount_add(&amount->device_ns, device_ns);
	amount->is_per_kernel |= !sample->stack;
}

static struct line_draft *line_in(GHashTable *set, GPtrArray *list,
				  const struct device_line *wanted)
{
	struct line_draft *line = g_hash_table_lookup(set, wanted);

	if (!line) {
		line = g_new(struct line_draft, 1);
		*line = (struct line_draft){*wanted, reasons_create()};
		g_hash_table_add(set, line);
		g_ptr_array_add(list, line);
	}
	return line;
}

static struct kernel_draft *kernel_for(struct builder *builder, uint32_t id, uint32_t launched)
{
	struct device_kernel wanted = {.kernel = id, .launched = launched};
	struct kernel_draft *kernel = g_hash_table_lookup(builder->kernels, &wanted);

	if (!kernel) {
		wanted.name = site_kernel_name(model_resolver(builder->model), id);
		wanted.lines = g_ptr_array_new_with_free_func(line_destroy);
		kernel = g_new(struct kernel_draft, 1);
		*kernel = (struct kernel_draft){wanted, reasons_create(),
						g_hash_table_new(hash_line, equal_lines), 0};
		g_hash_table_add(builder->kernels, kernel);
		g_ptr_array_add(builder->costs->kernels, kernel);
	}
	return kernel;
}

static void add_sample(struct builder *builder, struct group *group,
		       const struct profile_sample *sample)
{
	struct device_costs *costs = builder->costs;
	int64_t device_ns = shares_time(group, sample) ? take_share(group, sample->count) : 0;
	struct device_line place = line_of(builder->model, sample->device_stack);
	struct kernel_draft *parent = kernel_for(builder, sample->kernel, sample->kernel);
	struct kernel_draft *kernel = kernel_for(builder, sample->sampled_kernel, sample->kernel);
	struct line_draft *own = line_in(kernel->lines, kernel->kernel.lines, &place);
	struct line_draft *shared = line_in(builder->lines, costs->lines, &place);

	charge(&kernel->kernel.amount, &kernel->reasons, sample, device_ns);
	charge(&own->line.amount, &own->reasons, sample, device_ns);
	charge(&shared->line.amount, &shared->reasons, sample, device_ns);
	amount_add(&parent->kernel.family_samples, sample->count);
	amount_add(&parent->family_ns, device_ns);
	amount_add(&costs->samples, sample->count);
	amount_add(&costs->device_ns, device_ns);
}

static void add_samples(struct builder *builder)
{
	const struct profile *profile = model_profile(builder->model);

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SAMPLES); id++) {
		const struct profile_sample *sample = profile_sample(profile, id);
		struct group *group = group_of(builder, sample);

		if (group && shares_time(group, sample))
			amount_add(&group->samples, sample->count);
	}
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SAMPLES); id++) {
		const struct profile_sample *sample = profile_sample(profile, id);
		struct group *group = group_of(builder, sample);

		if (group)
			add_sample(builder, group, sample);
	}
}

static int compare_amounts(const struct device_amount *a, const struct device_amount *b)
{
	return FALLING(a->device_ns, b->device_ns) ?: FALLING(a->samples, b->samples);
}

static int compare_lines(const void *a, const void *b)
{
	return compare_amounts(&(*(struct device_line *const *)a)->amount,
			       &(*(struct device_line *const *)b)->amount);
}

static int compare_kernels(const void *a, const void *b)
{
	const struct kernel_draft *left = *(struct kernel_draft *const *)a;
	const struct kernel_draft *right = *(struct kernel_draft *const *)b;
	int order = FALLING(left->family_ns, right->family_ns);

	order = order ?: FALLING(right->kernel.launched, left->kernel.launched);
	order = order
			?: device_kernel_is_child(&left->kernel) -
				   device_kernel_is_child(&right->kernel);
	return order ?: compare_amounts(&left->kernel.amount, &right->kernel.amount);
}

static void put_in_order(struct builder *builder)
{
	GPtrArray *kernels = builder->costs->kernels;

	for (guint i = 0; i < kernels->len; i++) {
		struct kernel_draft *kernel = kernels->pdata[i];
		const struct kernel_draft *parent =
			kernel_for(builder, kernel->kernel.launched, kernel->kernel.launched);

		kernel->kernel.family_samples = parent->kernel.family_samples;
		kernel->family_ns = parent->family_ns;
		g_ptr_array_sort(kernel->kernel.lines, compare_lines);
	}
	g_ptr_array_sort(kernels, compare_kernels);
	g_ptr_array_sort(builder->costs->lines, compare_lines);
}

struct device_costs *device_costs_create(const struct model *model, const GPtrArray *entries)
{
	struct device_costs *costs = g_new0(struct device_costs, 1);

	costs->kernels = g_ptr_array_new_with_free_func(kernel_destroy);
	costs->lines = g_ptr_array_new_with_free_func(line_destroy);
	if (!model_has_samples(model))
		return costs;

	g_autoptr(GHashTable) groups =
		g_hash_table_new_full(hash_group, equal_groups, g_free, NULL);
	g_autoptr(GHashTable) kernels = g_hash_table_new(hash_kernel, equal_kernels);
	g_autoptr(GHashTable) lines = g_hash_table_new(hash_line, equal_lines);
	struct builder builder = {model, costs, groups, kernels, lines};
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		if (entry->summary->key.kind == EVENT_KERNEL)
			add_launches(&builder, entry);
	}
	add_samples(&builder);
	put_in_order(&builder);
	costs->unsampled_ns -= costs->device_ns;
	return costs;
}

void device_costs_destroy(struct device_costs *costs)
{
	if (!costs)
		return;
	g_ptr_array_unref(costs->kernels);
	g_ptr_array_unref(costs->lines);
	g_free(costs);
}

guint device_kernel_notable_lines(const struct device_kernel *kernel, guint most)
{
	guint count = 0;

	while (count < MIN(kernel->lines->len, most) &&
	       ((const struct device_line *)kernel->lines->pdata[count])->amount.samples >=
		       kernel->amount.samples / 100)
		count++;
	return count;
}

char *device_line_label(const struct model *model, const struct device_line *line)
{
	if (!line->path)
		return g_strdup("(no line)");
	return g_strdup_printf("%s:%u", site_file_label(model_resolver(model), line->file),
			       line->line);
}
