/* The values of keys, each kept once, and their order. keys.h finds an entry's. */
#pragma once

#include "attrib/model/entry.h"
#include "attrib/model/key_table.h"

/* Equal values of one key share one pointer, which lasts until the model's rules change. */
struct key_value {
	enum group_key key;
	uint32_t id;       /* dense among the model's values of this key, from 0 */
	bool is_none;      /* the key does not apply: a copy's grid, work outside any range */
	const char *label; /* never NULL: "softmax.cu:31", "128x1x1", "(no range)" */
	const char *text;  /* whole, for programs: a file's path; NULL if none or only a number */
	int64_t number;    /* phase, bytes, stream, ordinal, pid, tid, rank; a grid's threads */
	const struct site *site;     /* for site, caller and stack */
	const struct entry *example; /* its key leads to the kernel, shape, stack, process... */
};

/* The order in which people expect values: numbers rising, lines down a file, "none" last. */
int key_value_compare(const struct key_value *a, const struct key_value *b);

/* A value being described. Values are equal when their `identity` is, or lacking one their label.
 */
struct key_draft {
	struct key_value value;
	GString *identity;
	GString *label;
	bool label_is_text;
};

/* The values of one model. */
struct key_values *key_values_create(uint32_t entry_limit);
void key_values_destroy(struct key_values *values);

/* One draft at a time. Finishing gives the equal value that is kept already, or keeps this one. */
struct key_draft key_values_begin(struct key_values *values, enum group_key key,
				  const struct entry *example);
const struct key_value *key_values_finish(struct key_values *values, struct key_draft *draft);

/* Where the value of an entry is remembered; it holds NULL at first. */
const struct key_value **key_values_entry_slot(struct key_values *values, enum group_key key,
					       const struct entry *entry);
/* Likewise by the id of the one thing that decides the value, such as a site or a process. */
const struct key_value **key_values_source_slot(struct key_values *values, enum group_key key,
						uint32_t id);
