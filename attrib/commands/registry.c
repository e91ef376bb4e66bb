#include <stdlib.h>

#include "attrib/commands/command.h"

#define COMMAND(name) extern const struct command name##_command;
#include "command_list.h"
#undef COMMAND

static int by_position(const void *left, const void *right)
{
	const struct command *const *a = left, *const *b = right;

	return (*a)->position - (*b)->position;
}

const struct command *const *command_list(void)
{
	static const struct command *commands[] = {
#define COMMAND(name) &name##_command,
#include "command_list.h" // NOLINT(readability-duplicate-include): expands differently
#undef COMMAND
		NULL,
	};

	qsort(commands, G_N_ELEMENTS(commands) - 1, sizeof(commands[0]), by_position);
	return commands;
}
