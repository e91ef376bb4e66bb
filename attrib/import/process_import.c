#include "attrib/import/process_import.h"

#include <inttypes.h>

#include "attrib/import/notes.h"
#include "attrib/import/record_kinds.h"
#include "attrib/import/record_times.h"
#include "attrib/import/spool/liveness.h"
#include "attrib/util/interrupt.h"
#include "attrib/util/progress.h"

#define RECORDS_BETWEEN_CHECKS 1024
#define MAX_COMMAND_BYTES 65536
/* The first reading is the quicker by about this much. */
#define SECOND_READING_WEIGHT 4
/* A running process's work that has had no time for longer than this shows as untimed. */
#define IN_FLIGHT_NS INT64_C(10000000000)
/* A checkpoint of the hook's that lags by more than this tells of a call that has not returned. */
#define OPEN_CALL_NS 150000000

struct spool_pass {
	struct process_import *import;
	struct spool_reader *reader; /* during a segment */
	struct definitions *definitions;
	struct graphs *graphs;
	struct samples *samples;
	struct range_rows *ranges;
	struct watchers *watchers;
	struct join *join; /* these two are NULL before the first segment, as `process` is 0 */
	struct memory_import *memory;
	uint64_t records;
	GArray *read_again; /* the bytes of a spool of such records; NULL if none is saved */

	struct survey survey;
	struct spool_header header;
	uint32_t process;
	uint64_t offset;
	size_t window;
};

static bool carry_on(struct spool_pass *reading, uint64_t work_done, struct error *err)
{
	const struct process_import *import = reading->import;

	progress_show("Making the profile",
		      import->bytes_done + work_done / (1 + SECOND_READING_WEIGHT),
		      import->bytes_in_all);
	return !interrupt_requested() || error_set(err, "interrupted");
}

/* Symbolizing one stack can take longer than reading a million launches. */
static bool time_to_check(struct spool_pass *reading, const struct spool_record *record)
{
	return reading->records++ % RECORDS_BETWEEN_CHECKS == 0 || record->kind == SPOOL_STACK;
}

static bool read_definitions(struct spool_pass *reading, struct error *err)
{
	struct spool_reader *reader = reading->reader;
	const struct first_reading first = {&reading->survey, reading->definitions,
					    reading->samples, reading->ranges, reading->watchers};

	for (const struct spool_record *record; (record = spool_reader_next(reader));) {
		if (time_to_check(reading, record) &&
		    !carry_on(reading, spool_reader_offset(reader), err))
			return false;
		if (!record_read_first(&first, record)) {
			spool_reader_reject(reader, record);
			break;
		}
		if (reading->read_again && record_is_read_again(record))
			g_array_append_vals(reading->read_again, record, record->size);
	}
	return true;
}

static bool read_events(struct spool_pass *reading, struct error *err)
{
	struct join *join = reading->join;
	struct memory_import *memory = reading->memory;
	struct spool_reader *reader = reading->reader;
	const struct second_reading second = {reading->definitions, reading->samples,
					      reading->graphs, join, memory};

	spool_reader_rewind(reader);
	for (const struct spool_record *record; (record = spool_reader_next(reader));) {
		uint64_t work = spool_reader_size(reader) +
				spool_reader_offset(reader) * SECOND_READING_WEIGHT;
		if (time_to_check(reading, record) &&
		    !(join_check(join, err) && memory_import_check(memory, err) &&
		      carry_on(reading, work, err)))
			return false;
		if (!record_read_second(&second, record)) {
			spool_reader_reject(reader, record);
			break;
		}
	}
	return join_check(join, err) && memory_import_check(memory, err) &&
	       stack_namer_check(reading->import->namer, err);
}

static char *command_of(struct spool_pass *reading)
{
	size_t length;
	const char *arguments = definitions_string(reading->definitions,
						   reading->survey.process.arguments, &length);
	g_autoptr(GPtrArray) argv = g_ptr_array_new();

	for (size_t at = 0; at < MIN(length, MAX_COMMAND_BYTES); at += strlen(arguments + at) + 1)
		g_ptr_array_add(argv, (char *)arguments + at);
	if (argv->len == 0)
		return g_strdup(definitions_string(reading->definitions,
						   reading->survey.process.program, NULL));
	g_ptr_array_add(argv, NULL);
	return run_description_quote((char **)argv->pdata);
}

