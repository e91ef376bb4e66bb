#include "attrib/import/definitions.h"

#include "attrib/import/linked_stacks.h"
#include "attrib/import/products.h"
#include "attrib/profile/additions.h"
#include "symbolizer/names/kernel_name.h"

#define FIRST_KIND SPOOL_STRING
#define KIND_COUNT (SPOOL_CALL - FIRST_KIND)
/* More than any real name; it bounds the work that a spool can ask for by repeating one. */
#define MAX_LABEL_BYTES 4096

struct string {
	const char *bytes;
	size_t length;
};

struct revision {
	enum spool_kind kind;
	uint32_t id;
};

struct definitions {
	struct profile_writer *writer;
	struct stack_namer *namer;
	GStringChunk *text;
	/* Both by kind, and then by id. Element 0 is zeros. */
	GArray *values[KIND_COUNT];
	GArray *rows[KIND_COUNT];
	GHashTable *short_names; /* by the symbol's string id */
	GArray *frames;          /* scratch: struct raw_frame */
	struct xla_programs *xla;
	GPtrArray *apis; /* by id. Calls that wait point to them, so they never move */
	GArray *revised; /* struct revision: since rows were last added */
	uint64_t flaws;
};

/* What is kept of each kind between the readings. */
static size_t value_size(enum spool_kind kind)
{
	switch (kind) {
	case SPOOL_STRING:
		return sizeof(struct string);
	case SPOOL_MODULE:
		return sizeof(struct raw_module *);
	case SPOOL_KERNEL:
		return sizeof(struct spool_kernel);
	case SPOOL_THREAD:
		return sizeof(struct spool_thread);
	case SPOOL_DEVICE:
		return sizeof(struct spool_device);
	case SPOOL_STREAM:
		return sizeof(struct spool_stream);
	case SPOOL_PYTHON_CODE:
		return sizeof(struct raw_python_code);
	case SPOOL_XLA_OPERATION:
		return sizeof(struct spool_xla_operation);
	default:
		return sizeof(uint32_t);
	}
}

struct definitions *definitions_create(struct profile_writer *writer, struct stack_namer *namer)
{
	struct definitions *definitions = g_new0(struct definitions, 1);

	definitions->writer = writer;
	definitions->namer = namer;
	definitions->xla = xla_programs_create();
	definitions->text = g_string_chunk_new(16 << 10);
	definitions->short_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	definitions->frames = g_array_new(false, false, sizeof(struct raw_frame));
	definitions->apis = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(definitions->apis, g_new0(struct api_definition, 1));
	definitions->revised = g_array_new(false, false, sizeof(struct revision));
	for (int i = 0; i < KIND_COUNT; i++) {
		definitions->values[i] =
			g_array_set_size(g_array_new(false, true, value_size(FIRST_KIND + i)), 1);
		definitions->rows[i] =
			g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
	}
	return definitions;
}

void definitions_destroy(struct definitions *definitions)
{
	if (!definitions)
		return;
	for (int i = 0; i < KIND_COUNT; i++) {
		g_array_unref(definitions->values[i]);
		g_array_unref(definitions->rows[i]);
	}
	g_string_chunk_free(definitions->text);
	g_hash_table_unref(definitions->short_names);
	g_array_unref(definitions->frames);
	xla_programs_destroy(definitions->xla);
	g_ptr_array_unref(definitions->apis);
	g_array_unref(definitions->revised);
	g_free(definitions);
}

static uint32_t checked(struct definitions *definitions, const GArray *array, uint32_t id)
{
	if (id < array->len)
		return id;
	definitions->flaws++;
	return 0;
}

static const void *value(struct definitions *definitions, enum spool_kind kind, uint32_t id)
{
	const GArray *array = definitions->values[kind - FIRST_KIND];

	return array->data + checked(definitions, array, id) * value_size(kind);
}

/* Ids count up by one, so a spool cannot ask for more memory than its size. */
static void store(struct definitions *definitions, GArray *array, uint32_t id, const void *element)
{
	size_t size = g_array_get_element_size(array);

	if (id == array->len)
		g_array_append_vals(array, element, 1);
	else if (id > 0 && id < array->len)
		memcpy(array->data + id * size, element, size);
	else
		definitions->flaws++;
}

