#include "attrib/present/headroom_words.h"

#include <math.h>

#include "attrib/present/phrases.h"

/* A sentence is printed if its row is this much of the GPU's time, and it holds for this much of
 * the row's. From WHOLE_PERCENT on it need not say for how much. */
#define NOTABLE_ROW_PERCENT 3
#define NOTABLE_PART_PERCENT 33
#define WHOLE_PERCENT 85
#define NOTABLE_PRODUCTS_PERCENT 10
#define LARGE_ROW_PERCENT 20 /* it keeps its rate on the first screen */

struct number_text phrase_percent(double share)
{
	double percent = CLAMP(share, 0, 1) * 100;
	bool needs_tenths = percent < 9.95 ? percent > 0 : percent < 25 && fmod(percent, 1) == 0.5;
	struct number_text text;

	if (percent > 0 && percent < 0.1)
		return (struct number_text){"<0.1%"};
	snprintf(text.text, sizeof text.text, "%.*f%%", needs_tenths, percent);
	return text;
}

/* Three digits: "412", "41.2", "0.41". */
static struct number_text phrase_figure(double value)
{
	struct number_text text;

	if (value >= 99.95)
		return format_count(llround(MIN(value, 1e18)));
	if (value < 0.005)
		return (struct number_text){"<0.01"};
	snprintf(text.text, sizeof text.text, "%.*f", value >= 9.995 ? 1 : 2, value);
	return text;
}

static void say_rate(struct fact *fact, const struct product_rate *rate)
{
	double gigaflops = rate->flops / (double)rate->ns;

	if (gigaflops < 100)
		fact_say(fact, "%s GFLOP/s", phrase_figure(gigaflops).text);
	else
		fact_say(fact, "%s TFLOP/s", phrase_figure(gigaflops / 1000).text);
}

static bool is_notable(const struct model *model, const struct row *row, int64_t part_ns)
{
	return is_percent_of(row->metrics.gpu_ns, NOTABLE_ROW_PERCENT,
			     model_totals(model)->metrics.gpu_ns) &&
	       is_percent_of(part_ns, NOTABLE_PART_PERCENT, row->metrics.gpu_ns);
}

static void say_part(struct fact *fact, const struct row *row, int64_t part_ns)
{
	if (!is_percent_of(part_ns, WHOLE_PERCENT, row->metrics.gpu_ns))
		fact_say(fact, "for %s of its time, ",
			 phrase_percent((double)part_ns / (double)row->metrics.gpu_ns).text);
}

/* ---- Matrix products ---- */

static bool may_part_kernels(const struct model *model, const struct key_list *keys)
{
	static const enum group_key by_kernel[] = {BY_KERNEL, BY_OPERATION, BY_GRID, BY_SHAPE};

	for (size_t i = 0; i < G_N_ELEMENTS(by_kernel); i++) {
		if (key_list_find(keys, by_kernel[i]) >= 0)
			return true;
	}
	return model_filter(model)->kernels != NULL;
}

static struct product_rates *whole_rates(const struct model *model, const struct key_list *keys,
					 const GPtrArray *entries)
{
	AUTO(product_rates) *rates = product_rates_create(model, entries);

	if (rates->total.flops <= 0 || (may_part_kernels(model, keys) &&
					product_rates_may_be_split(rates, model_profile(model))))
		return NULL;
	return g_steal_pointer(&rates);
}

struct product_rates *row_product_rates(const struct model *model, const struct key_list *keys,
					const struct row *row)
{
	return row->metrics.product_ns ? whole_rates(model, keys, row->entries) : NULL;
}

/* Beyond a peak, the data was in the cache or the arithmetic was of another kind. */
static void say_share_of_peak(struct fact *fact, const struct product_rate *rate)
{
	double ns = (double)rate->ns;

	if (!rate->has_peak || rate->least_ns > ns)
		return;
	if (rate->memory_ns > 1.5 * rate->compute_ns)
		fact_say(fact, ", %s of memory bandwidth",
			 phrase_percent(rate->memory_ns / ns).text);
	else
		fact_say(fact, ", %s of peak", phrase_percent(rate->compute_ns / ns).text);
}

