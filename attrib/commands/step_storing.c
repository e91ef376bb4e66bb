#include "attrib/commands/step_storing.h"

#include "attrib/model/loops/stored_steps.h"
#include "attrib/model/model.h"
#include "attrib/profile/memo.h"
#include "attrib/util/interrupt.h"

void store_steps(const char *path)
{
	struct error ignored;
	AUTO(profile) *profile =
		memo_has_room(path) && !interrupt_requested() ? profile_open(path, &ignored) : NULL;

	if (!profile)
		return;

	AUTO(site_rules) *rules = site_rules_create();
	site_rules_add_stored(rules, profile);

	AUTO(model) *model = model_create(profile, rules, NULL, &ignored);
	const struct loops *loops = model ? model_loops(model, &ignored) : NULL;
	if (loops)
		stored_steps_write(profile, loops->all);
}
