#include "attrib/import/survey.h"

#include <glib.h>

#include "attrib/import/record_times.h"

#define MAX_DROPPED (INT64_C(1) << 40)

void survey_instant(struct survey *survey, int64_t instant_ns)
{
	if (!is_instant(instant_ns))
		return;
	if (!survey->first_ns)
		survey->first_ns = instant_ns;
	if (instant_ns - survey->first_ns <= MAX_RECORDED_DURATION_NS)
		survey->last_ns = MAX(survey->last_ns, instant_ns);
}

void survey_call(struct survey *survey, const struct spool_call *call)
{
	if (survey->calls++ == 0)
		survey->first_correlation = call->correlation;

	uint32_t distance = MIN(call->correlation - survey->first_correlation,
				survey->first_correlation - call->correlation);
	survey->correlation_span = MAX(survey->correlation_span, distance);
	survey_instant(survey, MAX(call->start_ns, call->end_ns));
}

void survey_operation(struct survey *survey, const struct spool_operation *operation)
{
	survey_instant(survey, operation->end_ns);
	if (!is_instant(operation->start_ns) || !is_instant(operation->end_ns))
		return;
	survey->first_work_ns = MIN(survey->first_work_ns ?: INT64_MAX, operation->start_ns);
	survey->last_work_ns = MAX(survey->last_work_ns, operation->end_ns);
}

void survey_range(struct survey *survey, const struct spool_range_event *range)
{
	survey_instant(survey, MAX(range->start_ns, range->end_ns));
}

void survey_checkpoint(struct survey *survey, const struct spool_checkpoint *checkpoint)
{
	survey_instant(survey, checkpoint->time_ns);
	if (is_instant(checkpoint->time_ns) && is_instant(checkpoint->settled_ns))
		survey->checkpoint = *checkpoint;
}

void survey_note(struct survey *survey, const struct spool_note *note)
{
	if (survey->note_count < SURVEY_MAX_NOTES)
		survey->notes[survey->note_count++] = *note;
	if ((note->cause == SPOOL_NOTE_CUPTI_STOPPED || note->cause == SPOOL_NOTE_WRITE_FAILED) &&
	    !survey->stopped_ns && is_instant(note->time_ns))
		survey->stopped_ns = note->time_ns;
}

void survey_dropped(struct survey *survey, const struct spool_dropped *dropped)
{
	survey->dropped =
		MIN(survey->dropped + (int64_t)MIN(dropped->count, MAX_DROPPED), MAX_DROPPED);
}

void survey_end(struct survey *survey, const struct spool_end *end)
{
	survey->exited = true;
	survey_instant(survey, end->time_ns);
}