static void set_value(struct definitions *definitions, enum spool_kind kind, uint32_t id,
		      const void *element)
{
	store(definitions, definitions->values[kind - FIRST_KIND], id, element);
}

static void set_row(struct definitions *definitions, enum spool_kind kind, uint32_t id,
		    uint32_t row)
{
	store(definitions, definitions->rows[kind - FIRST_KIND], id, &row);
}

const char *definitions_string(struct definitions *definitions, uint32_t id, size_t *length)
{
	const struct string *string = value(definitions, SPOOL_STRING, id);

	if (length)
		*length = string->length;
	return string->bytes;
}

static const char *text(struct definitions *definitions, uint32_t id)
{
	const char *bytes = definitions_string(definitions, id, NULL);

	return bytes && *bytes ? bytes : NULL;
}

/* For what is looked at once per frame or event. */
static const char *label(struct definitions *definitions, uint32_t id)
{
	const char *bytes = text(definitions, id);

	if (!bytes || strnlen(bytes, MAX_LABEL_BYTES) < MAX_LABEL_BYTES)
		return bytes;
	definitions->flaws++;
	return NULL;
}

const char *definitions_label(struct definitions *definitions, uint32_t id)
{
	return label(definitions, id);
}

const struct api_definition *definitions_api(struct definitions *definitions, uint32_t id)
{
	definitions->flaws += id >= definitions->apis->len;
	return definitions->apis->pdata[id < definitions->apis->len ? id : 0];
}

uint32_t definitions_row(struct definitions *definitions, enum spool_kind kind, uint32_t id)
{
	const GArray *rows = definitions->rows[kind - FIRST_KIND];

	return g_array_index(rows, uint32_t, checked(definitions, rows, id));
}

void definitions_count_flaw(struct definitions *definitions)
{
	definitions->flaws++;
}

uint64_t definitions_flaws(const struct definitions *definitions)
{
	return definitions->flaws;
}

void definitions_add_string(struct definitions *definitions, const struct spool_string *record)
{
	struct string string = {
		g_string_chunk_insert_len(definitions->text, record->bytes, record->length),
		record->length,
	};

	set_value(definitions, SPOOL_STRING, record->id, &string);
	xla_programs_see_string(definitions->xla, string.bytes);
}

static uint16_t key_flags_of(const struct api_definition *api, uint16_t flags)
{
	bool may_drain = api->class == SPOOL_API_FREE && api->name && !strstr(api->name, "Async") &&
			 !g_str_has_prefix(api->name, "cuMemRelease");

	return (flags & SPOOL_API_WHOLE_DEVICE ? KEY_WHOLE_DEVICE : 0) |
	       (flags & SPOOL_API_ON_VALUE ? KEY_ON_VALUE : 0) |
	       (api->class == SPOOL_API_MAP || api->class == SPOOL_API_UNMAP ? KEY_MAPPING : 0) |
	       (may_drain ? KEY_MAY_DRAIN : 0);
}

void definitions_add_api(struct definitions *definitions, const struct spool_api *record)
{
	_Static_assert((int)MEMORY_MANAGED == (int)SPOOL_MEMORY_MANAGED, "values are copied");
	struct api_definition api = {
		.id = record->id,
		.name = label(definitions, record->name),
		.class = record->api_class < SPOOL_API_CLASS_COUNT ? record->api_class : 0,
		.memory = record->memory <= MEMORY_MANAGED ? record->memory : 0,
		.blocking = record->head.flags & SPOOL_API_BLOCKING,
	};

	api.key_flags = key_flags_of(&api, record->head.flags);
	if (api.id == definitions->apis->len)
		g_ptr_array_add(definitions->apis, g_memdup2(&api, sizeof api));
	else if (api.id > 0 && api.id < definitions->apis->len)
		memcpy(definitions->apis->pdata[api.id], &api, sizeof api);
	else
		definitions->flaws++;
}

