#include "tests/unit/spool_builder.h"

#define CALL_NS 10

void put_record(struct spool_builder *spool, enum spool_kind kind, const void *record, size_t size,
		const void *array, size_t array_size)
{
	static const uint8_t zeros[SPOOL_ALIGNMENT];
	const uint8_t *bytes = record;
	struct spool_record head = *(const struct spool_record *)record;
	size_t padding = -array_size % SPOOL_ALIGNMENT;

	while (array_size == 0 && size > sizeof head &&
	       memcmp(bytes + size - sizeof zeros, zeros, sizeof zeros) == 0)
		size -= sizeof zeros;
	head.kind = kind;
	head.size = size + array_size + padding;
	g_byte_array_append(spool->bytes, (uint8_t *)&head, sizeof head);
	g_byte_array_append(spool->bytes, bytes + sizeof head, size - sizeof head);
	if (array_size) {
		g_byte_array_append(spool->bytes, array, array_size);
		g_byte_array_append(spool->bytes, zeros, padding);
	}
}

uint32_t put_string(struct spool_builder *spool, const char *text)
{
	struct spool_string string = {.id = ++spool->strings, .length = strlen(text)};

	put_record(spool, SPOOL_STRING, &string, sizeof string, text, string.length);
	return string.id;
}

void put_stack(struct spool_builder *spool, uint32_t id, const struct spool_frame *frames,
	       uint32_t depth)
{
	struct spool_stack stack = {.id = id, .depth = depth};

	put_record(spool, SPOOL_STACK, &stack, sizeof stack, frames, depth * sizeof *frames);
}

static void put_apis(struct spool_builder *spool)
{
	static const struct {
		const char *name;
		enum spool_api_class class;
		uint16_t flags;
	} apis[] = {
		[API_LAUNCH] = {"cuLaunchKernel", SPOOL_API_LAUNCH, 0},
		[API_COPY] = {"cuMemcpyHtoD_v2", SPOOL_API_COPY, SPOOL_API_BLOCKING},
		[API_COPY_ASYNC] = {"cuMemcpyDtoHAsync_v2", SPOOL_API_COPY, 0},
		[API_MEMSET] = {"cuMemsetD8_v2", SPOOL_API_MEMSET, 0},
		[API_SYNC] = {"cuCtxSynchronize", SPOOL_API_SYNC, SPOOL_API_BLOCKING},
		[API_ALLOC] = {"cuMemAlloc_v2", SPOOL_API_ALLOC, 0},
		[API_GRAPH_LAUNCH] = {"cuGraphLaunch", SPOOL_API_GRAPH_LAUNCH, 0},
		[API_ADD_NODE] = {"cuGraphAddNode", SPOOL_API_GRAPH_BUILD, 0},
	};

	for (uint32_t id = 1; id < G_N_ELEMENTS(apis); id++)
		PUT(spool, SPOOL_API, api, .head.flags = apis[id].flags, .id = id,
		    .name = put_string(spool, apis[id].name), .api_class = apis[id].class);
}

struct spool_builder *spool_builder_create(uint32_t pid)
{
	struct spool_builder *spool = g_new0(struct spool_builder, 1);
	struct spool_header header = {.version = SPOOL_VERSION, .pid = pid, .start_ns = EPOCH_NS};

