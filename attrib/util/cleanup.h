/* Scope guards, beside GLib's g_autofree and g_autoptr. */
#pragma once

#include <stdio.h>
#include <unistd.h>

/* After `DEFINE_AUTO(thing)`, `AUTO(thing) *t = thing_create();` calls thing_destroy(t) when `t`
 * leaves its scope. Hand ownership on with g_steal_pointer(&t). */
#define DEFINE_AUTO(type)                                                                          \
	static inline void type##_auto_destroy(struct type **pointer)                              \
	{                                                                                          \
		type##_destroy(*pointer);                                                          \
	}
#define AUTO(type) __attribute__((cleanup(type##_auto_destroy))) struct type

static inline void auto_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
#define AUTO_CLOSE __attribute__((cleanup(auto_close)))

/* For files that are read. Close a written file explicitly: a guard cannot report a full disk. */
static inline void auto_fclose(FILE **file)
{
	if (*file)
		fclose(*file);
}
#define AUTO_FCLOSE __attribute__((cleanup(auto_fclose)))