void definitions_add_module(struct definitions *definitions, const struct spool_module *record)
{
	char build_id[2 * SPOOL_MAX_BUILD_ID_BYTES + 1] = "";
	for (size_t i = 0; i < MIN(record->build_id_length, SPOOL_MAX_BUILD_ID_BYTES); i++)
		snprintf(build_id + 2 * i, 3, "%02x", record->build_id[i]);

	struct raw_module raw = {label(definitions, record->path), *build_id ? build_id : NULL,
				 record->file_bytes, record->file_modified_ns};
	const struct raw_module *module =
		raw.path ? stack_namer_module(definitions->namer, &raw) : NULL;
	set_value(definitions, SPOOL_MODULE, record->id, &module);
}

void definitions_add_python_code(struct definitions *definitions,
				 const struct spool_python_code *record)
{
	uint16_t flags = record->head.flags;
	struct raw_python_code code = {
		.name = label(definitions, record->name),
		.source = text(definitions, record->source),
		.first_line = record->first_line,
		.flags = (flags & SPOOL_CODE_RECEIVER ? FUNCTION_RECEIVER : 0) |
			 (flags & SPOOL_CODE_NN_MODULE ? FUNCTION_NN_MODULE : 0),
	};

	*(code.flags ? &code.receiver_class : &code.file) = label(definitions, record->file);
	set_value(definitions, SPOOL_PYTHON_CODE, record->id, &code);
}

static struct raw_frame resolve_frame(struct definitions *definitions,
				      const struct spool_frame *frame)
{
	struct raw_frame raw = {.address = frame->address & INT64_MAX};

	if (frame->kind == SPOOL_FRAME_PYTHON) {
		raw.python = value(definitions, SPOOL_PYTHON_CODE, frame->module);
		raw.address = frame->address <= INT32_MAX ? frame->address : 0;
		return raw;
	}
	raw.module =
		*(const struct raw_module *const *)value(definitions, SPOOL_MODULE, frame->module);
	/* The symbolizer steps back into the call, and here there was none. */
	if (frame->kind == SPOOL_FRAME_INTERRUPTED && raw.address < INT64_MAX)
		raw.address++;
	return raw;
}

static struct raw_stack resolve_stack(struct definitions *definitions,
				      const struct spool_stack *record)
{
	GArray *frames = g_array_set_size(definitions->frames, record->depth);
	uint32_t flags = record->head.flags;

	for (uint32_t i = 0; i < frames->len; i++)
		g_array_index(frames, struct raw_frame, i) =
			resolve_frame(definitions, &record->frames[i]);
	return (struct raw_stack){
		.frames = (struct raw_frame *)frames->data,
		.depth = frames->len,
		.flags = (flags & SPOOL_STACK_CUT ? STACK_CUT : 0) |
			 (flags & SPOOL_STACK_TOO_DEEP ? STACK_TOO_DEEP : 0),
	};
}

static bool is_xla_stack(const struct spool_stack *record)
{
	return record->depth == 1 && record->frames[0].kind == SPOOL_FRAME_XLA;
}

static uint32_t add_xla_stack(struct definitions *definitions, const struct spool_frame *frame)
{
	const struct spool_xla_operation *record =
		value(definitions, SPOOL_XLA_OPERATION, frame->module);
	struct xla_operation operation = {
		label(definitions, record->program), text(definitions, record->common_sources),
		text(definitions, record->title), text(definitions, record->sources)};
	struct origin_rows rows = stack_namer_origin_rows(definitions->namer);
	uint32_t plain = definitions_row(definitions, SPOOL_STACK, (uint32_t)frame->address);

	return plain ? origin_rows_add_xla_stack(&rows, plain, definitions->xla, &operation) : 0;
}

void definitions_preview_stack(struct definitions *definitions, const struct spool_stack *record)
{
	if (is_xla_stack(record))
		return;

	struct raw_stack stack = resolve_stack(definitions, record);

	stack_namer_preview(definitions->namer, &stack);
}

void definitions_add_stack(struct definitions *definitions, const struct spool_stack *record)
{
	if (is_xla_stack(record)) {
		set_row(definitions, SPOOL_STACK, record->id,
			add_xla_stack(definitions, record->frames));
		return;
	}

	struct raw_stack stack = resolve_stack(definitions, record);

	set_row(definitions, SPOOL_STACK, record->id, stack_namer_add(definitions->namer, &stack));
}

