#include "attrib/import/live_import.h"

#include "attrib/import/notes.h"
#include "attrib/import/run_import.h"
#include "attrib/import/spool/liveness.h"
#include "attrib/import/spool/ring_salvage.h"
#include "attrib/import/spool/sample_files.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/import/spool/spool_pieces.h"
#include "attrib/import/spool/storage.h"
#include "cupti_hooks/format/control.h"

#define STEPS_IN_SEGMENT 8
/* A call is in its spool's lasting part within two of the hook's drains. */
#define CALL_LAG_NS 250000000
/* Beyond this, events are settled although work from before them has not been reported. */
#define MAX_UNSETTLED_EVENTS (1 << 20)
#define MIN_REST_US 10000
#define MAX_REST_US 500000
/* Checkpoints that the spool's size does not call for serve readers: they need not name the same
 * stacks again, nor read much of the spool. */
#define NEW_STACKS_PERIOD_US 1000000
#define QUIET_PERIOD_US 30000000
#define REST_PER_SAVING_TIME 10
#define SAMPLES_PERIOD_NS 500000000

/* A spool file, as it was at the last look. */
struct source {
	char *path;
	struct run_process *process;
	struct spool_reader *reader; /* while it has bytes to give */
	bool has_ended;              /* and its spool is whole */
};

struct live_import {
	char *folder;
	int64_t program_pid;
	struct run_description *description;
	struct profile_writer *writer;
	struct stack_namer *namer;
	struct run_import *run;
	GPtrArray *sources;
	GHashTable *salvaged; /* paths */
	GHashTable *damaged;  /* paths, which are left to the last import to report */
	int64_t segment_bytes;
	int64_t looked_ns;
	int64_t dropped_samples_ns;
	int64_t rest_us;
	uint64_t bytes_read;

	/* As of the last checkpoint: */
	struct {
		uint64_t bytes_read;
		uint64_t size;
		uint32_t stacks;
		int64_t end_us;
		int64_t took_us;
	} saved;
};

static void source_free(void *pointer)
{
	struct source *source = pointer;

	spool_reader_destroy(source->reader);
	g_free(source->path);
	g_free(source);
}

static bool resume(struct live_import *live, struct error *err)
{
	AUTO(checkpoint) *checkpoint = checkpoint_open(live->folder, err);

	if (!checkpoint)
		return false;
	live->run->is_only_copy = run_import_read_is_only_copy(checkpoint);
	return run_import_resume(live->run, checkpoint, err);
}

struct live_import *live_import_create(const char *folder, int64_t program_pid,
				       const struct import_options *options, struct error *err)
{
	AUTO(live_import) *live = g_new0(struct live_import, 1);

	live->folder = g_strdup(folder);
	live->program_pid = program_pid;
	live->sources = g_ptr_array_new_with_free_func(source_free);
	live->salvaged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	live->damaged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	live->saved.end_us = g_get_monotonic_time();
	if (!(live->description = run_description_read(folder, err)) ||
	    !(live->writer = checkpoint_writer_create(folder, err)))
		return NULL;
	live->segment_bytes = MAX(live->description->storage.segment_bytes, STEPS_IN_SEGMENT);
	live->namer = stack_namer_create(live->writer, live->description, NULL,
					 live->description->debuginfod);
	if (options->original_binary)
		stack_namer_read_instead(live->namer, options->replaced_binary,
					 options->original_binary);
	live->run = run_import_create(live->writer, live->namer, live->description);
	live->run->shared.saves_checkpoints = true;
	if (!checkpoint_is_in(folder))
		run_import_begin(live->run);
	else if (!resume(live, err))
		return NULL;
	return g_steal_pointer(&live);
}

void live_import_destroy(struct live_import *live)
{
	if (!live)
		return;
	g_ptr_array_unref(live->sources);
	g_hash_table_unref(live->salvaged);
	g_hash_table_unref(live->damaged);
	run_import_destroy(live->run);
	stack_namer_destroy(live->namer);
	profile_writer_destroy(live->writer);
	run_description_destroy(live->description);
	g_free(live->folder);
	g_free(live);
}

/* ---- Reading ---- */

/* A pid that is gone proves nothing by itself, since it may be another namespace's. */
static bool has_ended(const struct live_import *live, const struct source *source)
{
	const struct spool_header *header = spool_reader_header(source->reader);
	const struct profile *rows = profile_writer_rows(live->writer);

	if (header->pid == live->program_pid || spool_reader_is_running(source->reader) ||
	    spool_reader_has_rings_left(source->reader))
		return false;
	if (g_hash_table_contains(live->salvaged, source->path))
		return true;
	return spool_pass_survey(source->process->pass)->exited &&
	       !host_is_another(
		       profile_process(rows, spool_pass_row(source->process->pass))->host) &&
	       process_start_ns(header->pid) == 0;
}

static struct spool_reader *open_source(struct live_import *live, const char *path)
{
	struct error ignored;
	AUTO(spool_reader) *reader = spool_reader_open_lasting(path, &ignored);

