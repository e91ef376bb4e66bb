#include "attrib/import/spool_import.h"

#include "attrib/import/host_samples.h"
#include "attrib/import/neighbours.h"
#include "attrib/import/notes.h"
#include "attrib/import/run_import.h"
#include "attrib/import/spool/liveness.h"
#include "attrib/import/spool/output_path.h"
#include "attrib/import/spool/sample_files.h"
#include "attrib/import/spool/spool_folder.h"
#include "attrib/util/progress.h"

/* A launcher trims its spools at any moment, so they are opened ahead of its checkpoint, which then
 * holds all that they lack. Beyond so many, they are opened in turn. */
#define MAX_READERS_AHEAD 64

struct folder_import {
	const char *folder;
	const char *only_file; /* NULL if the whole folder was named */
	const GPtrArray *files;
	GPtrArray *readers; /* of the first files; NULL for one that did not open */
	struct checkpoint *checkpoint;
	struct run_import *run;
	bool is_running;
	bool whole;
};

static bool apply_options(struct run_description *description, const struct import_options *options,
			  struct error *err)
{
	description->without_source |= options->without_source;
	if (options->debug_directories)
		g_ptr_array_extend(description->debug_directories, options->debug_directories, NULL,
				   NULL);
	return site_rules_add_options(description->rules, NULL, NULL, options->source_maps, err);
}

/* A checkpoint that is not resumed from still has the stacks, named. */
static struct saved_stacks *open_saved_stacks(struct profile_writer *writer, const char *folder,
					      const struct run_description *description,
					      const struct import_options *options)
{
	g_autofree char *kept = g_build_filename(folder, SAVED_STACKS_NAME, NULL);
	g_autofree char *path = access(kept, F_OK) == 0
					? g_strdup(kept)
					: g_build_filename(folder, CHECKPOINT_NAME, NULL);
	struct error failure;

	/* Whoever points at debug information or sources wants them looked at. */
	if (options->debuginfod || options->debug_directories || options->source_maps ||
	    access(path, F_OK) != 0)
		return NULL;

	struct saved_stacks *saved =
		saved_stacks_open(path, writer, description->without_source, &failure);
	if (!saved)
		import_note(writer, 0, "The stacks were named from this machine's binaries: %s.",
			    failure.message);
	return saved;
}

static void open_readers(struct folder_import *import)
{
	guint most = import->is_running ? MAX_READERS_AHEAD : 0;
	struct error ignored;

	for (guint i = 0; i < MIN(import->files->len, most); i++)
		g_ptr_array_add(import->readers,
				spool_reader_open(import->files->pdata[i], &ignored));
}

static bool is_missing(struct folder_import *import, const char *name, const char *why)
{
	import_note(import->run->shared.writer, 0, "The process of %s is missing: %s.", name, why);
	import->whole = false;
	return true;
}

/* A launcher forgets a process once it has removed its spool, which may have been opened before. */
static bool is_forgotten(const struct folder_import *import, const struct run_process *process)
{
	const struct profile *rows = profile_writer_rows(import->run->shared.writer);
	const struct spool_header *header = spool_pass_header(process->pass);

	return import->checkpoint && !spool_pass_row(process->pass) &&
	       spool_process_row(rows, header, import->run->first_process);
}

static bool import_process(struct folder_import *import, const char *path,
			   struct spool_reader *reader, struct error *err)
{
	g_autofree char *name = g_path_get_basename(path);
	struct run_process *process =
		run_import_process(import->run, path, spool_reader_header(reader));

	if (process->pass && is_forgotten(import, process))
		g_clear_pointer(&process->pass, spool_pass_destroy);
	if (!process->pass)
		return true;
	if (spool_reader_trimmed_bytes(reader) > spool_pass_offset(process->pass)) {
		if (!spool_pass_row(process->pass))
			g_clear_pointer(&process->pass, spool_pass_destroy);
		return is_missing(import, name,
				  "the start of its spool has moved into a later " CHECKPOINT_NAME
				  ". Name the whole folder, and try again");
	}
	if (!run_import_finish_process(process, reader, err))
		return false;
	import->whole &=
		!spool_reader_is_running(reader) && spool_reader_ending(reader) <= SPOOL_READ_CUT;
	return true;
}

