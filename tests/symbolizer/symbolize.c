/* Symbolizes stacks from standard input, for the tests and the benchmark.
 *
 * A stack is one "ADDRESS BUILD_ID PATH" a line, innermost first, ended by an empty line. ADDRESS
 * is a return address in hex, and "-" is no build id. An address of 0 only opens its module. The
 * output has one tab-separated line for each frame, an empty line after each stack, and then the
 * modules.
 *
 * usage: symbolize [--debuginfod] [DEBUG_DIRECTORY...] */
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#include "symbolizer/symbolizer.h"

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

static void print_frame(const struct symbolizer_frame *frame)
{
	static const struct symbolizer_function unknown;
	const struct symbolizer_function *function = frame->function ? frame->function : &unknown;
	printf("frame\t%" PRIx64 "\t%s\t%s\t%u\t%u\t%u\t%s\t%s\t%u\t%u\n", frame->address,
	       or_empty(function->name), or_empty(frame->file), frame->line, frame->column,
	       frame->flags, or_empty(function->symbol), or_empty(function->file), function->line,
	       function->flags);
}

static void print_stack(struct symbolizer *symbolizer, GArray *addresses)
{
	size_t count;
	const struct symbolizer_address *stack = (struct symbolizer_address *)addresses->data;
	/* A lone address gets DWARF's own chain, which is what other symbolizers print. */
	const struct symbolizer_frame *frames =
		addresses->len == 1 ? symbolizer_lookup(stack->module, stack->address, &count)
				    : symbolizer_stack(symbolizer, stack, addresses->len, &count);
	for (size_t i = 0; i < count; i++)
		print_frame(&frames[i]);
	putchar('\n');
	g_array_set_size(addresses, 0);
}

static void print_module(void *module, void *unused)
{
	(void)unused;
	struct symbolizer_module_info info = symbolizer_module_info(module);
	printf("module\t%s\t%d\t%s\t%s\n", info.path, info.debug, or_empty(info.debug_path),
	       or_empty(info.problem));
}

static struct symbolizer_address read_address(struct symbolizer *symbolizer, const char *line)
{
	g_auto(GStrv) fields = g_strsplit(line, " ", 3);
	if (g_strv_length(fields) != 3)
		g_error("expected ADDRESS BUILD_ID PATH: %s", line);
	const char *build_id = g_str_equal(fields[1], "-") ? NULL : fields[1];
	return (struct symbolizer_address){symbolizer_open(symbolizer, fields[2], build_id),
					   g_ascii_strtoull(fields[0], NULL, 16)};
}

int main(int argc, const char **argv)
{
	bool debuginfod = argc > 1 && g_str_equal(argv[1], "--debuginfod");
	struct symbolizer *symbolizer = symbolizer_create(&(struct symbolizer_options){
		.debug_directories = argv + 1 + debuginfod, .debuginfod = debuginfod});
	g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(struct symbolizer_address));
	g_autoptr(GPtrArray) used = g_ptr_array_new();

	g_autofree char *line = NULL;
	for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
		if (!*g_strchomp(line)) {
			print_stack(symbolizer, addresses);
			continue;
		}
		struct symbolizer_address address = read_address(symbolizer, line);
		if (address.address == 0)
			continue;
		g_array_append_val(addresses, address);
		if (!g_ptr_array_find(used, address.module, NULL))
			g_ptr_array_add(used, address.module);
	}
	g_ptr_array_foreach(used, print_module, NULL);
	symbolizer_destroy(symbolizer);
	return 0;
}
