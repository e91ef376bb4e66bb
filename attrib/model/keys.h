/* The keys of --by, and each entry's value under them. */
#pragma once

#include "attrib/model/model.h"

enum group_key {
	BY_SITE,
	BY_CALLER, /* one user frame further out; a site with no caller stands for itself */
	BY_KERNEL,
	BY_CALL,
	BY_FUNCTION,
	BY_FILE,
	BY_STACK,
	BY_GRID,
	BY_RANGE,
	BY_PHASE,
	BY_SIZE,
	BY_STREAM,
	BY_DEVICE,
	BY_PROCESS,
	BY_THREAD,
	BY_OPERATION, /* each kernel, each kind of copy, memsets, and each other driver call */
	BY_RANK,
	BY_COUNT,
	/* No key of --by: as BY_GRID, and by registers and shared memory too. */
	BY_SHAPE = BY_COUNT,
	BY_LIMIT,
};

/* In the enum's order, NULL-terminated. */
extern const char *const group_key_names[];

struct key_list {
	enum group_key keys[BY_COUNT];
	size_t count;
};
#define KEY_LIST(...)                                                                              \
	(&(const struct key_list){                                                                 \
		{__VA_ARGS__}, sizeof((enum group_key[]){__VA_ARGS__}) / sizeof(enum group_key)})

/* Reads "site,grid". A failure is wrong usage. */
bool key_list_parse(const char *text, struct key_list *list, struct error *err);
/* The position of `key`, or -1. */
int key_list_find(const struct key_list *list, enum group_key key);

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

const struct key_value *entry_value(const struct model *model, const struct entry *entry,
				    enum group_key key);
/* The BY_SITE value of any site of a chain: one for each (file, line, call). */
const struct key_value *site_value(const struct model *model, const struct site *site);

/* The order in which people expect values: numbers rising, lines down a file, "none" last. */
int key_value_compare(const struct key_value *a, const struct key_value *b);

/* "host to device", "pageable"; NULL where it is not known. */
const char *copy_direction_name(uint32_t direction);
const char *memory_kind_name(uint32_t kind);
/* "kernel", "copy", "memset", "sync", "alloc", "free", "call", "range" */
const char *event_kind_name(uint32_t kind);

/* For model.c. */
struct key_values *key_values_create(uint32_t entry_limit);
void key_values_destroy(struct key_values *values);
struct key_values *model_key_values(const struct model *model);
