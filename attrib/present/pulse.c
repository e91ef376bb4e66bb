#include "attrib/present/pulse.h"

#include "attrib/present/phrases.h"

/* The newest work is still on its way, so the time since the last of it is not known to be idle. */
#define IN_FLIGHT_NS 500000000

static void add_busy_share(GString *text, const struct model *model, const struct outlook *outlook)
{
	const struct model_totals *totals = model_totals(model);
	int64_t busy_ns = totals->busy_ns / MAX(totals->devices, 1);
	int64_t whole_ns =
		totals->elapsed_ns - CLAMP(totals->end_ns - totals->last_ns, 0, IN_FLIGHT_NS);

	if (outlook && outlook->loop) {
		busy_ns = outlook->verdict.busy_ns;
		whole_ns = outlook->verdict.step_ns;
	}
	if (busy_ns > 0)
		phrase_add(text, "GPU busy %s", format_share(busy_ns, MAX(whole_ns, busy_ns)).text);
	else
		phrase_add(text, "no GPU work");
}

/* Of the process and device that hold most now. */
static void add_memory(GString *text, const struct profile *profile)
{
	g_autofree int64_t *held_bytes =
		g_new0(int64_t, profile_count(profile, TABLE_MEMORY_SPACES) + 1);
	uint32_t fullest = 0;

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_MEMORY_HOLDINGS); id++) {
		const struct profile_memory_holding *holding = profile_memory_holding(profile, id);
		const struct profile_memory_origin *origin =
			profile_memory_origin(profile, holding->origin);
		const struct profile_memory_space *space =
			profile_memory_space(profile, origin->space);

		if (holding->moment != MOMENT_END || origin->holder != HOLDER_PROGRAM ||
		    space->memory != MEMORY_DEVICE ||
		    !profile_process(profile, space->process)->is_running)
			continue;
		amount_add(&held_bytes[origin->space], holding->bytes);
		if (held_bytes[origin->space] > held_bytes[fullest])
			fullest = origin->space;
	}
	if (fullest)
		phrase_add(text, "holds %s", format_bytes(held_bytes[fullest]).text);
}

char *phrase_pulse(const struct model *model, const struct outlook *outlook)
{
	g_autoptr(GString) parts = g_string_new(NULL);

	/* The GPU may well be busy, and blocks may come and go. */
	if (model_is_stopped(model))
		return g_strdup("Not recording; `attrib start` begins");
	if (outlook && outlook->loop)
		phrase_add(parts, "%s a step", format_time(loop_step_ns(outlook->loop)).text);
	add_busy_share(parts, model, outlook);
	add_memory(parts, model_profile(model));
	return g_strdup_printf("Last %s: %s", format_time(model_totals(model)->elapsed_ns).text,
			       parts->str);
}
