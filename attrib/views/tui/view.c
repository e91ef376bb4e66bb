#include "attrib/views/tui/view.h"

#define SCROLL_MARGIN 2

void view_destroy(struct view *view)
{
	if (!view)
		return;
	g_free(view->title);
	view->type->destroy(view);
}

static bool is_stop(const struct view *view, ptrdiff_t index)
{
	return !view->type->is_stop || view->type->is_stop(view, (size_t)index);
}

/* The first stop from `index` on, going by `step`; or -1. */
static ptrdiff_t stop_from(const struct view *view, ptrdiff_t index, int step)
{
	for (; index >= 0 && (size_t)index < view->type->count(view); index += step) {
		if (is_stop(view, index))
			return index;
	}
	return -1;
}

void view_move(struct view *view, ptrdiff_t distance)
{
	ptrdiff_t last = (ptrdiff_t)view->type->count(view) - 1;
	ptrdiff_t target = MAX(0, MIN((ptrdiff_t)view->cursor + distance, last));
	int step = distance < 0 ? -1 : 1;
	ptrdiff_t stop = stop_from(view, target, step);

	if (stop < 0)
		stop = stop_from(view, target, -step);
	view->cursor = (size_t)MAX(stop, 0);
}

void view_scroll(struct view *view, int height)
{
	view_move(view, 0);

	ptrdiff_t count = (ptrdiff_t)view->type->count(view);
	ptrdiff_t cursor = (ptrdiff_t)view->cursor;
	ptrdiff_t margin = height > 4 * SCROLL_MARGIN ? SCROLL_MARGIN : 0;
	ptrdiff_t next = stop_from(view, cursor + 1, 1);
	ptrdiff_t first = stop_from(view, cursor - 1, -1) < 0 ? 0 : cursor - margin;
	ptrdiff_t last = MAX(next < 0 ? count - 1 : next - 1, cursor + margin);
	ptrdiff_t top = view->height ? (ptrdiff_t)view->top : cursor - height / 2;

	top = MIN(MAX(top, last - height + 1), first);
	top = MAX(top, cursor - height + 1);
	view->top = (size_t)MAX(0, MIN(top, count - height));
	view->height = height;
}

static bool line_matches(const struct view *view, size_t index, const char *needle)
{
	AUTO(line) *line = line_create(G_MAXINT);

	view->type->draw(view, index, line);
	return line_mark_matches(line, needle);
}

/* A line that is no stop belongs to the stop above it. */
static ptrdiff_t owner_of(const struct view *view, ptrdiff_t index)
{
	ptrdiff_t owner = stop_from(view, index, -1);

	return owner < 0 ? MAX(stop_from(view, index, 1), 0) : owner;
}

bool view_find(struct view *view, const char *needle, int step, bool from_next)
{
	ptrdiff_t count = (ptrdiff_t)view->type->count(view);
	ptrdiff_t cursor = (ptrdiff_t)view->cursor;
	bool found_here = false;

	if (view->type->find)
		return view->type->find(view, needle, step, from_next);
	for (ptrdiff_t i = 0; i < count; i++) {
		ptrdiff_t index = (cursor + count + i * step) % count;

		if (!line_matches(view, (size_t)index, needle))
			continue;
		if (!from_next || owner_of(view, index) != cursor) {
			view->cursor = (size_t)owner_of(view, index);
			return true;
		}
		found_here = true;
	}
	return found_here;
}

struct subject view_subject(const struct view *view)
{
	if (!view->type->subject || view->cursor >= view->type->count(view))
		return (struct subject){0};
	return view->type->subject(view);
}

struct subject subject_of_site(const struct site *site)
{
	return (struct subject){
		.file = site->file, .line = site->line, .function = site->function, .site = site};
}

const struct entry *heaviest_entry(const GPtrArray *entries)
{
	const struct entry *heaviest = NULL;

	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = entries->pdata[i];

		if (!entry_is_range(entry) &&
		    (!heaviest || entry_metrics(entry).gpu_ns > entry_metrics(heaviest).gpu_ns))
			heaviest = entry;
	}
	return heaviest;
}
