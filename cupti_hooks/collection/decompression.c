#include "cupti_hooks/collection/decompression.h"

#include "cupti_hooks/capture/capture_range.h"
#include "cupti_hooks/tracing/thread.h"

#if CUPTI_API_VERSION >= 26
#define SAME_PLACE(member)                                                                         \
	(offsetof(struct decompression_activity, member) ==                                        \
	 offsetof(CUpti_ActivityMemDecompress, member))
_Static_assert((int)DECOMPRESSION_KIND == CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS &&
		       SAME_PLACE(streamId) && SAME_PLACE(correlationId) &&
		       SAME_PLACE(sourceBytes) && SAME_PLACE(start),
	       "decompression_activity is CUPTI's record");
#endif

static uint8_t wants(const struct api *api)
{
	return api_matches(api, "cuMemBatchDecompressAsync");
}

/* If CUPTI refuses, the work counts as untimed. It forgets this when it is shut down, which it may
 * have been since recording was last on. */
static void enter(struct thread *thread, const struct driver_call *call)
{
	static _Atomic int64_t asked_at_turn = -1;
	uint32_t turn = capture_range_turns();
	(void)call;
	if (thread->call.recorded && atomic_exchange(&asked_at_turn, turn) != turn)
		cupti.ActivityEnable((CUpti_ActivityKind)DECOMPRESSION_KIND);
}

const struct feature decompression_feature = {.wants = wants, .enter = enter};
