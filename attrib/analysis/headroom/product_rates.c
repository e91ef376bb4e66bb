#include "attrib/analysis/headroom/product_rates.h"

#include <string.h>
#include <xxhash.h>

#include "attrib/analysis/headroom/peaks.h"
#include "attrib/util/order.h"

#define ALIGNMENT_BITS 128
/* Below this, a matrix is nearly a vector, and the tensor cores have little to give. */
#define MIN_TILED_SIZE 64
#define MIN_ODD_CALL_NS 20000
#define SLOW_SHARE 0.5
#define ALIGNED_SHARE 0.75 /* of its limit, which a large and well aligned product reaches */
/* The fast kernels work in tiles, so padding is best taken this far, where it adds little work. */
#define TILE_SIZE 64
#define MIN_TILES_TO_FILL 32

/* What the rows of a product's first and later kernels have in common. */
struct identity {
	int64_t words[10];
};

static struct identity identity_of(const struct profile_product *product)
{
	return (struct identity){{product->m, product->n, product->k, product->batch,
				  product->leading[0], product->leading[1], product->leading[2],
				  product->arithmetic, product->input_bits, product->output_bits}};
}

static guint product_hash(const void *product)
{
	struct identity identity = identity_of(product);

	return (guint)XXH3_64bits(&identity, sizeof identity);
}

static gboolean product_equal(const void *a, const void *b)
{
	struct identity left = identity_of(a), right = identity_of(b);

	return memcmp(&left, &right, sizeof left) == 0;
}

/* A batch may share one input among its products, so only the smaller counts for each. */
static double least_bytes(const struct profile_product *product)
{
	double m = (double)product->m, n = (double)product->n, k = (double)product->k;
	double batch = (double)product->batch;

	return ((MIN(m, n) * batch + MAX(m, n)) * k * product->input_bits +
		m * n * batch * product->output_bits) /
	       8;
}

static struct product_rate rate_of(const struct profile *profile,
				   const struct profile_summary *summary)
{
	const struct profile_product *product = profile_product(profile, summary->key.product);
	const struct profile_device *device = device_of_key(profile, &summary->key);
	double flops_per_ns = peak_flops_per_ns(device, product->arithmetic);
	double bytes_per_ns = peak_memory_bytes_per_ns(device);
	struct product_rate rate = {
		.flops = metrics_of_summary(summary).flops,
		.ns = summary->gpu_ns,
		.has_peak = flops_per_ns > 0 && bytes_per_ns > 0,
	};

	if (rate.has_peak && rate.flops > 0) {
		rate.compute_ns = rate.flops / flops_per_ns;
		rate.memory_ns = (double)summary->count * least_bytes(product) / bytes_per_ns;
		rate.least_ns = MAX(rate.compute_ns, rate.memory_ns);
	}
	return rate;
}

static void rate_add(struct product_rate *into, const struct product_rate *from)
{
	into->flops += from->flops;
	amount_add(&into->ns, from->ns);
	into->compute_ns += from->compute_ns;
	into->memory_ns += from->memory_ns;
	into->least_ns += from->least_ns;
	into->has_peak &= from->has_peak;
}

static int compare_sizes(const void *a, const void *b)
{
	int64_t left = ((const struct product_size *)a)->rate.ns;
	int64_t right = ((const struct product_size *)b)->rate.ns;

	return FALLING(left, right);
}

static struct product_size *size_of(GArray *sizes, GHashTable *places,
				    const struct profile_product *product)
{
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, product));

	if (!place) {
		g_array_append_vals(sizes, &(struct product_size){*product, .rate.has_peak = true},
				    1);
		place = sizes->len;
		g_hash_table_insert(places, (void *)product, GUINT_TO_POINTER(place));
	}
	return &g_array_index(sizes, struct product_size, place - 1);
}

struct product_rates *product_rates_create(const struct model *model, const GPtrArray *entries)
{
	const struct profile *profile = model_profile(model);
	g_autoptr(GHashTable) places = g_hash_table_new(product_hash, product_equal);
	struct product_rates rates = {
		.total.has_peak = true,
		.sizes = g_array_new(false, false, sizeof(struct product_size))};