	if (!reader || !spool_reader_has_rings_left(reader) || !ring_salvage(path, &ignored))
		return g_steal_pointer(&reader);
	g_hash_table_add(live->salvaged, g_strdup(path));
	return spool_reader_open_lasting(path, &ignored);
}

static void look_at(struct live_import *live, const char *path)
{
	AUTO(spool_reader) *reader = open_source(live, path);

	if (!reader || spool_reader_size(reader) <= sizeof(struct spool_header))
		return;

	struct source *source = g_new0(struct source, 1);
	source->path = g_strdup(path);
	source->process = run_import_process(live->run, path, spool_reader_header(reader));
	source->reader = g_steal_pointer(&reader);
	g_ptr_array_add(live->sources, source);

	const struct spool_pass *pass = source->process->pass;
	source->has_ended = pass && has_ended(live, source);
	if (!pass || g_hash_table_contains(live->damaged, path) ||
	    (!source->has_ended && spool_pass_offset(pass) >= spool_reader_size(source->reader)))
		g_clear_pointer(&source->reader, spool_reader_destroy);
}

static bool look(struct live_import *live, struct error *err)
{
	live->looked_ns = g_get_real_time() * 1000;
	g_ptr_array_set_size(live->sources, 0);
	stack_namer_look_again(live->namer);

	g_autoptr(GPtrArray) paths = spool_folder_list(live->folder, err);
	for (guint i = 0; paths && i < paths->len; i++)
		look_at(live, paths->pdata[i]);
	return paths != NULL;
}

static int64_t reached_ns(const struct source *source)
{
	return spool_pass_survey(source->process->pass)->last_ns;
}

/* Processes go forward in time together, so that few events wait for the others'. */
static struct source *furthest_behind(const struct live_import *live)
{
	struct source *chosen = NULL;

	for (guint i = 0; i < live->sources->len; i++) {
		struct source *source = live->sources->pdata[i];

		if (source->reader && (!chosen || reached_ns(source) < reached_ns(chosen)))
			chosen = source;
	}
	return chosen;
}

static bool read_on(struct live_import *live, struct source *source, struct error *err)
{
	struct spool_pass *pass = source->process->pass;
	uint64_t from = spool_pass_offset(pass), size = spool_reader_size(source->reader);
	uint64_t step = live->segment_bytes / STEPS_IN_SEGMENT;

	if (source->has_ended && size <= from + step) {
		AUTO(spool_reader) *reader = g_steal_pointer(&source->reader);

		live->bytes_read += MAX(size - MIN(from, size), sizeof(struct spool_header));
		return run_import_finish_process(source->process, reader, err);
	}
	if (!spool_pass_read(pass, source->reader, step, err))
		return false;
	live->bytes_read += spool_pass_offset(pass) - from;

	enum spool_ending ending = spool_reader_ending(source->reader);
	if (ending == SPOOL_READ_DAMAGED)
		g_hash_table_add(live->damaged, g_strdup(source->path));
	if (ending != SPOOL_READ_WHOLE || spool_pass_offset(pass) >= size)
		g_clear_pointer(&source->reader, spool_reader_destroy);
	return true;
}

/* ---- Settling ---- */

/* Before this instant, no event is expected any more but a long range's. */
static int64_t horizon_ns(const struct live_import *live)
{
	int64_t settled_ns = checkpoint_settled_ns(live->writer);
	int64_t until_ns = MIN(live->run->shared.results.last_ns, live->looked_ns) - CALL_LAG_NS;

	for (guint i = 0; i < live->sources->len; i++) {
		const struct source *source = live->sources->pdata[i];

		if (source->reader)
			until_ns = MIN(until_ns, reached_ns(source) - CALL_LAG_NS);
		if (source->process->pass)
			until_ns = MIN(until_ns,
				       spool_pass_first_open_ns(source->process->pass, settled_ns));
	}
	return until_ns;
}

static bool settle_until(struct live_import *live, int64_t until_ns, struct error *err)
{
	for (guint i = 0; i < live->run->processes->len; i++) {
		const struct run_process *process = live->run->processes->pdata[i];

		if (process->pass && !spool_pass_release(process->pass, until_ns, err))
			return false;
	}
	return checkpoint_settle(live->writer, until_ns, err);
}

static bool settle(struct live_import *live, struct error *err)
{
	if (!settle_until(live, horizon_ns(live), err))
		return false;
	return checkpoint_unsettled_count(live->writer) < MAX_UNSETTLED_EVENTS ||
	       settle_until(live,
			    checkpoint_instant_leaving(live->writer, MAX_UNSETTLED_EVENTS / 2),
			    err);
}