	memcpy(header.magic, SPOOL_MAGIC, sizeof header.magic);
	spool->bytes = g_byte_array_append(g_byte_array_new(), (uint8_t *)&header, sizeof header);
	PUT(spool, SPOOL_PROCESS, process, .host = put_string(spool, "node1"),
	    .arguments = put_string(spool, "./app"), .rank = -1);
	put_apis(spool);
	for (uint32_t id = 1; id <= BUILT_STACKS; id++)
		put_stack(spool, id, (struct spool_frame[]){{.address = id}, {.address = 0x1000}},
			  2);
	for (uint32_t id = 1; id <= BUILT_KERNELS; id++)
		PUT(spool, SPOOL_KERNEL, kernel, .id = id,
		    .symbol = put_string(spool, (char[]){'k', (char)('0' + id), '\0'}));
	PUT(spool, SPOOL_SHAPE, shape, .id = 1, .grid = {1, 1, 1}, .block = {32, 1, 1});
	PUT(spool, SPOOL_THREAD, thread, .id = 1, .tid = pid);
	PUT(spool, SPOOL_DEVICE, device, .id = 1, .name = put_string(spool, "Built GPU"),
	    .uuid = {1});
	PUT(spool, SPOOL_STREAM, stream, .id = 1, .device = 1, .number = 7);
	return spool;
}

void spool_builder_destroy(struct spool_builder *spool)
{
	if (!spool)
		return;
	g_byte_array_unref(spool->bytes);
	g_free(spool);
}

void put_call(struct spool_builder *spool, uint32_t api, uint32_t correlation, uint32_t stack,
	      int64_t at_ns)
{
	PUT(spool, SPOOL_CALL, call, .start_ns = EPOCH_NS + at_ns,
	    .end_ns = EPOCH_NS + at_ns + CALL_NS, .correlation = correlation, .api = api,
	    .thread = 1, .stack = stack, .kernel = api == API_LAUNCH);
}

void put_kernel_run(struct spool_builder *spool, uint32_t correlation, int64_t at_ns,
		    int64_t duration_ns)
{
	put_replay(spool, 0, 0, 1, correlation, at_ns, duration_ns);
}

void put_block(struct spool_builder *spool, enum spool_block_source source, uint64_t address,
	       uint64_t bytes, uint32_t stack, int64_t at_ns)
{
	PUT(spool, SPOOL_BLOCK_MADE, block, .head.flags = source, .time_ns = EPOCH_NS + at_ns,
	    .address = address, .bytes = bytes, .stack = stack, .device = 1,
	    .memory = SPOOL_MEMORY_DEVICE, .api = source == SPOOL_SOURCE_TENSOR ? 0 : API_ALLOC,
	    .context = source == SPOOL_SOURCE_PLAIN);
}

void put_free(struct spool_builder *spool, enum spool_block_source source, uint64_t address,
	      int64_t at_ns)
{
	PUT(spool, SPOOL_BLOCK_FREED, block_freed, .head.flags = source,
	    .time_ns = EPOCH_NS + at_ns, .address = address);
}

void put_node(struct spool_builder *spool, uint64_t node, enum spool_node_type type, uint32_t stack,
	      uint32_t kernel)
{
	PUT(spool, SPOOL_NODE_CREATED, node, .node = node, .graph = node >> 32, .node_type = type,
	    .api = API_ADD_NODE, .stack = stack, .kernel = kernel);
}

void put_clones(struct spool_builder *spool, uint32_t graph, uint32_t original, uint32_t count,
		uint32_t correlation)
{
	for (uint32_t i = 0; i < count; i++) {
		PUT(spool, SPOOL_NODE_CREATED, node, .head.flags = SPOOL_NODE_IMPLICIT,
		    .node = NODE(graph, i), .graph = graph, .correlation = correlation,
		    .stack = BUILT_STACKS);
		PUT(spool, SPOOL_NODE_CLONED, node_cloned, .node = NODE(graph, i), .graph = graph,
		    .original = NODE(original, i), .original_graph = original,
		    .correlation = correlation);
	}
}

void put_instantiation(struct spool_builder *spool, uint32_t graph, uint32_t source, uint32_t count,
		       uint32_t correlation)
{
	put_clones(spool, graph, source, count, correlation);
	PUT(spool, SPOOL_GRAPH_INSTANTIATED, graph, .graph = graph, .source = source,
	    .correlation = correlation);
}