/* A killed process does not say when it died, but the launcher saw its own child's end. */
static int64_t end_of(const struct spool_pass *reading)
{
	const struct run_description *description = reading->import->description;
	const struct survey *survey = &reading->survey;
	int64_t run_end_ns = description->run.start_ns + description->run.elapsed_ns;
	bool seen_to_die = !survey->exited && description->signal &&
			   description->program_pid == reading->header.pid;

	if (seen_to_die && is_instant(run_end_ns) &&
	    run_end_ns - survey->first_ns <= MAX_RECORDED_DURATION_NS)
		return MAX(run_end_ns, survey->last_ns);
	return survey->last_ns;
}

/* A running process has not ended abruptly, and its exit handler may have run. */
static void describe_process(struct spool_pass *reading, bool is_running)
{
	const struct process_import *import = reading->import;
	struct survey *survey = &reading->survey;
	const char *host = definitions_string(reading->definitions, survey->process.host, NULL);
	g_autofree char *command = command_of(reading);

	if (!survey->first_ns)
		survey_instant(survey, 1);
	struct profile_process process = {
		.run = import->run,
		.pid = reading->header.pid,
		.host = host ? host : import->description->run.host,
		.command = command,
		.rank = survey->process.rank >= 0 ? survey->process.rank
						  : import->description->run.rank,
		.start_ns = survey->first_ns,
		.end_ns = end_of(reading),
		.stopped_ns = survey->stopped_ns,
		.dropped = survey->dropped,
		.ending = survey->fault.head.size        ? ENDING_DEVICE_FAULT
			  : survey->exited || is_running ? ENDING_NORMAL
							 : ENDING_ABRUPT,
		.driver_version = survey->cuda.driver_version,
		.cupti_version = survey->cuda.cupti_version,
		.is_running = is_running,
	};

	if (reading->process)
		profile_replace_process(import->writer, reading->process, &process);
	else
		reading->process = profile_add_process(import->writer, &process);
	definitions_add_rows(reading->definitions, reading->process);
}

/* A window no larger than the spool needs keeps a thousand small ranks quick. */
static size_t fit_window(size_t window, const struct survey *survey)
{
	uint64_t needed = MIN(2 * (uint64_t)survey->correlation_span + 1, 1024 * survey->calls);

	while (window / 2 >= MAX(needed, 1))
		window /= 2;
	return window;
}

static void note_ending_of_file(const struct spool_pass *reading, uint32_t process)
{
	struct profile_writer *writer = reading->import->writer;
	uint64_t offset = spool_reader_offset(reading->reader);
	uint64_t lost = spool_reader_size(reading->reader) - offset;
	enum spool_ending ending = spool_reader_ending(reading->reader);

	if (spool_reader_is_running(reading->reader) && reading->import->description->is_running)
		return;
	if (spool_reader_is_running(reading->reader))
		import_note(writer, process, NOTE_STILL_RUNNING);
	else if (ending == SPOOL_READ_CUT)
		import_note(writer, process,
			    "The spool is cut short, inside a record at byte %" PRIu64
			    ". Whatever followed is missing.",
			    offset);
	else if (ending != SPOOL_READ_WHOLE)
		import_note(writer, process,
			    "The spool %s at byte %" PRIu64 ", so the work in its last %" PRIu64
			    " bytes is missing.",
			    ending == SPOOL_READ_DAMAGED ? "is damaged" : "could not be read",
			    offset, lost);
}

/* Rings are on the process's own host, where only a launcher that lived has emptied them. */
static void note_other_host(struct spool_pass *reading, uint32_t process)
{
	struct process_import *import = reading->import;
	const char *host = profile_process(profile_writer_rows(import->writer), process)->host;
	const struct profile_run *run = &import->description->run;
	bool salvaged = run->exit_status >= 0 && g_strcmp0(host, run->host) == 0;

	if (reading->survey.exited || salvaged || !host_is_another(host) ||
	    !reading->header.rings[0])
		return;
	import->results.has_more_elsewhere = true;
	if (import->description->is_running)
		return;
	import_note(
		import->writer, process,
		"The process ran on another host, and its last calls may be missing: it may still "
		"be running, or have left them in that host's memory. Once it has ended, `attrib "
		"recover -f` on that host makes a whole profile.");
}

static void note_late_records(struct profile_writer *writer, uint32_t process,
			      struct late_records late)
{
	if (late.count)
		import_note(writer, process,
			    "%" PRIu64
			    " GPU records came too long after their calls to be matched, so those "
			    "operations count as untimed and %.3f ms of GPU time is missing. Leave "
			    "CUPTI's thread some CPU time, or record less with --capture-range.",
			    late.count, (double)late.gpu_ns / 1e6);
}