	for (guint i = 0; i < entries->len; i++) {
		const struct profile_summary *summary =
			((const struct entry *)entries->pdata[i])->summary;

		if (!summary->key.product || summary->key.kind != EVENT_KERNEL ||
		    summary->gpu_ns == 0)
			continue;

		struct product_size *size = size_of(rates.sizes, places,
						    profile_product(profile, summary->key.product));
		struct product_rate rate = rate_of(profile, summary);

		rate_add(&size->rate, &rate);
		rate_add(&rates.total, &rate);
		if (summary->key.flops > 0) {
			size->product.flops = summary->key.flops;
			amount_add(&size->calls, summary->count);
		}
	}
	g_array_sort(rates.sizes, compare_sizes);
	return g_memdup2(&rates, sizeof rates);
}

void product_rates_destroy(struct product_rates *rates)
{
	if (rates)
		g_array_unref(rates->sizes);
	g_free(rates);
}

bool product_rates_may_be_split(const struct product_rates *rates, const struct profile *profile)
{
	g_autoptr(GHashTable) own = g_hash_table_new(product_hash, product_equal);

	for (guint i = 0; i < rates->sizes->len; i++)
		g_hash_table_add(own, &g_array_index(rates->sizes, struct product_size, i).product);
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_PRODUCTS); id++) {
		const struct profile_product *product = profile_product(profile, id);

		if (product->flops == 0 && g_hash_table_contains(own, product))
			return true;
	}
	return false;
}

static int64_t pad(int64_t size, int64_t multiple)
{
	int64_t step = size >= (int64_t)MIN_TILES_TO_FILL * TILE_SIZE ? TILE_SIZE : multiple;

	return (size / step + 1) * step;
}

static struct odd_size odd_size_of(const struct product_size *size)
{
	const struct profile_product *product = &size->product;
	const struct product_rate *rate = &size->rate;

	if (product->arithmetic < ARITHMETIC_TF32 ||
	    MIN(product->m, MIN(product->n, product->k)) < MIN_TILED_SIZE ||
	    rate->ns / MAX(size->calls, 1) < MIN_ODD_CALL_NS ||
	    (rate->has_peak && rate->least_ns > SLOW_SHARE * (double)rate->ns))
		return (struct odd_size){0};
	for (size_t i = 0; i < G_N_ELEMENTS(product->leading); i++) {
		uint32_t bits = i < 2 ? product->input_bits : product->output_bits;
		int64_t multiple = MAX(ALIGNMENT_BITS / (bits ?: ALIGNMENT_BITS), 1);

		if (product->leading[i] % multiple > 0 && product->leading[i] <= PROFILE_MAX_AMOUNT)
			return (struct odd_size){product->leading[i], multiple,
						 pad(product->leading[i], multiple), *rate};
	}
	return (struct odd_size){0};
}

struct odd_size product_rates_odd_size(const struct product_rates *rates)
{
	struct odd_size found = {0};

	for (guint i = 0; i < rates->sizes->len; i++) {
		struct odd_size own =
			odd_size_of(&g_array_index(rates->sizes, struct product_size, i));

		if (!found.size)
			found = own;
		else if (own.size == found.size)
			rate_add(&found.rate, &own.rate);
	}
	return found;
}

GHashTable *odd_size_products(const struct product_rates *rates, const struct odd_size *odd)
{
	GHashTable *products = g_hash_table_new(product_hash, product_equal);

	for (guint i = 0; i < rates->sizes->len; i++) {
		struct product_size *size = &g_array_index(rates->sizes, struct product_size, i);

		if (odd_size_of(size).size == odd->size)
			g_hash_table_add(products, &size->product);
	}
	return products;
}

double odd_size_speedup(const struct odd_size *odd)
{
	return odd->rate.has_peak && odd->rate.least_ns > 0
		       ? ALIGNED_SHARE * (double)odd->rate.ns / odd->rate.least_ns
		       : 0;
}
