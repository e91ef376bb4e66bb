#include "attrib/model/keys.h"

const char *const group_key_names[] = {
	"site",  "caller", "kernel", "call",   "function", "file",   "stack",     "grid", "range",
	"phase", "size",   "stream", "device", "process",  "thread", "operation", "rank", NULL,
};

int key_list_find(const struct key_list *list, enum group_key key)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->keys[i] == key)
			return (int)i;
	}
	return -1;
}

bool key_list_parse(const char *text, struct key_list *list, struct error *err)
{
	g_auto(GStrv) names = g_strsplit(*text ? text : " ", ",", 0);

	list->count = 0;
	for (char **name = names; *name; name++) {
		enum group_key key = 0;

		g_strstrip(*name);
		while (key < BY_COUNT && g_ascii_strcasecmp(*name, group_key_names[key]) != 0)
			key++;
		if (key == BY_COUNT) {
			g_autofree char *known = g_strjoinv(", ", (char **)group_key_names);

			return error_set(err, "'%s' is not a key of --by; the keys are %s", *name,
					 known);
		}
		if (key_list_find(list, key) < 0)
			list->keys[list->count++] = key;
	}
	return true;
}

const char *copy_direction_name(uint32_t direction)
{
	static const char *const names[] = {
		[COPY_HOST_TO_DEVICE] = "host to device",
		[COPY_DEVICE_TO_HOST] = "device to host",
		[COPY_DEVICE_TO_DEVICE] = "device to device",
		[COPY_HOST_TO_HOST] = "host to host",
		[COPY_PEER] = "peer to peer",
	};

	return direction < G_N_ELEMENTS(names) ? names[direction] : NULL;
}

const char *memory_kind_name(uint32_t kind)
{
	static const char *const names[] = {
		[MEMORY_PAGEABLE] = "pageable", [MEMORY_PINNED] = "pinned",
		[MEMORY_DEVICE] = "device",     [MEMORY_ARRAY] = "array",
		[MEMORY_MANAGED] = "managed",
	};

	return kind < G_N_ELEMENTS(names) ? names[kind] : NULL;
}

const char *event_kind_name(uint32_t kind)
{
	static const char *const names[EVENT_KIND_COUNT] = {"kernel", "copy", "memset", "sync",
							    "alloc",  "free", "call",   "range"};

	return kind < EVENT_KIND_COUNT ? names[kind] : "call";
}
