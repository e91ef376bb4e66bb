/* How fast the matrix products of a set of entries ran, beside what their device could do. Only
 * timed kernels of products of known size count. */
#pragma once

#include "attrib/model/model.h"

struct product_rate {
	double flops;
	int64_t ns;
	/* The time that they would take at the device's peak: by their operations, by reading each
	 * input and writing each result once, and by the larger of the two for each product. */
	double compute_ns, memory_ns, least_ns;
	bool has_peak; /* for all of them */
};

/* The products of one size and type. */
struct product_size {
	struct profile_product product; /* with its flops */
	int64_t calls;
	struct product_rate rate;
};

struct product_rates {
	struct product_rate total;
	GArray *sizes; /* of struct product_size, the costliest first */
};

/* `entries` holds const struct entry *. */
struct product_rates *product_rates_create(const struct model *model, const GPtrArray *entries);
void product_rates_destroy(struct product_rates *rates);
DEFINE_AUTO(product_rates)

/* Whether any of these products is known to take several kernels. A set of entries that was chosen
 * by kernel may then have a product's operations and only a part of its time. */
bool product_rates_may_be_split(const struct product_rates *rates, const struct profile *profile);

/* A size that keeps products from the tensor cores' fast kernels, which need each row of a matrix
 * to start at a multiple of 16 bytes. */
struct odd_size {
	int64_t size;
	int64_t multiple;         /* that it should be of */
	int64_t padded;           /* the size to use */
	struct product_rate rate; /* of the slow products that have it */
};

/* The costliest; `size` is 0 if there is none. */
struct odd_size product_rates_odd_size(const struct product_rates *rates);
/* A set of those slow products, in which any of the profile's can be looked up. */
GHashTable *odd_size_products(const struct product_rates *rates, const struct odd_size *odd);
/* The most that padding can do for them; 0 if the device's peak is not known. */
double odd_size_speedup(const struct odd_size *odd);