/* Returns whether it dropped any. */
static bool drop_for_the_reserve(struct live_import *live)
{
	bool dropped = false, dropped_samples = false;

	while (storage_free_bytes(live->folder) <
	       storage_dropping_level(&live->description->storage)) {
		if (sample_files_drop_oldest(live->folder, checkpoint_first_drop_ns(live->writer)))
			dropped_samples = true;
		else if (checkpoint_drop_events(live->writer, INT64_MAX))
			dropped = true;
		else
			break;
	}
	if (dropped_samples)
		import_note(live->writer, 0,
			    "The oldest samples of --cpu were dropped to leave the disk's reserve "
			    "free. Give -o a place with more room, or lower --reserve.");
	if (dropped)
		import_note(
			live->writer, 0,
			"The oldest single events were dropped to leave the disk's reserve free. "
			"Give -o a place with more room, or lower --reserve.");
	return dropped || dropped_samples;
}

/* Only once all has been read is it known when the last work was. */
static void drop_old_samples(struct live_import *live)
{
	const struct storage_limits *limits = &live->description->storage;

	if (!limits->keep_ns || ABS(live->looked_ns - live->dropped_samples_ns) < SAMPLES_PERIOD_NS)
		return;
	live->dropped_samples_ns = live->looked_ns;
	sample_files_keep_recent(live->folder, limits, live->run->shared.results.last_ns,
				 live->looked_ns);
}

/* ---- Saving ---- */

static void remove_spool(struct live_import *live, const char *path)
{
	g_autofree char *answer = g_strconcat(path, CONTROL_ANSWER_SUFFIX, NULL);

	spool_pieces_remove(path);
	unlink(answer);
	g_hash_table_remove(live->salvaged, path);
}

static bool delete_behind(struct live_import *live, struct error *err)
{
	for (guint i = live->sources->len; i-- > 0;) {
		const struct source *source = live->sources->pdata[i];
		struct run_process *process = source->process;

		if (process->pass) {
			if (!spool_pieces_trim(source->path, spool_pass_offset(process->pass), err))
				return false;
			continue;
		}
		remove_spool(live, source->path);
		g_ptr_array_remove_index(live->sources, i);
		g_ptr_array_remove(live->run->processes, process);
	}
	return true;
}

static bool save(struct live_import *live, struct error *err)
{
	int64_t keep_ns = live->description->storage.keep_ns;
	int64_t start_us = g_get_monotonic_time();

	if (!settle(live, err))
		return false;
	while (keep_ns &&
	       checkpoint_drop_events(live->writer, live->run->shared.results.last_ns - keep_ns))
		continue;
	drop_for_the_reserve(live);
	live->run->is_only_copy |= live->bytes_read >= (uint64_t)live->segment_bytes;
	if (!run_import_save(live->run, keep_ns ? keep_ns / FILES_IN_KEPT_TIME : INT64_MAX,
			     &live->saved.size, err))
		return false;
	live->saved.bytes_read = live->bytes_read;
	live->saved.stacks = profile_count(profile_writer_rows(live->writer), TABLE_STACKS);
	live->saved.end_us = g_get_monotonic_time();
	live->saved.took_us = live->saved.end_us - start_us;
	return !live->run->is_only_copy || delete_behind(live, err);
}

static bool is_time_to_save(const struct live_import *live)
{
	uint64_t unsaved = live->bytes_read - live->saved.bytes_read;
	bool has_new_stacks =
		profile_count(profile_writer_rows(live->writer), TABLE_STACKS) > live->saved.stacks;
	int64_t period_us = MAX(has_new_stacks ? NEW_STACKS_PERIOD_US : QUIET_PERIOD_US,
				REST_PER_SAVING_TIME * live->saved.took_us);

	/* A large checkpoint is written less often, so that the work stays linear. */
	return unsaved >= MAX((uint64_t)live->segment_bytes, live->saved.size) ||
	       (unsaved > 0 && g_get_monotonic_time() - live->saved.end_us >= period_us);
}

/* Looks again about when a step's worth has come. */
static void adapt_rest(struct live_import *live)
{
	uint64_t waiting = 0;

	for (guint i = 0; i < live->sources->len; i++) {
		const struct source *source = live->sources->pdata[i];

		if (source->reader)
			waiting += spool_reader_size(source->reader) -
				   MIN(spool_pass_offset(source->process->pass),
				       spool_reader_size(source->reader));
	}

	/* On a small disk there is less room for a sudden burst. */
	int64_t longest_us = MIN(MAX_REST_US, live->segment_bytes / 20);
	live->rest_us = waiting > (uint64_t)live->segment_bytes / STEPS_IN_SEGMENT
				? live->rest_us / 4
				: MIN(2 * live->rest_us, longest_us);
	live->rest_us = MAX(live->rest_us, MIN_REST_US);
}

bool live_import_step(struct live_import *live, int64_t *rest_us, struct error *err)
{
	bool must_save = false;

	if (!furthest_behind(live)) {
		if (!look(live, err))
			return false;
		adapt_rest(live);
		must_save = drop_for_the_reserve(live);
	}

	struct source *source = furthest_behind(live);
	if (source && !read_on(live, source, err))
		return false;
	*rest_us = furthest_behind(live) ? 0 : live->rest_us;
	if (*rest_us)
		drop_old_samples(live);
	if (must_save || is_time_to_save(live))
		return save(live, err);
	return checkpoint_unsettled_count(live->writer) < MAX_UNSETTLED_EVENTS || settle(live, err);
}