static bool has_one_arithmetic(const GArray *sizes)
{
	for (guint i = 1; i < sizes->len; i++) {
		if (g_array_index(sizes, struct product_size, i).product.arithmetic !=
		    g_array_index(sizes, struct product_size, 0).product.arithmetic)
			return false;
	}
	return true;
}

void fact_say_products(struct fact *fact, const struct model *model, const struct key_list *keys,
		       const struct row *row)
{
	AUTO(product_rates) *rates = row_product_rates(model, keys, row);
	if (!rates)
		return;

	const struct profile_product *first =
		&g_array_index(rates->sizes, struct product_size, 0).product;
	say_part(fact, row, rates->total.ns);
	say_rate(fact, &rates->total);
	if (first->arithmetic && has_one_arithmetic(rates->sizes))
		fact_say(fact, " in %s", arithmetic_names[first->arithmetic]);
	say_share_of_peak(fact, &rates->total);
	fact_say(fact, ": ");
	fact_say(fact, "m=%s n=%s k=%s", format_count(first->m).text, format_count(first->n).text,
		 format_count(first->k).text);
	if (first->batch > 1)
		fact_say(fact, " batch=%s", format_count(first->batch).text);
	if (rates->sizes->len > 1)
		fact_say(fact, " and %s",
			 format_counted(rates->sizes->len - 1, "more size", "more sizes").text);
	fact->is_aside = !is_notable(model, row, rates->total.ns);
	fact->is_finding = is_percent_of(row->metrics.gpu_ns, LARGE_ROW_PERCENT,
					 model_totals(model)->metrics.gpu_ns);
}

void fact_say_odd_size(struct fact *fact, const struct model *model, const struct key_list *keys,
		       const struct row *row)
{
	AUTO(product_rates) *rates = row_product_rates(model, keys, row);
	struct odd_size odd = rates ? product_rates_odd_size(rates) : (struct odd_size){0};

	if (!odd.size)
		return;
	fact_say(fact, "%s is no multiple of %s, so it misses the fast kernels: pad it to %s",
		 format_count(odd.size).text, format_count(odd.multiple).text,
		 format_count(odd.padded).text);
	fact->is_aside = !is_notable(model, row, odd.rate.ns);
	fact->is_finding = true;
}

void describe_product_share(struct fact *fact, const struct fact_subject *subject)
{
	const struct model *model = subject->model;
	const struct metrics *totals = &model_totals(model)->metrics;
	AUTO(product_rates) *rates =
		totals->product_ns ? whole_rates(model, KEY_LIST(BY_SITE), model_entries(model))
				   : NULL;

	if (!rates)
		return;
	fact_say(fact, "Matrix products of known size take %s of GPU time, at ",
		 format_share(totals->product_ns, totals->gpu_ns).text);
	say_rate(fact, &rates->total);
	fact->is_aside =
		!is_percent_of(totals->product_ns, NOTABLE_PRODUCTS_PERCENT, totals->gpu_ns);
}

/* ---- Other kernels ---- */

static void say_low_occupancy(struct fact *fact, const struct profile_shape *shape,
			      const struct occupancy *occupancy)
{
	int64_t shared = (int64_t)shape->static_shared_bytes + shape->dynamic_shared_bytes;

	if (occupancy->limit == LIMIT_REGISTERS)
		fact_say(fact, "%u registers leave", shape->registers);
	else if (occupancy->limit == LIMIT_CACHE_PREFERENCE)
		fact_say(fact, "its preference for cache leaves");
	else if (occupancy->limit == LIMIT_SHARED_MEMORY)
		fact_say(fact, "%s of shared memory leaves", format_bytes(shared).text);
	else
		fact_say(fact, "blocks of %s threads leave", format_dimensions(shape->block).text);
	fact_say(fact, " %s occupancy", phrase_percent(occupancy->share).text);
}