void put_graph_launch(struct spool_builder *spool, uint32_t graph, uint32_t correlation,
		      uint32_t stack, int64_t at_ns)
{
	PUT(spool, SPOOL_CALL, call, .start_ns = EPOCH_NS + at_ns,
	    .end_ns = EPOCH_NS + at_ns + CALL_NS, .correlation = correlation,
	    .api = API_GRAPH_LAUNCH, .thread = 1, .stack = stack, .graph = graph);
}

void put_replay(struct spool_builder *spool, uint32_t graph, uint64_t node, uint32_t kernel,
		uint32_t correlation, int64_t at_ns, int64_t duration_ns)
{
	PUT(spool, SPOOL_KERNEL_RUN, kernel_run,
	    .operation = {EPOCH_NS + at_ns, EPOCH_NS + at_ns + duration_ns, correlation, 1},
	    .kernel = kernel, .shape = 1, .place = {.node = node, .graph = graph});
}

static void put_sample_graph(struct spool_builder *spool)
{
	put_node(spool, NODE(1, 0), SPOOL_NODE_KERNEL, 4, 1);
	put_node(spool, NODE(1, 1), SPOOL_NODE_CONDITIONAL, 5, 0);
	put_node(spool, NODE(2, 0), SPOOL_NODE_KERNEL, 6, 2);
	put_clones(spool, 4, 2, 1, 20);
	put_instantiation(spool, 3, 1, 2, 20);
	put_graph_launch(spool, 3, 21, 7, 1000);
	put_replay(spool, 3, NODE(3, 0), 1, 21, 1100, 50);
	put_replay(spool, 3, NODE(3, 2), 2, 0, 1200, 50);
	PUT(spool, SPOOL_NODE_UPDATED, node, .time_ns = EPOCH_NS + 1300, .node = NODE(1, 0),
	    .graph = 3, .stack = 8, .kernel = 3);
	PUT(spool, SPOOL_GRAPH_UPDATED, graph, .time_ns = EPOCH_NS + 1400, .graph = 3, .source = 1);
	put_graph_launch(spool, 3, 22, 7, 1500);
	PUT(spool, SPOOL_GRAPH_DESTROYED, graph, .graph = 3);
}

static void put_memory_sample(struct spool_builder *spool)
{
	PUT(spool, SPOOL_MEMORY_DETAIL, memory_detail, .detail = SPOOL_DETAIL_TENSORS);
	PUT(spool, SPOOL_MEMORY_READING, memory_reading, .head.flags = SPOOL_READING_OF_NEW_CONTEXT,
	    .time_ns = EPOCH_NS + 10, .used_bytes = 500, .total_bytes = 9000, .device = 1);
	put_block(spool, SPOOL_SOURCE_PLAIN, 1, 100, 1, 20);
	put_block(spool, SPOOL_SOURCE_HANDLE, 2, 200, 2, 30);
	PUT(spool, SPOOL_MAPPING, mapping, .address = 3, .bytes = 200, .handle = 2);
	put_block(spool, SPOOL_SOURCE_TENSOR, 3, 50, 3, 40);
	PUT(spool, SPOOL_BLOCK_REFUSED, block, .bytes = 8800, .stack = 4, .device = 1);
	put_free(spool, SPOOL_SOURCE_HANDLE, 2, 50);
	PUT(spool, SPOOL_MAPPING, mapping, .head.flags = SPOOL_UNMAPPED, .address = 3,
	    .bytes = 200);
	PUT(spool, SPOOL_CONTEXT_GONE, context_gone, .context = 1);
}

struct spool_builder *spool_builder_sample(void)
{
	struct spool_builder *spool = spool_builder_create(100);

