/* A view is a list of lines with a cursor. It says what its lines are, and answers the actions that
 * are its own; moving, scrolling, the source pane and the frame around it are the browser's. */
#pragma once

#include "attrib/model/table.h"
#include "attrib/views/tui/actions.h"
#include "attrib/views/tui/line.h"

struct browser;
struct view;

/* What a line is about. Any part may be missing. */
struct subject {
	uint32_t file; /* a profile_file */
	uint32_t line;
	const char *function;
	const struct site *site;
	const struct frame_verdict *frame;
	const struct entry *entry; /* one that stands for it, to find it again under new rules */
};

enum pane_use {
	PANE_NEVER,
	PANE_IF_ROOMY,
	PANE_ALWAYS,
};

/* Members below `destroy` may be NULL. */
struct view_type {
	enum pane_use pane;
	size_t (*count)(const struct view *view);
	void (*draw)(const struct view *view, size_t index, struct line *line);
	/* For line_put_hints, the most useful first. */
	const char *(*hints)(const struct view *view);
	/* Returns false if the action means nothing here. */
	bool (*act)(struct view *view, enum action action);
	void (*destroy)(struct view *view);

	/* Called before each drawing, with the columns that its lines have. */
	void (*prepare)(struct view *view, int width);
	void (*draw_heading)(const struct view *view, struct line *line);
	/* Whether the cursor may rest on a line; otherwise it may on any. */
	bool (*is_stop)(const struct view *view, size_t index);
	struct subject (*subject)(const struct view *view);
	/* The entries behind the cursor's line, or NULL. Release with g_ptr_array_unref. */
	GPtrArray *(*entries)(const struct view *view);
	/* For a view with more to search than it draws; see view_find. */
	bool (*find)(struct view *view, const char *needle, int step, bool from_next);
	/* Forgets all that points into the model; then, once the rules have changed, looks at it
	 * again with the cursor near `entry`. A view without these is closed instead. */
	void (*unload)(struct view *view);
	void (*reload)(struct view *view, const struct entry *entry);
};

/* The first member of each kind of view. */
struct view {
	const struct view_type *type;
	struct browser *browser;
	char *title;
	size_t cursor;
	size_t top;
	int height;      /* as last drawn; 0 before that */
	bool flips_pane; /* the user wants the opposite of type->pane */
};

/* Accepts NULL. */
void view_destroy(struct view *view);

/* Moves the cursor by about `distance` lines, to a stop. */
void view_move(struct view *view, ptrdiff_t distance);
/* Scrolls so that `height` lines show the cursor and, if they can, the lines that belong to it. */
void view_scroll(struct view *view, int height);
/* Moves to the nearest match in the direction of `step`, around the ends. */
bool view_find(struct view *view, const char *needle, int step, bool from_next);

struct subject view_subject(const struct view *view);
struct subject subject_of_site(const struct site *site);
/* The costliest of them that is not a range; or NULL. */
const struct entry *heaviest_entry(const GPtrArray *entries);