static void say_both_shares(struct fact *fact, const struct usage *usage)
{
	fact_say(fact, "at %s of memory bandwidth and %s of compute",
		 phrase_percent(usage->memory).text, phrase_percent(usage->compute).text);
}

static void say_finding(struct fact *fact, const struct profile *profile,
			const struct finding *finding)
{
	const struct usage *usage = &finding->measured.usage;

	switch (finding->obstacle) {
	case OBSTACLE_NONE:
		break;
	case OBSTACLE_MEMORY:
		fact_say(fact, "at %s of memory bandwidth: move fewer bytes",
			 phrase_percent(usage->memory).text);
		break;
	case OBSTACLE_CACHE:
		fact_say(fact, "at %s of cache bandwidth: make fewer or wider accesses",
			 phrase_percent(usage->cache).text);
		break;
	case OBSTACLE_COMPUTE:
		fact_say(fact, "at %s of peak compute: do fewer or cheaper operations",
			 phrase_percent(usage->compute).text);
		break;
	case OBSTACLE_FEW_BLOCKS:
		fact_say(fact, "%s for %u multiprocessors",
			 format_counted((int64_t)finding->occupancy.blocks, "block", "blocks").text,
			 finding->occupancy.multiprocessors);
		break;
	case OBSTACLE_OCCUPANCY:
		say_low_occupancy(fact,
				  profile_shape(profile, finding->example->summary->key.shape),
				  &finding->occupancy);
		if (finding->measured.ns) {
			fact_say(fact, ", ");
			say_both_shares(fact, usage);
		}
		break;
	case OBSTACLE_LATENCY:
		say_both_shares(fact, usage);
		fact_say(fact, ": near neither limit");
		break;
	}
}

void describe_headroom(struct fact *fact, const struct fact_subject *subject)
{
	struct finding finding = finding_of(subject->model, subject->row->entries);

	if (finding.obstacle == OBSTACLE_NONE)
		return;
	say_part(fact, subject->row, finding.ns);
	say_finding(fact, model_profile(subject->model), &finding);
	/* What someone went to the trouble of measuring is worth a line in a small row too. */
	fact->is_aside = finding.measured.ns
				 ? !is_percent_of(finding.ns, NOTABLE_PART_PERCENT,
						  subject->row->metrics.gpu_ns)
				 : !is_notable(subject->model, subject->row, finding.ns);
	fact->is_finding = true;
}

/* ---- Operations ---- */

const struct profile_key *row_leading_key(const struct row *row)
{
	const struct entry *leading = row->entries->pdata[0];

	for (guint i = 1; i < row->entries->len; i++) {
		const struct entry *entry = row->entries->pdata[i];

		if (entry->summary->gpu_ns > leading->summary->gpu_ns)
			leading = entry;
	}
	return &leading->summary->key;
}

void phrase_add_occupancy(GString *list, const struct model *model, const struct row *row)
{
	static const char *const causes[] = {"", " (registers)", " (shared memory)",
					     " (block size)", " (cache preference)"};
	struct occupancy occupancy;

	if (occupancy_of(model_profile(model), row_leading_key(row), &occupancy))
		phrase_add(list, "%s occupancy%s, %s waves", phrase_percent(occupancy.share).text,
			   causes[occupancy.limit], phrase_figure(occupancy.waves).text);
}

void describe_local_memory(struct fact *fact, const struct fact_subject *subject)
{
	uint32_t bytes =
		profile_kernel(model_profile(subject->model), row_leading_key(subject->row)->kernel)
			->local_bytes;

	if (bytes)
		FACT_SAY_AMOUNTS(fact, "{local_bytes} of local memory a thread", bytes);
	fact->is_aside = true;
}

void describe_measurement(struct fact *fact, const struct fact_subject *subject)
{
	struct mean_usage measured = usage_of_entries(subject->model, subject->row->entries);

	if (!measured.ns)
		return;
	say_part(fact, subject->row, measured.ns);
	say_both_shares(fact, &measured.usage);
	fact_say(fact, " with %s achieved occupancy",
		 phrase_percent(measured.usage.occupancy).text);
	fact->is_aside = true;
}