	PUT(spool, SPOOL_MODULE, module, .id = 1, .path = put_string(spool, "/nowhere/app"),
	    .build_id_length = 1);
	PUT(spool, SPOOL_PYTHON_CODE, python_code, .id = 1,
	    .file = put_string(spool, "/nowhere/train.py"), .name = put_string(spool, "step"));
	put_stack(
		spool, BUILT_STACKS + 1,
		(struct spool_frame[]){{0x40, 1, SPOOL_FRAME_RETURN}, {12, 1, SPOOL_FRAME_PYTHON}},
		2);
	PUT(spool, SPOOL_RANGE, range, .id = 1, .name = put_string(spool, "solve"));
	PUT(spool, SPOOL_RANGE_BEGIN, range_event, .start_ns = EPOCH_NS, .instance = 1, .range = 1);
	put_call(spool, API_LAUNCH, 1, BUILT_STACKS + 1, 100);
	put_kernel_run(spool, 1, 200, 30);
	put_call(spool, API_COPY, 2, 2, 300);
	PUT(spool, SPOOL_COPY, copy, .operation = {EPOCH_NS + 310, EPOCH_NS + 320, 2, 1},
	    .bytes = 64, .direction = SPOOL_HOST_TO_DEVICE);
	put_call(spool, API_SYNC, 3, 3, 400);
	PUT(spool, SPOOL_RANGE_END, range_event, .start_ns = EPOCH_NS, .instance = 1, .range = 1,
	    .end_ns = EPOCH_NS + 500);
	put_sample_graph(spool);
	PUT(spool, SPOOL_CHECKPOINT, checkpoint, .time_ns = EPOCH_NS + 2000,
	    .settled_ns = EPOCH_NS);
	PUT(spool, SPOOL_DROPPED, dropped, .count = 2);
	PUT(spool, SPOOL_NOTE, note, .text = put_string(spool, "CUPTI lost records."));
	put_memory_sample(spool);
	PUT(spool, SPOOL_END, end, .time_ns = EPOCH_NS + 3000);
	return spool;
}

bool import_spool_bytes(struct profile_writer *writer, const void *bytes, size_t size,
			struct join_limits limits, struct error *err)
{
	AUTO(spool_reader) *reader = spool_reader_of_memory(bytes, size, err);
	if (!reader)
		return false;

	AUTO(run_description) *description = run_description_create();
	AUTO(stack_namer) *namer = stack_namer_create(writer, description, NULL, false);
	struct process_import import = {
		.writer = writer,
		.namer = namer,
		.description = description,
		.run = profile_add_run(writer, &description->run),
		.limits = limits,
	};
	AUTO(spool_pass) *pass = spool_pass_create(&import, spool_reader_header(reader));
	return spool_pass_finish(pass, reader, err);
}

struct profile *profile_of_spool_bytes(const void *bytes, size_t size, struct join_limits limits,
				       struct error *err)
{
	AUTO(profile_writer) *writer = profile_writer_create(NULL, err);

	if (!writer || !import_spool_bytes(writer, bytes, size, limits, err))
		return NULL;
	return profile_writer_finish_and_open(writer, err);
}

uint32_t built_stack_id(const struct profile *profile, uint32_t stack)
{
	const struct profile_node *node =
		profile_node(profile, profile_stack(profile, stack)->node);

	return profile_frame(profile, node->frame)->address;
}

struct profile_summary total_at(const struct profile *profile, enum event_kind kind, uint32_t stack,
				uint32_t flags)
{
	struct profile_summary total = {0};

	for (uint32_t id = 1; id <= profile_count(profile, TABLE_SUMMARIES); id++) {
		const struct profile_summary *summary = profile_summary(profile, id);
		if (summary->key.kind != kind || (summary->key.flags & flags) != flags ||
		    built_stack_id(profile, summary->key.stack) != stack)
			continue;
		total.key = summary->key;
		total.count += summary->count;
		total.bytes += summary->bytes;
		total.host_ns += summary->host_ns;
		total.early_ns += summary->early_ns;
		total.gpu_ns += summary->gpu_ns;
	}
	return total;
}

bool has_note(const struct profile *profile, const char *part)
{
	for (uint32_t id = 1; id <= profile_count(profile, TABLE_NOTES); id++)
		if (strstr(profile_note(profile, id)->text, part))
			return true;
	return false;
}
