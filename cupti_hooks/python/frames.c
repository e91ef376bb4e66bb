#include "cupti_hooks/python/frames.h"

#include "cupti_hooks/python/code.h"

enum {
	INSTRUCTION_BYTES = 2,
};

static void add_frame(struct python_frames *frames, const char *frame)
{
	const struct python_layout *layout = &python.layout;
	const char *code = frame_code(frame);
	if (UNLIKELY(!code || pointer_at(code, PYTHON_OBJECT_TYPE) != python.code_type))
		return;
	int32_t offset;
	if (layout->frame.index_bytes) {
		offset = int_at(frame, layout->frame.instruction) * layout->frame.index_bytes;
	} else {
		offset = (int32_t)(pointer_at(frame, layout->frame.instruction) -
				   (code + layout->code.instructions));
		/* Tracebacks leave these out too: one is the helper that calls __init__. */
		if (UNLIKELY(offset <
			     INSTRUCTION_BYTES * int_at(code, layout->code.first_traceable)))
			return;
	}
	frames->codes[frames->count] = code;
	frames->keys[frames->count++] =
		(struct frame_key){code_identity(code), offset, frames->loop_count};
}

static bool is_full(const struct python_frames *frames)
{
	return frames->count == SPOOL_MAX_FRAMES || frames->loop_count == SPOOL_MAX_FRAMES;
}

/* Before 3.11 every frame has a loop of its own. */
static bool is_first_of_its_loop(const char *frame)
{
	const struct python_layout *layout = &python.layout;
	return layout->frame.is_entry ? frame[layout->frame.is_entry] : !layout->frame.owner;
}

void frames_read_own(struct python_frames *frames, const char *thread_state)
{
	const struct python_layout *layout = &python.layout;
	frames->count = frames->loop_count = 0;
	const char *cframe = thread_state && layout->thread.cframe
				     ? pointer_at(thread_state, layout->thread.cframe)
				     : NULL;
	const char *frame = cframe ? pointer_at(cframe, layout->cframe.frame) : NULL;
	if (thread_state && layout->thread.frame)
		frame = pointer_at(thread_state, layout->thread.frame);
	for (; frame && !is_full(frames); frame = pointer_at(frame, layout->frame.previous)) {
		if (frame_is_shim(frame)) {
			frames->loops[frames->loop_count++] = (uintptr_t)frame;
			continue;
		}
		add_frame(frames, frame);
		if (is_first_of_its_loop(frame)) {
			frames->loops[frames->loop_count++] = (uintptr_t)cframe;
			cframe = cframe ? pointer_at(cframe, layout->cframe.previous) : NULL;
		}
	}
	frames->loops[frames->loop_count] = UINTPTR_MAX;
}

void frames_append_foreign(struct python_frames *frames, const char *frame)
{
	for (; frame && !is_full(frames); frame = pointer_at(frame, python.layout.frame.previous))
		if (!frame_is_shim(frame))
			add_frame(frames, frame);
}
