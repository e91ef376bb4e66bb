/* What all reading commands share: the filters, the user-code options, and opening their FILEs.
 *
 *	struct settings { ...; struct reading_options reading; };
 *	static const struct option_group groups[] = {
 *		{"Options", options, 0}, READING_GROUPS(struct settings, reading), {0}};
 *
 *	AUTO(reading) *reading = NULL;
 *	int status = reading_open(&my_command, &settings->reading, count, operands, &reading);
 */
#pragma once

#include "attrib/commands/command.h"
#include "attrib/model/model.h"

struct reading_options {
	struct model_filter filter;
	GPtrArray *library;
	GPtrArray *user;
	GPtrArray *source_map;
	const char *sites;
};

/* For the commands that have --by. */
struct naming_options {
	bool fold;
	bool unfold;
	struct option_count range_depth;
};

extern const struct option_spec reading_naming_options[];
extern const struct option_spec reading_filter_options[];
extern const struct option_spec reading_user_code_options[];

#define READING_GROUPS(settings, member)                                                           \
	{"Filters", reading_filter_options, offsetof(settings, member)},                           \
	{                                                                                          \
		"User code", reading_user_code_options, offsetof(settings, member)                 \
	}

#define NAMING_GROUP(settings, member)                                                             \
	{                                                                                          \
		"Names of ranges", reading_naming_options, offsetof(settings, member)              \
	}

struct reading {
	struct profile *profile;
	struct site_rules *rules; /* the profile's, then the .attribrc's, then the options' */
	struct model *model;
	char *label; /* of the files, for titles */
};

/* Returns STATUS_OK and sets `*reading`, or prints what is wrong and returns the exit status.
 * `options` must outlast the reading. */
int reading_open(const struct command *command, const struct reading_options *options,
		 int operand_count, char **operands, struct reading **reading);
/* The two steps of that, which print nothing. A failure of the first is wrong usage. */
bool reading_check_options(const struct reading_options *options, struct error *err);
struct reading *reading_create(const struct reading_options *options, int operand_count,
			       char **operands, struct error *err);
void reading_destroy(struct reading *reading);
DEFINE_AUTO(reading)

/* Makes two readings choose their sites by the best rule that both support. */
bool reading_choose_sites_alike(struct reading *one, struct reading *other, struct error *err);

/* Call before reading_open. Numbers are folded for people, and exact for programs. A failure is
 * wrong usage. */
bool reading_set_naming(struct reading_options *options, const struct naming_options *naming,
			bool is_for_people, struct error *err);

/* Call before reading_open. Reads the value of --by; NULL gives the default keys. A failure is
 * wrong usage. */
bool reading_parse_keys(struct reading_options *options, const char *by, struct key_list *keys,
			struct error *err);

/* Prints the model's warnings on stderr, for formats that have no place for them. */
void reading_note_warnings(const struct reading *reading);
