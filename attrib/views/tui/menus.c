#include "attrib/views/tui/menus.h"

static const char *const order_meanings[SORT_COUNT] = {
	[SORT_GPU] = "GPU time: kernels, copies and memsets",
	[SORT_KERNEL] = "time in kernels",
	[SORT_LAUNCHES] = "number of kernels",
	[SORT_COPIES] = "number of copies",
	[SORT_BYTES] = "bytes copied",
	[SORT_HOST] = "host time inside CUDA calls",
	[SORT_WAIT] = "host time spent waiting for the GPU",
	[SORT_ALLOC] = "host time spent allocating and freeing",
	[SORT_IDLE] = "GPU idle time before its work",
	[SORT_MEAN] = "mean kernel duration",
	[SORT_MAX] = "longest kernel",
	[SORT_NAME] = "name, or file and line",
	[SORT_FIRST] = "first appearance in the run",
};

static const char *const key_meanings[BY_COUNT] = {
	[BY_SITE] = "the line of your code, and what it calls",
	[BY_CALLER] = "the line that called the site's function",
	[BY_KERNEL] = "the kernel",
	[BY_CALL] = "what was called, from any line",
	[BY_FUNCTION] = "the function around the site",
	[BY_FILE] = "the site's source file",
	[BY_STACK] = "the whole call stack",
	[BY_GRID] = "grid and block size",
	[BY_RANGE] = "the open NVTX ranges",
	[BY_PHASE] = "the phases of --split-at",
	[BY_SIZE] = "the bytes that each phase allocates",
	[BY_STREAM] = "the CUDA stream",
	[BY_DEVICE] = "the GPU",
	[BY_PROCESS] = "the process",
	[BY_THREAD] = "the host thread",
	[BY_OPERATION] = "each kernel, kind of copy and other call",
	[BY_RANK] = "the rank in a job",
};

bool menu_choose_order(struct browser *browser, bool is_for_tree, enum sort_order *order)
{
	struct choice choices[SORT_COUNT];
	size_t count = 0;

	for (int i = 0; i < SORT_COUNT; i++) {
		/* A call tree has sums only. */
		if (!is_for_tree || (i != SORT_MEAN && i != SORT_MAX && i != SORT_FIRST))
			choices[count++] =
				(struct choice){i, sort_order_names[i], order_meanings[i]};
	}

	int chosen = dialog_choose(browser, "Sort by", choices, count, (int)*order);
	if (chosen >= 0)
		*order = chosen;
	return chosen >= 0;
}

bool menu_choose_key(struct browser *browser, const char *title, enum group_key *key)
{
	struct choice choices[BY_COUNT];
	size_t count = 0;

	for (int i = 0; i < BY_COUNT; i++) {
		if (model_filter(browser->model)->split_at || (i != BY_PHASE && i != BY_SIZE))
			choices[count++] = (struct choice){i, group_key_names[i], key_meanings[i]};
	}

	int chosen = dialog_choose(browser, title, choices, count, (int)*key);
	if (chosen >= 0)
		*key = chosen;
	return chosen >= 0;
}