void fact_say_channel(struct fact *fact, const struct model *model, const struct row *operation)
{
	enum channel channel = CHANNEL_NONE;
	double used_ns = 0;
	int64_t known_ns = 0;

	for (guint i = 0; i < operation->entries->len; i++) {
		const struct profile_summary *summary =
			((const struct entry *)operation->entries->pdata[i])->summary;
		struct transfer_usage usage = transfer_usage_of(model_profile(model), summary);

		if (usage.channel == CHANNEL_NONE)
			continue;
		channel = usage.channel;
		used_ns += usage.share * (double)summary->gpu_ns;
		amount_add(&known_ns, summary->gpu_ns);
	}
	if (is_percent_of(known_ns, WHOLE_PERCENT, operation->metrics.gpu_ns))
		fact_say(fact, " (%s of %s)", phrase_percent(used_ns / (double)known_ns).text,
			 channel == CHANNEL_LINK ? "the PCIe link" : "memory bandwidth");
}

/* ---- Lists of sites ---- */

static void describe_site_products(struct fact *fact, const struct fact_subject *subject)
{
	fact_say_products(fact, subject->model, KEY_LIST(BY_SITE), subject->row);
}

static void describe_site_odd_size(struct fact *fact, const struct fact_subject *subject)
{
	fact_say_odd_size(fact, subject->model, KEY_LIST(BY_SITE), subject->row);
}

static void add_sentences(GPtrArray *sentences, const struct model *model, const struct row *site,
			  bool wants_asides)
{
	static const struct fact_type types[] = {{.describe = describe_site_products},
						 {.describe = describe_site_odd_size},
						 {.describe = describe_headroom}};
	g_autoptr(GPtrArray) facts = facts_collect(
		types, G_N_ELEMENTS(types), &(struct fact_subject){.model = model, .row = site});

	for (guint i = 0; i < facts->len; i++) {
		if (wants_asides || !((const struct fact *)facts->pdata[i])->is_aside)
			g_ptr_array_add(sentences, fact_text(facts->pdata[i], false));
	}
}

GPtrArray *headroom_sentences(const struct model *model, const struct row *site)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

	add_sentences(sentences, model, site, true);
	return sentences;
}

GPtrArray *headroom_line_sentences(const struct model *model, const struct file_cost *file,
				   const struct line_cost *line)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) own = g_ptr_array_new();

	for (guint i = 0; line->self.launches && i < line->entries->len; i++) {
		const struct entry *entry = line->entries->pdata[i];

		if (entry->site->line == line->line &&
		    g_strcmp0(entry->site->path, file->path) == 0)
			g_ptr_array_add(own, (void *)entry);
	}

	AUTO(table) *sites = table_of_entries(model, own, KEY_LIST(BY_SITE));
	for (size_t i = 0; i < sites->count; i++)
		add_sentences(sentences, model, sites->rows[i], false);
	return sentences;
}

bool row_roofline_point(const struct model *model, const struct row *site,
			struct roofline_point *point)
{
	AUTO(product_rates) *rates = row_product_rates(model, KEY_LIST(BY_SITE), site);

	*point = roofline_point_of(model, site->entries);
	return (point->is_measured || rates) &&
	       is_percent_of(point->ns, NOTABLE_PART_PERCENT, site->metrics.gpu_ns);
}

static void measured_site_clear(void *site)
{
	g_ptr_array_unref(((struct measured_site *)site)->sentences);
}

GArray *measured_sites(const struct model *model)
{
	AUTO(table) *table = table_create(model, KEY_LIST(BY_SITE));
	GArray *sites = g_array_new(false, false, sizeof(struct measured_site));

	g_array_set_clear_func(sites, measured_site_clear);
	for (size_t i = 0; i < table->count; i++) {
		const struct row *row = table->rows[i];
		struct measured_site site = {row->values[0]->site,
					     usage_of_entries(model, row->entries), NULL};

		if (!site.measured.ns)
			continue;
		site.sentences = headroom_sentences(model, row);
		g_array_append_val(sites, site);
	}
	return sites;
}
