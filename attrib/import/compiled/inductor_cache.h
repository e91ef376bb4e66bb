/* The files in Inductor's cache. A spool names them, so they may be anything. */
#pragma once

#include "attrib/import/compiled/fx_graph.h"

struct inductor_cache;

struct inductor_cache *inductor_cache_create(void);
void inductor_cache_destroy(struct inductor_cache *cache);

/* The program may have saved more graphs since the cache was listed. */
void inductor_cache_look_again(struct inductor_cache *cache);

/* Whether the path has the form of a generated module's: CACHE/ab/cab<49 more>.py */
bool inductor_cache_is_module(const char *path);

/* The graph that a module was made from, and when it was saved. NULL if it is not there. */
struct fx_graph *inductor_cache_graph(struct inductor_cache *cache, const char *module,
				      int64_t *saved_ns);

/* The whole of a regular file of moderate size, with a NUL after it; else NULL. */
char *inductor_cache_read_text(const char *path);