/* One unreadable file among several must not cost the others' data. */
static bool import_file(struct folder_import *import, guint index, struct error *err)
{
	const char *path = import->files->pdata[index];
	g_autofree char *name = g_path_get_basename(path);
	AUTO(spool_reader) *reader = index < import->readers->len
					     ? g_steal_pointer(&import->readers->pdata[index])
					     : NULL;

	if (!reader)
		reader = spool_reader_open(path, err);
	if (!reader && import->checkpoint && access(path, F_OK) != 0)
		return true;
	if (!reader && import->files->len == 1 && !import->checkpoint)
		return error_wrap(err, "%s", name);
	if (!reader)
		return is_missing(import, name, err->message);
	if (spool_reader_header(reader)->version)
		return import_process(import, path, reader, err);
	if (!import->run->shared.description->is_running)
		import_note(import->run->shared.writer, 0,
			    "The process of %s is missing: its spool is cut short before the first "
			    "record. The disk may have been full.",
			    name);
	return true;
}

static void note_nothing_recorded(const struct process_import *shared)
{
	const char *capture_range = shared->description->capture_range;

	if (shared->results.capture_began)
		return;
	if (shared->description->starts_paused)
		import_note(
			shared->writer, 0,
			shared->description->is_running
				? "Nothing has been recorded yet, because the run is paused. "
				  "`attrib start` begins recording."
				: "Nothing was recorded, because the run was paused throughout. "
				  "Use `attrib start` while it runs, or a shorter --delay.");
	else if (capture_range)
		import_note(shared->writer, 0,
			    "Nothing was recorded, because the program never %s that "
			    "--capture-range %s waits for.",
			    g_str_has_prefix(capture_range, "nvtx:")
				    ? "opened the NVTX range"
				    : "made the cudaProfilerStart call",
			    capture_range);
}

/* The instant from which single events and samples are wanted; 0 for all. */
static int64_t kept_from_ns(const struct process_import *shared, int64_t recent_ns)
{
	int64_t keep_ns = shared->description->storage.keep_ns;
	int64_t from_ns = keep_ns ? shared->results.last_ns - keep_ns : 0;

	/* With a margin, for the work that runs on into the span. */
	if (recent_ns && shared->description->is_running)
		from_ns = MAX(from_ns, g_get_real_time() * 1000 - recent_ns - recent_ns / 4);
	return MAX(from_ns, 0);
}

/* The spools of processes that have ended may be gone, while their samples are not. */
static bool import_host_samples(const struct folder_import *import, int64_t from_ns,
				struct error *err)
{
	const struct run_import *run = import->run;
	g_autoptr(GPtrArray) paths = sample_files_list(import->folder, import->only_file,
						       import->is_running ? from_ns : 0);

	return host_samples_import(run->shared.writer, run->shared.namer, paths, run->first_process,
				   from_ns, err);
}

static bool import_files(struct folder_import *import, const struct import_options *options,
			 struct error *err)
{
	struct run_import *run = import->run;

	if (!import->checkpoint)
		run_import_begin(run);
	else if (!run_import_resume(run, import->checkpoint, err))
		return false;
	run->shared.bytes_in_all = spool_folder_bytes(import->folder);
	for (guint i = 0; i < import->files->len; i++)
		if (!import_file(import, i, err))
			return false;
	for (guint i = 0; i < run->processes->len; i++)
		if (!run_import_finish_process(run->processes->pdata[i], NULL, err))
			return false;
	profile_writer_keep_from(
		run->shared.writer,
		kept_from_ns(&run->shared, options->is_copied ? options->recent_ns : 0));
	if (!import_host_samples(import, kept_from_ns(&run->shared, options->recent_ns), err))
		return false;
	if (import->files->len > 0 || run->shared.description->starts_paused)
		note_nothing_recorded(&run->shared);
	neighbours_note(run->shared.writer, run->shared.run, run->shared.description,
			run->shared.results.work);
	run_import_describe(run);
	return stack_namer_complete_sources(run->shared.namer, err);
}

static GPtrArray *list_files(const char *path, struct error *err)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return spool_folder_list(path, err);

	GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(files, g_strdup(path));
	return files;
}

/* Where there is none to read, `*flaw` says why. */
static struct run_description *read_description(const char *folder, bool has_files, char **flaw,
						struct error *err)
{
	AUTO(run_description) *description = run_description_read(folder, err);

