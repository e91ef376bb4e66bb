#include "attrib/analysis/memory/book.h"

#include "attrib/util/order.h"

struct whole_book {
	struct memory_book book;
	struct model_filter site_filter;
	struct filter_matcher *sites;
	struct kinds *kinds; /* made when first needed */
	GPtrArray *owners;   /* by origin, likewise */
	const struct profile_memory_failure *failures[MEMORY_MANAGED + 1]; /* by kind of memory */
};

bool memory_is_recorded(const struct profile *profile)
{
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_PROCESSES); id++)
		if (profile_process(profile, id)->memory_detail != DETAIL_NONE)
			return true;
	return false;
}

int64_t memory_count_unrecorded(const struct profile *profile)
{
	int64_t count = 0;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_PROCESSES); id++)
		count += profile_process(profile, id)->cupti_version &&
			 profile_process(profile, id)->memory_detail == DETAIL_NONE;
	return count;
}

bool memory_is_unfiltered(const struct model *model)
{
	const struct model_filter *filter = model_filter(model);

	return !filter->kernels && !filter->sites && !filter->ranges && !filter->streams &&
	       !filter->from && !filter->to && !filter->is_steady;
}

static bool keeps_device(const struct memory_book *book, uint32_t device)
{
	const GPtrArray *wanted = model_filter(book->model)->devices;

	for (guint i = 0; wanted && device && i < wanted->len; i++)
		if (g_ascii_strtoull(wanted->pdata[i], NULL, 10) ==
		    profile_device(book->profile, device)->ordinal)
			return true;
	return !wanted;
}

static int rank_of(const struct profile_memory_space *space)
{
	return space->memory == MEMORY_PINNED;
}

static int compare_spaces(const void *left, const void *right, void *profile)
{
	const struct profile_memory_space *a =
		profile_memory_space(profile, *(const uint32_t *)left);
	const struct profile_memory_space *b =
		profile_memory_space(profile, *(const uint32_t *)right);

	return rank_of(a) - rank_of(b) ?: FALLING(a->peak_bytes, b->peak_bytes);
}

static bool is_graver(const struct profile_memory_failure *a,
		      const struct profile_memory_failure *b)
{
	if (!b || (a->flags ^ b->flags) & FAILURE_RETRIED)
		return !b || !(a->flags & FAILURE_RETRIED);
	return a->time_ns > b->time_ns;
}

static void choose_spaces(struct whole_book *whole)
{
	struct memory_book *book = &whole->book;
	const struct profile *profile = book->profile;
	uint32_t count = profile_count(profile, TABLE_MEMORY_SPACES);
	g_autofree uint32_t *failures = g_new0(uint32_t, (size_t)count + 1);
	struct model_filter filter = {.processes = model_filter(book->model)->processes};
	AUTO(filter_matcher) *matcher =
		filter_matcher_create(&filter, profile, model_resolver(book->model));

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_MEMORY_FAILURES); id++)
		failures[profile_memory_origin(profile, profile_memory_failure(profile, id)->origin)
				 ->space] = id;
	for (uint32_t id = 1; id <= count; id++) {
		const struct profile_memory_space *space = profile_memory_space(profile, id);
		const struct profile_memory_failure *failure =
			profile_memory_failure(profile, failures[id]);
		struct profile_key key = {.kind = EVENT_RANGE, .process = space->process};

		if ((!space->peak_bytes && !failures[id]) || !keeps_device(book, space->device) ||
		    !filter_matcher_keeps(matcher, &key))
			continue;
		g_array_append_val(book->spaces, id);
		if (failures[id] && is_graver(failure, book->failure))
			book->failure = failure;
		if (failures[id] && is_graver(failure, whole->failures[space->memory]))
			whole->failures[space->memory] = failure;
	}
	g_array_sort_with_data(book->spaces, compare_spaces, (void *)profile);
}

struct memory_book *memory_book_create(const struct model *model)
{
	struct whole_book *whole = g_new(struct whole_book, 1);
	const struct profile *profile = model_profile(model);

	*whole = (struct whole_book){
		.book = {model, profile, g_array_new(false, false, sizeof(uint32_t)), NULL},
		.site_filter.sites = model_filter(model)->sites,
		.owners = g_ptr_array_new_with_free_func(g_free),
	};
	whole->sites = filter_matcher_create(&whole->site_filter, profile, model_resolver(model));
	g_ptr_array_set_size(whole->owners, (int)profile_count(profile, TABLE_MEMORY_ORIGINS) + 1);
	choose_spaces(whole);
	return &whole->book;
}

void memory_book_destroy(struct memory_book *book)
{
	struct whole_book *whole = (struct whole_book *)book;

	if (!book)
		return;
	g_array_unref(book->spaces);
	filter_matcher_destroy(whole->sites);
	kinds_destroy(whole->kinds);
	g_ptr_array_unref(whole->owners);
	g_free(whole);
}

uint32_t memory_book_space(const struct memory_book *book, enum memory_kind memory)
{
	for (guint i = 0; i < book->spaces->len; i++) {
		uint32_t id = g_array_index(book->spaces, uint32_t, i);

		if (!memory || profile_memory_space(book->profile, id)->memory == memory)
			return id;
	}
	return 0;
}

const struct profile_memory_failure *memory_book_failure(const struct memory_book *book,
							 enum memory_kind memory)
{
	return memory ? ((const struct whole_book *)book)->failures[memory] : book->failure;
}

uint32_t memory_headline_space(const struct memory_book *book)
{
	uint32_t id = memory_book_space(book, MEMORY_UNKNOWN);
	const struct profile_memory_space *space = profile_memory_space(book->profile, id);

	return space->peak_bytes && space->memory != MEMORY_PINNED &&
			       memory_is_unfiltered(book->model)
		       ? id
		       : 0;
}

static struct owner *owner_create(struct whole_book *whole,
				  const struct profile_memory_origin *origin)
{
	const struct model *model = whole->book.model;
	struct owner *owner = g_new(struct owner, 1);

	if (!whole->kinds)
		whole->kinds = kinds_create(whole->book.profile);
	*owner = (struct owner){
		.origin = origin,
		.key = {.api = origin->api, .kind = EVENT_ALLOC, .stack = origin->stack},
		.pool = kinds_find_pool(whole->kinds, origin),
		.is_small = origin->source == SOURCE_TENSOR && !origin->stack,
	};
	owner->chain = site_resolve(model_resolver(model), &owner->key);
	owner->module = model_module_path(model, &(struct entry){.chain = owner->chain});
	owner->kind = kinds_judge(whole->kinds, origin, owner->chain->place.pass);
	owner->is_kept = filter_matcher_keeps(whole->sites, &owner->key);
	return owner;
}

const struct owner *memory_book_owner(const struct memory_book *book, uint32_t origin)
{
	struct whole_book *whole = (struct whole_book *)book;

	if (!whole->owners->pdata[origin])
		whole->owners->pdata[origin] =
			owner_create(whole, profile_memory_origin(book->profile, origin));
	return whole->owners->pdata[origin];
}

struct time_window memory_window(const struct model *model)
{
	const struct loop *loop = model_steady_loop(model);

	return loop ? loop->steady : model_window(model);
}