void definitions_add_linked_stack(struct definitions *definitions,
				  const struct spool_linked_stack *record)
{
	set_row(definitions, SPOOL_STACK, record->id,
		stack_link_forward(definitions->writer,
				   definitions_row(definitions, SPOOL_STACK, record->own),
				   definitions_row(definitions, SPOOL_STACK, record->forward)));
}

void definitions_add_product(struct definitions *definitions, const struct spool_product *record)
{
	struct profile_product product;

	set_row(definitions, SPOOL_PRODUCT, record->id,
		product_from_record(record, &product)
			? profile_add_product(definitions->writer, &product)
			: 0);
}

void definitions_add_local_memory(struct definitions *definitions,
				  const struct spool_local_memory *record)
{
	profile_set_local_bytes(definitions->writer,
				definitions_row(definitions, SPOOL_KERNEL, record->kernel),
				record->bytes);
}

void definitions_add_shape(struct definitions *definitions, const struct spool_shape *record)
{
	struct profile_shape shape = {
		.registers = record->registers,
		.static_shared_bytes = record->static_shared_bytes,
		.dynamic_shared_bytes = record->dynamic_shared_bytes,
		.active_clusters = record->active_clusters,
		.carveout = (int64_t)record->carveout - 1,
		.cache_config = record->cache_config,
	};

	memcpy(shape.grid, record->grid, sizeof shape.grid);
	memcpy(shape.block, record->block, sizeof shape.block);
	memcpy(shape.cluster, record->cluster, sizeof shape.cluster);
	set_row(definitions, SPOOL_SHAPE, record->id,
		profile_add_shape(definitions->writer, &shape));
}

void definitions_keep(struct definitions *definitions, const struct spool_record *record,
		      uint32_t id)
{
	if (id > 0 && id < definitions->rows[record->kind - FIRST_KIND]->len)
		g_array_append_vals(definitions->revised, &(struct revision){record->kind, id}, 1);
	set_value(definitions, record->kind, id, record);
}

static const char *short_name(struct definitions *definitions, uint32_t symbol)
{
	char *name = g_hash_table_lookup(definitions->short_names, GUINT_TO_POINTER(symbol));

	if (!name) {
		name = kernel_short_name(text(definitions, symbol));
		g_hash_table_insert(definitions->short_names, GUINT_TO_POINTER(symbol), name);
	}
	return name;
}

static uint32_t add_kernel(struct definitions *definitions, const struct spool_kernel *record)
{
	struct profile_kernel kernel = {
		.symbol = text(definitions, record->symbol),
		.children = text(definitions, record->children),
		.flags = record->head.flags & SPOOL_KERNEL_LAUNCHES_CHILDREN
				 ? KERNEL_LAUNCHES_CHILDREN
				 : 0,
	};

	if (!kernel.symbol)
		return 0;
	kernel.name = short_name(definitions, record->symbol);
	return profile_add_kernel(definitions->writer, &kernel);
}

/* As nvidia-smi -L prints it. Without one, the ordinal tells a host's devices apart. */
static char *format_uuid(const struct spool_device *record)
{
	static const uint8_t unknown[sizeof record->uuid];

	if (memcmp(record->uuid, unknown, sizeof unknown) == 0)
		return g_strdup_printf("device-%u", record->ordinal);

	GString *uuid = g_string_new("GPU");
	for (size_t i = 0; i < sizeof record->uuid; i++) {
		bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
		g_string_append_printf(uuid, "%s%02x", starts_group ? "-" : "", record->uuid[i]);
	}
	return g_string_free(uuid, false);
}

static uint32_t add_device(struct definitions *definitions, const struct spool_device *record,
			   const char *host)
{
	g_autofree char *uuid = format_uuid(record);
	struct profile_device device = {
		.host = host,
		.uuid = uuid,
		.name = label(definitions, record->name),
		.ordinal = record->ordinal,
		.limits = record->limits,
	};

	return profile_add_device(definitions->writer, &device);
}

