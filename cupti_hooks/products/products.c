#include "cupti_hooks/products/products.h"

#include "cupti_hooks/capture/switch.h"
#include "cupti_hooks/output/definitions.h"
#include "cupti_hooks/tracing/thread.h"

enum {
	/* Each size has totals of its own in the profile, so later ones go unrecorded. */
	MAX_PRODUCTS = 1 << 15,
};

struct product_thread {
	bool is_inside;
	struct spool_product open;
	struct id_table ids; /* by a digest of the record */
};

extern const struct feature products_feature;

static __thread struct product_thread own;
static _Atomic uint32_t latest_id;

bool products_are_wanted(void)
{
	return !own.is_inside && LOAD_RELAXED(spool_state) == SPOOL_OPEN && !switch_is_asleep();
}

bool products_begin(struct spool_product *product)
{
	VISIT(visit);
	if (!visit.thread)
		return false;
	product->head.size = sizeof *product;
	product->head.kind = SPOOL_PRODUCT;
	own.open = *product;
	own.is_inside = true;
	thread_follow(visit.thread, &products_feature, true);
	return true;
}

void products_end(void)
{
	VISIT(visit);
	own.is_inside = false;
	if (visit.thread)
		thread_follow(visit.thread, &products_feature, false);
}

/* A product's later kernels are named along with its first, so that the limit cannot part them. */
static uint32_t open_product_id(void)
{
	struct id_key key = id_key_of(&own.open, sizeof own.open);
	uint32_t id = id_table_get(&own.ids, key);
	if (id || (LOAD_RELAXED(latest_id) >= MAX_PRODUCTS &&
		   !(own.open.head.flags & SPOOL_PRODUCT_CONTINUED)))
		return id;
	struct spool_product record = own.open;
	id = define_once(&record.head, NULL, 0);
	if (id > LOAD_RELAXED(latest_id))
		STORE_RELAXED(latest_id, id);
	id_table_cache(&own.ids, key, id, ID_TABLE_CACHE_ENTRIES);
	return id;
}

static void record_opened(struct thread *thread, const struct driver_call *call)
{
	if (!own.is_inside || call->api->api_class != SPOOL_API_LAUNCH)
		return;
	thread->call.record->product = open_product_id();
	if (thread->call.record->product)
		own.open.head.flags |= SPOOL_PRODUCT_CONTINUED;
}

static void thread_ending(struct thread *thread)
{
	(void)thread;
	id_table_clear(&own.ids);
}

static void after_fork(void)
{
	own = (struct product_thread){0};
	latest_id = 0;
}

const struct feature products_feature = {
	.after_fork = after_fork,
	.thread_ending = thread_ending,
	.record_opened = record_opened,
};
