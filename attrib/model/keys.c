#include "attrib/model/keys.h"

#include "attrib/model/key_describe.h"

/* A large job has far more entries than processes or streams, which decide these keys. */
static const struct key_value **slot_of(struct key_values *values, const struct entry *entry,
					enum group_key key)
{
	if (key == BY_PROCESS || key == BY_RANK)
		return key_values_source_slot(values, key, entry->summary->key.process);
	if (key == BY_DEVICE)
		return key_values_source_slot(values, key, entry->summary->key.stream);
	return key_values_entry_slot(values, key, entry);
}

const struct key_value *entry_value(const struct model *model, const struct entry *entry,
				    enum group_key key)
{
	struct key_values *values = model_key_values(model);
	const struct key_value **slot = slot_of(values, entry, key);

	if (!*slot) {
		struct key_draft draft = key_values_begin(values, key, entry);

		key_describe(&draft, model, entry);
		*slot = key_values_finish(values, &draft);
	}
	return *slot;
}

const struct key_value *site_value(const struct model *model, const struct site *site)
{
	struct key_values *values = model_key_values(model);
	const struct key_value **slot = key_values_source_slot(values, BY_SITE, site->id);

	if (!*slot) {
		struct key_draft draft = key_values_begin(values, BY_SITE, NULL);

		key_describe_site(&draft, site);
		*slot = key_values_finish(values, &draft);
	}
	return *slot;
}
