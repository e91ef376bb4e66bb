#include "attrib/import/record_kinds.h"

#include <string.h>

/* X(SPOOL_ kind, its struct spool_ type, FIXED or its flexible array, what the first reading does,
 * what the second does). There `to` is the reading, and `record` points to the whole struct until
 * the next record is read. */
#define RECORD_KINDS(X)                                                                            \
	X(PROCESS, process, FIXED, to->survey->process = *record, SKIP)                            \
	X(CUDA, cuda, FIXED, to->survey->cuda = *record, SKIP)                                     \
	X(NOTE, note, FIXED, survey_note(to->survey, record), SKIP)                                \
	X(DROPPED, dropped, FIXED, survey_dropped(to->survey, record), SKIP)                       \
	X(CHECKPOINT, checkpoint, FIXED, survey_checkpoint(to->survey, record),                    \
	  join_add_checkpoint(to->join, record))                                                   \
	X(FAULT, fault, FIXED, to->survey->fault = *record, SKIP)                                  \
	X(END, end, FIXED, survey_end(to->survey, record), SKIP)                                   \
	X(RECORDING, recording, FIXED, preview_recording(to, record),                              \
	  join_add_capture(to->join, record))                                                      \
	X(FIRST_UNLOAD, first_unload, FIXED, SKIP, graphs_note_unload(to->graphs, record))         \
	X(STRING, string, ARRAY(bytes, length, SPOOL_MAX_STRING_BYTES),                            \
	  definitions_add_string(to->definitions, record), SKIP)                                   \
	X(API, api, FIXED, definitions_add_api(to->definitions, record), SKIP)                     \
	X(MODULE, module, FIXED, definitions_add_module(to->definitions, record), SKIP)            \
	X(STACK, stack, ARRAY(frames, depth, SPOOL_MAX_FRAMES),                                    \
	  definitions_preview_stack(to->definitions, record),                                      \
	  definitions_add_stack(to->definitions, record))                                          \
	X(LINKED_STACK, linked_stack, FIXED, SKIP,                                                 \
	  definitions_add_linked_stack(to->definitions, record))                                   \
	X(KERNEL, kernel, FIXED, definitions_keep(to->definitions, &record->head, record->id),     \
	  SKIP)                                                                                    \
	X(SHAPE, shape, FIXED, definitions_add_shape(to->definitions, record), SKIP)               \
	X(PRODUCT, product, FIXED, definitions_add_product(to->definitions, record), SKIP)         \
	X(LOCAL_MEMORY, local_memory, FIXED, SKIP,                                                 \
	  definitions_add_local_memory(to->definitions, record))                                   \
	X(THREAD, thread, FIXED, definitions_keep(to->definitions, &record->head, record->id),     \
	  SKIP)                                                                                    \
	X(DEVICE, device, FIXED, definitions_keep(to->definitions, &record->head, record->id),     \
	  SKIP)                                                                                    \
	X(STREAM, stream, FIXED, definitions_keep(to->definitions, &record->head, record->id),     \
	  SKIP)                                                                                    \
	X(RANGE, range, FIXED, range_rows_define(to->ranges, record), SKIP)                        \
	X(PYTHON_CODE, python_code, FIXED, definitions_add_python_code(to->definitions, record),   \
	  SKIP)                                                                                    \
	X(CUBIN, cubin, ARRAY(bytes, length, SPOOL_MAX_RECORD_BYTES), SKIP,                        \
	  samples_add_cubin(to->samples, record))                                                  \
	X(CALL, call, FIXED, preview_call(to, record), join_add_call(to->join, record))            \
	X(STILL_POLLING, call, FIXED, survey_instant(to->survey, record->end_ns),                  \
	  join_add_still_polling(to->join, record))                                                \
	X(KERNEL_RUN, kernel_run, FIXED, survey_operation(to->survey, &record->operation),         \
	  add_kernel_run(to, record))                                                              \
	X(COPY, copy, FIXED, survey_operation(to->survey, &record->operation),                     \
	  join_add_copy(to->join, record, EVENT_COPY))                                             \
	X(MEMSET, copy, FIXED, survey_operation(to->survey, &record->operation),                   \
	  join_add_copy(to->join, record, EVENT_MEMSET))                                           \
	X(RANGE_BEGIN, range_event, FIXED, preview_range(to, record), SKIP)                        \
	X(RANGE_END, range_event, FIXED, preview_range(to, record),                                \
	  join_add_range_end(to->join, record))                                                    \
	X(COLLECTIVE, collective, FIXED, survey_instant(to->survey, record->time_ns),              \
	  join_add_collective(to->join, record))                                                   \
	X(SAMPLE, sample, FIXED, SKIP, samples_add(to->samples, record))                           \
	X(CHILDREN_DONE, children_done, FIXED, note_children_done(to, record), SKIP)               \
	X(NODE_CREATED, node, FIXED, SKIP, graphs_create_node(to->graphs, record))                 \
	X(NODE_CLONED, node_cloned, FIXED, SKIP, graphs_clone_node(to->graphs, record))            \
	X(NODE_UPDATED, node, FIXED, SKIP, graphs_update_node(to->graphs, record))                 \
	X(XLA_OPERATION, xla_operation, FIXED,                                                     \
	  definitions_keep(to->definitions, &record->head, record->id), SKIP)                      \
	X(EDGE, edge, FIXED, SKIP, graphs_add_edge(to->graphs, record))                            \
	X(GRAPH_INSTANTIATED, graph, FIXED, SKIP, graphs_instantiate(to->graphs, record))          \
	X(HOST_NODE, host_node, FIXED, SKIP, graphs_add_host_node(to->graphs, record))             \
	X(GRAPH_UPDATED, graph, FIXED, SKIP, graphs_update_graph(to->graphs, record))              \
	X(GRAPH_DESTROYED, graph, FIXED, SKIP, graphs_destroy_graph(to->graphs, record))           \
	X(MEMORY_DETAIL, memory_detail, FIXED, SKIP, memory_import_set_detail(to->memory, record)) \
	X(BLOCK_MADE, block, FIXED, survey_instant(to->survey, record->time_ns),                   \
	  memory_import_make(to->memory, record))                                                  \
	X(BLOCK_FREED, block_freed, FIXED, survey_instant(to->survey, record->time_ns),            \
	  memory_import_free(to->memory, record))                                                  \
	X(BLOCK_REFUSED, block, FIXED, survey_instant(to->survey, record->time_ns),                \
	  memory_import_refuse(to->memory, record))                                                \
	X(MAPPING, mapping, FIXED, SKIP, memory_import_map(to->memory, record))                    \
	X(CONTEXT_GONE, context_gone, FIXED, SKIP, memory_import_end_context(to->memory, record))  \
	X(MEMORY_READING, memory_reading, FIXED, SKIP, memory_import_read(to->memory, record))

