#include "attrib/model/loops/loop.h"

#include <math.h>
#include <stdlib.h>

static void add_up_steps(struct loop *loop)
{
	for (guint i = 0; i < loop->steps->len; i++) {
		const struct step *step = loop_step(loop, i);

		loop->count += step->count;
		if (i < loop->first_steady)
			continue;
		loop->steady_count += step->count;
		loop->steady_events += step->events;
		amount_add(&loop->steady_ns, step->duration_ns);
	}
}

struct loop *loop_create(uint32_t process, struct step_list *list, const struct site *place,
			 struct site_resolver *resolver)
{
	struct loop *loop = g_new(struct loop, 1);
	guint first_steady = steps_find_warmup(list->steps);

	*loop = (struct loop){
		.process = process,
		.label = place->path
				 ? g_strdup_printf("%s:%u", site_file_label(resolver, place->file),
						   place->line)
				 : g_strdup(place->label),
		.path = g_strdup(place->path),
		.line = place->line,
		.function = g_strdup(place->function),
		.first_steady = first_steady,
		.median_ns = steps_quantile_ns(list->steps, first_steady, 0.5),
		.lead_in_ns = list->lead_in_ns,
		.steady = {g_array_index(list->steps, struct step, first_steady).first_call_ns,
			   list->last_call_ns + 1},
		.digest = list->digest,
	};
	loop->steps = g_steal_pointer(&list->steps);
	add_up_steps(loop);
	return loop;
}

void loop_destroy(struct loop *loop)
{
	if (!loop)
		return;
	g_array_unref(loop->steps);
	g_free(loop->label);
	g_free(loop->path);
	g_free(loop->function);
	g_free(loop);
}

struct time_window loop_calls_of(const struct loop *loop, guint first, guint end)
{
	return (struct time_window){loop_step(loop, first)->first_call_ns,
				    end < loop->steps->len ? loop_step(loop, end)->first_call_ns
							   : loop->steady.to_ns};
}

int64_t loop_step_number(const struct loop *loop, guint index)
{
	int64_t number = 1;

	for (guint i = 0; i < index; i++)
		number += loop_step(loop, i)->count;
	return number;
}

guint loop_typical_step(const struct loop *loop)
{
	double events = (double)loop->steady_events / (double)loop->steady_count;
	double least = INFINITY;
	guint typical = loop->first_steady;

	/* A joined element would show several steps. */
	for (guint i = loop->first_steady; i < loop->steps->len && loop_step(loop, i)->count == 1;
	     i++) {
		const struct step *step = loop_step(loop, i);
		double distance = (double)llabs(step->duration_ns - loop->median_ns) /
					  (double)MAX(loop->median_ns, 1) +
				  fabs((double)step->events - events) / MAX(events, 1) / 4;

		if (distance < least) {
			least = distance;
			typical = i;
		}
	}
	return typical;
}
