#include "attrib/import/run_import.h"

#include "attrib/import/record_times.h"

static void process_free(void *pointer)
{
	struct run_process *process = pointer;

	spool_pass_destroy(process->pass);
	g_free(process->name);
	g_free(process);
}

struct run_import *run_import_create(struct profile_writer *writer, struct stack_namer *namer,
				     const struct run_description *description)
{
	struct run_import import = {
		.shared = {writer, namer, description, .limits = JOIN_DEFAULT_LIMITS},
		.first_process = profile_count(profile_writer_rows(writer), TABLE_PROCESSES) + 1,
		.processes = g_ptr_array_new_with_free_func(process_free),
	};

	return g_memdup2(&import, sizeof import);
}

void run_import_destroy(struct run_import *import)
{
	if (import)
		g_ptr_array_unref(import->processes);
	g_free(import);
}

static void add_rules(const struct process_import *shared)
{
	for (size_t i = 0; i < site_rules_count(shared->description->rules); i++)
		profile_add_rule(shared->writer, site_rules_get(shared->description->rules, i));
}

void run_import_begin(struct run_import *import)
{
	import->shared.run =
		profile_add_run(import->shared.writer, &import->shared.description->run);
	add_rules(&import->shared);
}

static struct run_process *add_process(struct run_import *import, const char *name, uint64_t token)
{
	struct run_process *process = g_new(struct run_process, 1);

	*process = (struct run_process){g_strdup(name), token, NULL};
	g_ptr_array_add(import->processes, process);
	return process;
}

struct run_process *run_import_process(struct run_import *import, const char *path,
				       const struct spool_header *header)
{
	g_autofree char *name = g_path_get_basename(path);

	for (guint i = 0; i < import->processes->len; i++) {
		struct run_process *process = import->processes->pdata[i];

		if (process->token == header->token && g_str_equal(process->name, name))
			return process;
	}

	struct run_process *process = add_process(import, name, header->token);
	process->pass = spool_pass_create(&import->shared, header);
	return process;
}

bool run_import_finish_process(struct run_process *process, struct spool_reader *reader,
			       struct error *err)
{
	AUTO(spool_pass) *pass = g_steal_pointer(&process->pass);

	return !pass || spool_pass_finish(pass, reader, err);
}

/* Fills in from the processes what the launcher did not live to write. */
void run_import_describe(const struct run_import *import)
{
	const struct process_import *shared = &import->shared;
	const struct profile *rows = profile_writer_rows(shared->writer);
	struct profile_run run = shared->description->run;
	int64_t last_ns = MAX(shared->results.last_ns,
			      shared->description->is_running ? g_get_real_time() * 1000 : 0);
	g_autofree char *program = NULL;

	if (!run.command && import->first_process <= profile_count(rows, TABLE_PROCESSES)) {
		const struct profile_process *process =
			profile_process(rows, import->first_process);
		g_autofree char *word = g_strdup(process->command ? process->command : "unknown");
		word[strcspn(word, " ")] = '\0';
		program = g_path_get_basename(word);
		run.program = program;
		run.command = process->command;
		run.host = process->host;
		run.rank = process->rank;
	}
	if (shared->description->is_running)
		run.flags |= RUN_RUNNING;
	if (shared->results.capture_began && shared->description->launcher_pid &&
	    !shared->description->capture_range)
		run.flags |= RUN_PAUSED;
	if (shared->description->is_stopped)
		run.flags |= RUN_STOPPED;
	if (shared->results.was_blind)
		run.flags |= RUN_BLIND;
	if (!run.start_ns)
		run.start_ns = shared->results.first_ns;
	if (run.exit_status < 0)
		run.elapsed_ns = CLAMP(last_ns - run.start_ns, 0, MAX_RECORDED_DURATION_NS);
	profile_replace_run(shared->writer, shared->run, &run);
}

static void save_process(const struct run_process *process, struct carry *carry)
{
	const char *name = process->name;
	struct spool_header header = {.token = process->token};

	if (process->pass)
		header = *spool_pass_header(process->pass);
	carry_string(carry, &name);
	CARRY(carry, header);
	if (process->pass)
		spool_pass_carry(process->pass, carry);
}

static void load_process(struct run_import *import, struct carry *carry)
{
	const char *name = NULL;
	struct spool_header header = {0};

	carry_string(carry, &name);
	CARRY(carry, header);
	carry_require(carry, name && !strchr(name, '/'));
	if (carry_has_failed(carry))
		return;

	struct run_process *process = add_process(import, name, header.token);
	if (header.version) {
		process->pass = spool_pass_create(&import->shared, &header);
		spool_pass_carry(process->pass, carry);
	}
}

bool run_import_save(struct run_import *import, int64_t span_ns, uint64_t *bytes, struct error *err)
{
	AUTO(carry) *carry = carry_create_for_saving();
	g_autoptr(GPtrArray) begun = g_ptr_array_new();

	run_import_describe(import);
	if (!stack_namer_complete_sources(import->shared.namer, err))
		return false;
	CARRY(carry, import->is_only_copy);
	CARRY(carry, import->shared.results);
	for (guint i = 0; i < import->processes->len; i++) {
		const struct run_process *process = import->processes->pdata[i];

		if (!process->pass || spool_pass_row(process->pass))
			g_ptr_array_add(begun, (void *)process);
	}
	carry_count(carry, begun->len);
	for (guint i = 0; i < begun->len; i++)
		save_process(begun->pdata[i], carry);
	return checkpoint_save(import->shared.writer, carry, span_ns, bytes, err);
}

bool run_import_read_is_only_copy(struct checkpoint *checkpoint)
{
	uint8_t is_only_copy = 0;

	CARRY(checkpoint_state(checkpoint), is_only_copy);
	return is_only_copy;
}

bool run_import_resume(struct run_import *import, struct checkpoint *checkpoint, struct error *err)
{
	struct carry *carry = checkpoint_state(checkpoint);

	if (!checkpoint_resume(checkpoint, import->shared.writer, err))
		return false;
	stack_namer_resume(import->shared.namer);
	import->shared.run = 1;
	carry_require_row(carry, TABLE_RUNS, import->shared.run);
	add_rules(&import->shared);
	CARRY(carry, import->shared.results);
	for (size_t count = carry_count(carry, 0); count > 0 && !carry_has_failed(carry); count--)
		load_process(import, carry);
	return !carry_has_failed(carry) || checkpoint_reject(checkpoint, err);
}