#define SKIP (void)record
#define FIXED true
#define ARRAY(array, count, limit)                                                                 \
	(record->count <= (limit) &&                                                               \
	 (record->count == 0 ||                                                                    \
	  sizeof(*record) + record->count * sizeof(*record->array) <= head->size))

#define X(kind, type, is_whole, first, second)                                                     \
	_Static_assert(sizeof(struct spool_##type) % SPOOL_ALIGNMENT == 0, "pad spool_" #type);
RECORD_KINDS(X)
#undef X

static void preview_recording(const struct first_reading *to, const struct spool_recording *record)
{
	to->survey->capture_began |= record->on != 0;
	to->survey->was_blind |= (record->head.flags & SPOOL_RECORDING_BLIND) != 0;
	range_rows_note_capture(to->ranges, record);
}

static void preview_call(const struct first_reading *to, const struct spool_call *record)
{
	survey_call(to->survey, record);
	watchers_preview_call(to->watchers, record);
}

static void preview_range(const struct first_reading *to, const struct spool_range_event *record)
{
	survey_range(to->survey, record);
	range_rows_preview(to->ranges, record);
}

static void note_children_done(const struct first_reading *to,
			       const struct spool_children_done *record)
{
	survey_instant(to->survey, record->time_ns);
	samples_note_children(to->samples, record);
}

static void add_kernel_run(const struct second_reading *to, const struct spool_kernel_run *record)
{
	struct spool_kernel_run run = *record;

	samples_include_children(to->samples, &run);
	join_add_kernel_run(to->join, &run);
}

/* A record that is shorter than its struct reads as if zeros followed. The copy goes word by word,
 * because memset and memcpy of a variable size would take a sixth of the time of a long import. */
static inline const void *extend(const struct spool_record *head, void *room, size_t size)
{
	if (head->size >= size)
		return head;
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		if (at < head->size)
			memcpy(&word, (const char *)head + at, sizeof word);
		memcpy((char *)room + at, &word, sizeof word);
	}
	return room;
}

#define HANDLE(kind, type, is_whole, action)                                                       \
	case SPOOL_##kind: {                                                                       \
		struct spool_##type room;                                                          \
		const struct spool_##type *record = extend(head, &room, sizeof room);              \
                                                                                                   \
		if (!(is_whole))                                                                   \
			return false;                                                              \
		(action);                                                                          \
		break;                                                                             \
	}
#define HANDLE_FIRST(kind, type, is_whole, first, second) HANDLE(kind, type, is_whole, first)
#define HANDLE_SECOND(kind, type, is_whole, first, second) HANDLE(kind, type, is_whole, second)

/* With no default case, the compiler names a kind that lacks its row. */
bool record_read_first(const struct first_reading *to, const struct spool_record *head)
{
	switch ((enum spool_kind)head->kind) {
		RECORD_KINDS(HANDLE_FIRST)
	}
	return true;
}

bool record_read_second(const struct second_reading *to, const struct spool_record *head)
{
	switch ((enum spool_kind)head->kind) {
		RECORD_KINDS(HANDLE_SECOND)
	}
	return true;
}

bool record_is_read_again(const struct spool_record *head)
{
	switch (head->kind) {
	case SPOOL_STACK:
	case SPOOL_LINKED_STACK:
		return false;
	case SPOOL_SAMPLE:
	case SPOOL_CHILDREN_DONE:
		return true;
	default:
		return head->kind >= SPOOL_STRING && head->kind < SPOOL_CALL;
	}
}