static void add_notes(struct spool_pass *reading, uint32_t process)
{
	struct profile_writer *writer = reading->import->writer;
	const struct survey *survey = &reading->survey;
	const char *fault = definitions_string(reading->definitions, survey->fault.name, NULL);

	for (size_t i = 0; i < survey->note_count; i++) {
		const struct spool_note *note = &survey->notes[i];
		const char *text = definitions_string(reading->definitions, note->text, NULL);
		bool is_told = note->cause == SPOOL_NOTE_DEEP_RANGES &&
			       range_rows_leaks_explain_depth(reading->ranges);

		if (text && !is_told)
			import_note(writer, process, "%s", text);
	}
	if (fault)
		import_note(writer, process, "The device reported %.100s.", fault);
	if (reading->reader)
		note_ending_of_file(reading, process);
	note_other_host(reading, process);
	if (definitions_flaws(reading->definitions))
		import_note(writer, process,
			    "The spool has records that make no sense, so some work is missing or "
			    "has no site. It was probably damaged.");
}

struct spool_pass *spool_pass_create(struct process_import *import,
				     const struct spool_header *header)
{
	struct spool_pass *reading = g_new0(struct spool_pass, 1);
	struct definitions *definitions = definitions_create(import->writer, import->namer);

	reading->import = import;
	reading->definitions = definitions;
	reading->graphs = graphs_create(definitions);
	reading->samples = samples_create(import->writer, definitions, import->namer);
	reading->ranges = range_rows_create(import->writer, definitions, import->limits.backlog);
	reading->watchers = watchers_create(import->writer, definitions);
	reading->header = *header;
	reading->window = import->limits.window;
	reading->survey.process.rank = -1;
	survey_instant(&reading->survey, header->start_ns);
	if (import->saves_checkpoints)
		reading->read_again =
			g_array_append_vals(g_array_new(false, false, 1), header, sizeof *header);
	return reading;
}

void spool_pass_destroy(struct spool_pass *reading)
{
	if (!reading)
		return;
	memory_import_destroy(reading->memory);
	join_destroy(reading->join);
	watchers_destroy(reading->watchers);
	range_rows_destroy(reading->ranges);
	samples_destroy(reading->samples);
	graphs_destroy(reading->graphs);
	definitions_destroy(reading->definitions);
	g_clear_pointer(&reading->read_again, g_array_unref);
	g_free(reading);
}

static void start_join(struct spool_pass *reading)
{
	reading->join = join_create(&(struct join_setup){
		.writer = reading->import->writer,
		.definitions = reading->definitions,
		.graphs = reading->graphs,
		.ranges = reading->ranges,
		.watchers = reading->watchers,
		.limits = {reading->window, reading->import->limits.backlog},
		.process = reading->process,
		.start_ns = reading->survey.first_ns,
	});
	reading->memory = memory_import_create(reading->import->writer, reading->definitions,
					       reading->process);
}

static bool read_segment(struct spool_pass *reading, bool is_last, bool is_running,
			 struct error *err)
{
	struct import_results *results = &reading->import->results;

	if (reading->reader && !read_definitions(reading, err))
		return false;
	describe_process(reading, is_running);
	range_rows_settle(reading->ranges, reading->process);
	if (is_last)
		range_rows_note_leaks(reading->ranges, reading->process);
	if (is_last && !reading->join)
		reading->window = fit_window(reading->window, &reading->survey);
	if (!reading->join)
		start_join(reading);
	join_see_process(reading->join);
	results->first_ns = MIN(results->first_ns ?: INT64_MAX, reading->survey.first_ns);
	results->last_ns = MAX(results->last_ns, end_of(reading));
	if (reading->survey.first_work_ns)
		results->work = (struct time_window){
			MIN(results->work.from_ns ?: INT64_MAX, reading->survey.first_work_ns),
			MAX(results->work.to_ns, reading->survey.last_work_ns)};
	results->capture_began |= reading->survey.capture_began;
	results->was_blind |= reading->survey.was_blind;
	return !reading->reader || read_events(reading, err);
}

bool spool_pass_read(struct spool_pass *reading, struct spool_reader *reader, uint64_t length,
		     struct error *err)
{
	spool_reader_set_part(reader, reading->offset, length);
	reading->reader = reader;

	bool was_read = read_segment(reading, false, true, err);
	reading->reader = NULL;
	reading->offset = spool_reader_offset(reader);
	range_rows_forget_before(reading->ranges, reading->survey.checkpoint.settled_ns);
	return was_read;
}

/* No process of another host can be seen, but its launcher can be known to run. Nor can one that
 * began after the spools were listed, and ran on at the checkpoint. */