	g_autofree char *plain = g_canonicalize_filename(folder, NULL);
	/* Other tools write a run.json too, and `recover` removes a spool's. A launcher that was
	 * killed as it began has left nothing but the name. */
	bool is_spool = has_files ||
			(description ? description->launcher_pid != 0
				     : g_str_has_suffix(plain, PROFILE_SUFFIX SPOOL_FOLDER_SUFFIX));
	if (!is_spool) {
		error_set(
			err,
			"it is a folder, but no spool. Name the profiles in it, as in %s/*.attrib",
			folder);
		return NULL;
	}
	if (description)
		return g_steal_pointer(&description);
	*flaw = g_strdup(err->message);
	return run_description_create();
}

/* While the spools are whole, a run that has ended is read from their start: what became of each
 * NVTX range is then known before any event is made. */
static bool open_checkpoint(struct folder_import *import, const struct run_description *description,
			    struct error *err)
{
	AUTO(checkpoint) *checkpoint = checkpoint_open(import->folder, err);
	if (!checkpoint)
		return false;

	bool is_only_copy = run_import_read_is_only_copy(checkpoint);
	if (carry_has_failed(checkpoint_state(checkpoint)))
		return checkpoint_reject(checkpoint, err);
	if (is_only_copy || description->is_running)
		import->checkpoint = g_steal_pointer(&checkpoint);
	return true;
}

static void folder_import_deinit(struct folder_import *import)
{
	g_ptr_array_unref(import->readers);
	checkpoint_destroy(import->checkpoint);
}

static bool import_run(struct profile_writer *writer, const char *path,
		       const struct import_options *options, bool *whole, struct error *err)
{
	bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
	g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
	g_autoptr(GPtrArray) files = list_files(path, err);
	g_autofree char *flaw = NULL;
	AUTO(run_description) *description =
		files ? read_description(folder, files->len > 0, &flaw, err) : NULL;
	if (!description || !apply_options(description, options, err))
		return false;
	description->is_running = spool_folder_is_running(folder, description);
	description->is_stopped = description->is_running && spool_folder_is_paused(folder);

	__attribute__((cleanup(folder_import_deinit))) struct folder_import import = {
		.folder = folder,
		.only_file = is_folder ? NULL : path,
		.files = files,
		.readers = g_ptr_array_new_with_free_func((GDestroyNotify)spool_reader_destroy),
		.is_running = description->is_running,
		.whole = true,
	};
	open_readers(&import);

	bool has_checkpoint = is_folder && checkpoint_is_in(folder);
	if (has_checkpoint && !open_checkpoint(&import, description, err))
		return false;

	AUTO(saved_stacks) *saved =
		import.checkpoint ? NULL : open_saved_stacks(writer, folder, description, options);
	AUTO(stack_namer) *namer =
		stack_namer_create(writer, description, saved, options->debuginfod);
	if (options->original_binary)
		stack_namer_read_instead(namer, options->replaced_binary, options->original_binary);

	AUTO(run_import) *run = import.run = run_import_create(writer, namer, description);
	if (!import_files(&import, options, err))
		return false;
	if (flaw)
		import_note(writer, 0, "The run's exit status and rules are unknown: %s.", flaw);
	if (whole)
		*whole = import.whole && !run->shared.results.has_more_elsewhere &&
			 !(description->run.exit_status < 0 &&
			   host_is_another(description->run.host));
	return true;
}

bool spool_import(struct profile_writer *writer, const char *path,
		  const struct import_options *options, bool *whole, struct error *err)
{
	bool imported = import_run(writer, path, options, whole, err);

	progress_clear();
	return imported || error_wrap(err, "cannot make a profile of %s", path);
}

struct profile *spool_convert(struct profile_writer *writer, const char *folder, const char *output,
			      const struct import_options *options, bool replace, bool *whole,
			      struct error *err)
{
	spool_folder_await_end(folder);
	spool_folder_salvage(folder);
	bool in_use = spool_folder_in_use(folder);
	if (!in_use)
		profile_writer_may_consume(writer);
	if (!spool_import(writer, folder, options, whole, err) ||
	    !profile_writer_finish(writer, replace, err))
		return NULL;
	*whole &= !in_use;
	/* Opening it checks it, before its only source goes. */
	return profile_open(output, err);
}

void spool_retire(const char *folder, const struct profile *profile, bool keep)
{
	struct error ignored;

	if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
		return;
	if (keep)
		saved_stacks_write(profile, folder, &ignored);
	else
		spool_folder_remove(folder, &ignored);
}