/* Adds a row, or revises the one that the id has: its events so far are the same thread's or
 * stream's. */
static uint32_t put_row(struct definitions *definitions, enum profile_table table, uint32_t known,
			const void *row)
{
	if (!known)
		return profile_add_row(definitions->writer, table, row);
	profile_replace_row(definitions->writer, table, known, row);
	return known;
}

/* A device that was listed and never used gets no row. */
uint32_t definitions_device_row(struct definitions *definitions, uint32_t id, const char *host)
{
	return add_device(definitions, value(definitions, SPOOL_DEVICE, id), host);
}

static uint32_t add_stream(struct definitions *definitions, const struct spool_stream *record,
			   uint32_t process, uint32_t known)
{
	_Static_assert((int)STREAM_PER_THREAD == (int)SPOOL_STREAM_PER_THREAD, "values are copied");
	const char *host = profile_process(profile_writer_rows(definitions->writer), process)->host;
	struct profile_stream stream = {
		.process = process,
		.device = definitions_device_row(definitions, record->device, host),
		.number = record->number,
		.kind = record->stream_kind <= STREAM_PER_THREAD ? record->stream_kind : 0,
		.flags = record->stream_kind == SPOOL_STREAM_NON_BLOCKING ? STREAM_NON_BLOCKING : 0,
	};

	return put_row(definitions, TABLE_STREAMS, known, &stream);
}

static uint32_t add_thread(struct definitions *definitions, const struct spool_thread *record,
			   uint32_t process, uint32_t known)
{
	struct profile_thread thread = {process, record->tid, label(definitions, record->name)};

	return put_row(definitions, TABLE_THREADS, known, &thread);
}

uint32_t definitions_count(const struct definitions *definitions, enum spool_kind kind)
{
	return definitions->values[kind - FIRST_KIND]->len - 1;
}

/* `known` is the row that it has, or 0. */
static void add_row(struct definitions *definitions, enum spool_kind kind, uint32_t id,
		    uint32_t process, uint32_t known)
{
	const void *record = value(definitions, kind, id);

	if (kind == SPOOL_KERNEL)
		set_row(definitions, kind, id, add_kernel(definitions, record));
	else if (kind == SPOOL_THREAD)
		set_row(definitions, kind, id, add_thread(definitions, record, process, known));
	else if (kind == SPOOL_STREAM)
		set_row(definitions, kind, id, add_stream(definitions, record, process, known));
}

void definitions_add_rows(struct definitions *definitions, uint32_t process)
{
	static const enum spool_kind kinds[] = {SPOOL_KERNEL, SPOOL_THREAD, SPOOL_STREAM};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		for (uint32_t id = definitions->rows[kinds[i] - FIRST_KIND]->len;
		     id <= definitions_count(definitions, kinds[i]); id++)
			add_row(definitions, kinds[i], id, process, 0);
	for (guint i = 0; i < definitions->revised->len; i++) {
		struct revision revision = g_array_index(definitions->revised, struct revision, i);

		add_row(definitions, revision.kind, revision.id, process,
			definitions_row(definitions, revision.kind, revision.id));
	}
	g_array_set_size(definitions->revised, 0);
}

static void carry_rows(struct definitions *definitions, struct carry *carry, enum spool_kind kind,
		       enum profile_table table)
{
	GArray *rows = definitions->rows[kind - FIRST_KIND];

	carry_array(carry, rows);
	for (guint id = 0; id < rows->len; id++)
		carry_require_row(carry, table, g_array_index(rows, uint32_t, id));
	carry_require(carry, rows->len > 0);
	g_array_set_size(rows, MAX(rows->len, 1));
}

void definitions_carry(struct definitions *definitions, struct carry *carry)
{
	CARRY(carry, definitions->flaws);
	carry_rows(definitions, carry, SPOOL_STACK, TABLE_STACKS);
	carry_rows(definitions, carry, SPOOL_KERNEL, TABLE_KERNELS);
	carry_rows(definitions, carry, SPOOL_THREAD, TABLE_THREADS);
	carry_rows(definitions, carry, SPOOL_STREAM, TABLE_STREAMS);
	xla_programs_carry(definitions->xla, carry);
}