static bool is_running(struct spool_pass *reading, const struct spool_reader *reader)
{
	const struct run_description *description = reading->import->description;

	return (reader && spool_reader_is_running(reader)) ||
	       (description->is_running && (!reader || host_is_another(description->run.host)));
}

bool spool_pass_finish(struct spool_pass *reading, struct spool_reader *reader, struct error *err)
{
	struct process_import *import = reading->import;
	bool runs_on = is_running(reading, reader);

	if (reader)
		spool_reader_set_part(reader, reading->offset, UINT64_MAX);
	reading->reader = reader;
	if (!read_segment(reading, true, runs_on, err))
		return false;
	/* One that outlives its program is not looked at again, so all its launches count. */
	if (runs_on && import->description->is_running)
		join_forget_in_flight(reading->join, g_get_real_time() * 1000 - IN_FLIGHT_NS);
	join_finish(reading->join);
	memory_import_finish(reading->memory, end_of(reading));
	samples_finish(reading->samples, reading->process);
	add_notes(reading, reading->process);
	note_late_records(import->writer, reading->process, join_late_records(reading->join));
	import->bytes_done += reader ? spool_reader_size(reader) : 0;
	reading->reader = NULL;
	return join_check(reading->join, err);
}

uint32_t spool_process_row(const struct profile *rows, const struct spool_header *header,
			   uint32_t from)
{
	for (uint32_t id = from; id <= profile_count(rows, TABLE_PROCESSES); id++)
		if (profile_process(rows, id)->pid == header->pid &&
		    profile_process(rows, id)->start_ns == header->start_ns)
			return id;
	return 0;
}

const struct spool_header *spool_pass_header(const struct spool_pass *reading)
{
	return &reading->header;
}

uint32_t spool_pass_row(const struct spool_pass *reading)
{
	return reading->process;
}

uint64_t spool_pass_offset(const struct spool_pass *reading)
{
	return MAX(reading->offset, sizeof reading->header);
}

const struct survey *spool_pass_survey(const struct spool_pass *reading)
{
	return &reading->survey;
}

int64_t spool_pass_first_open_ns(struct spool_pass *reading, int64_t from_ns)
{
	const struct spool_checkpoint *checkpoint = &reading->survey.checkpoint;
	bool is_in_call = checkpoint->time_ns - checkpoint->settled_ns > OPEN_CALL_NS &&
			  checkpoint->settled_ns >= from_ns;

	return MIN(is_in_call ? checkpoint->settled_ns : INT64_MAX,
		   reading->join ? join_first_waiting_ns(reading->join, from_ns) : INT64_MAX);
}

bool spool_pass_release(struct spool_pass *reading, int64_t until_ns, struct error *err)
{
	if (reading->join)
		join_release(reading->join, until_ns);
	return !reading->join || join_check(reading->join, err);
}

/* Their rows are in the profile already, and are found there again. */
static void read_again(struct spool_pass *reading, struct carry *carry, const GArray *records,
		       bool (*read)(struct spool_pass *, struct error *))
{
	struct error ignored;
	AUTO(spool_reader) *reader = spool_reader_of_memory(records->data, records->len, &ignored);

	reading->reader = reader;
	carry_require(carry, reader && read(reading, &ignored));
	reading->reader = NULL;
}

static void load_definitions(struct spool_pass *reading, struct carry *carry)
{
	g_autoptr(GArray) records = g_array_new(false, false, 1);

	carry_array(carry, records);
	carry_require(carry, reading->process > 0 && reading->window > 0 &&
				     reading->window <= reading->import->limits.window);
	if (carry_has_failed(carry))
		return;
	read_again(reading, carry, records, read_definitions);
	definitions_carry(reading->definitions, carry);
	start_join(reading);
	read_again(reading, carry, records, read_events);
}

void spool_pass_carry(struct spool_pass *reading, struct carry *carry)
{
	CARRY(carry, reading->survey);
	CARRY(carry, reading->process);
	CARRY(carry, reading->offset);
	CARRY(carry, reading->window);
	carry_require_row(carry, TABLE_PROCESSES, reading->process);
	carry_require(carry, reading->survey.note_count <= SURVEY_MAX_NOTES);
	if (carry_is_loading(carry)) {
		load_definitions(reading, carry);
	} else {
		carry_array(carry, reading->read_again);
		definitions_carry(reading->definitions, carry);
	}
	if (carry_has_failed(carry))
		return;
	range_rows_carry(reading->ranges, carry);
	watchers_carry(reading->watchers, carry);
	graphs_carry(reading->graphs, carry);
	join_carry(reading->join, carry);
	memory_import_carry(reading->memory, carry);
}
