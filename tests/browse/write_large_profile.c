/* usage: write_large_profile OUT LAUNCHES STACKS
 *
 * Stack N is line N + 1 of steps.cu, in step_N, called from one of a few lines of main. */
#include <stdlib.h>

#include "attrib/profile/writer.h"

#define ORIGIN_NS INT64_C(1700000000000000000)
#define PERIOD_NS 10000
#define KERNELS 200
#define MAIN_LINES 50

static uint32_t add_frame(struct profile_writer *writer, const char *name, const char *path,
			  uint32_t line)
{
	uint32_t file = profile_add_file(writer, &(struct profile_file){.path = path});
	struct profile_frame frame = {
		.module =
			profile_add_module(writer, &(struct profile_module){.path = "/app/large"}),
		.function = profile_add_function(writer,
						 &(struct profile_function){name, .file = file}),
		.address = (int64_t)file << 32 | line,
		.file = file,
		.line = line,
	};

	return profile_add_frame(writer, &frame);
}

static uint32_t add_summary(struct profile_writer *writer, struct profile_key key, uint32_t number)
{
	g_autofree char *function = g_strdup_printf("step_%u", number);
	g_autofree char *kernel = g_strdup_printf("kernel_%u", number % KERNELS);
	uint32_t frames[] = {add_frame(writer, function, "/app/steps.cu", number + 1),
			     add_frame(writer, "main", "/app/main.cu", number % MAIN_LINES + 1)};

	key.stack = profile_add_frames_as_stack(writer, frames, G_N_ELEMENTS(frames), 0);
	key.kernel = profile_add_kernel(writer, &(struct profile_kernel){.symbol = kernel});
	return profile_add_summary(writer, &(struct profile_summary){.key = key});
}

static struct profile_key add_process(struct profile_writer *writer, int64_t elapsed_ns)
{
	struct profile_run run = {"large", .rank = -1, .start_ns = ORIGIN_NS,
				  .elapsed_ns = elapsed_ns};
	struct profile_process process = {profile_add_run(writer, &run), .pid = 1, .rank = -1};
	struct profile_stream stream = {
		.process = profile_add_process(writer, &process),
		.device = profile_add_device(writer, &(struct profile_device){.name = "Test GPU"}),
	};

	return (struct profile_key){"cuLaunchKernel", EVENT_KERNEL, .process = stream.process,
				    .stream = profile_add_stream(writer, &stream)};
}

static bool write_profile(const char *path, int64_t launches, uint32_t stacks, struct error *err)
{
	AUTO(profile_writer) *writer = profile_writer_create(path, err);
	g_autofree uint32_t *summaries = g_new0(uint32_t, stacks);

	if (!writer)
		return false;

	struct profile_key key = add_process(writer, (launches + 1) * PERIOD_NS);
	for (uint32_t i = 0; i < stacks; i++)
		summaries[i] = add_summary(writer, key, i);
	for (int64_t i = 0; i < launches; i++) {
		struct profile_event event = {
			.call_ns = ORIGIN_NS + i * PERIOD_NS,
			.host_ns = 2000,
			.start_ns = ORIGIN_NS + i * PERIOD_NS + 2000,
			.gpu_ns = 1000 + i % stacks + i / stacks % 7 * 100,
			.summary = summaries[i % stacks],
		};

		if (!profile_add_event(writer, &event, err))
			return false;
	}
	return profile_writer_finish(writer, true, err);
}

int main(int argc, char **argv)
{
	struct error err = {"usage: write_large_profile OUT LAUNCHES STACKS"};
	uint32_t stacks = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;

	if (stacks > 0 && write_profile(argv[1], strtoll(argv[2], NULL, 10), stacks, &err))
		return 0;
	fprintf(stderr, "%s\n", err.message);
	return 1;
}
