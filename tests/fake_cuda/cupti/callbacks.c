/* The one subscriber, and CUPTI's small queries. */
#include <stdatomic.h>
#include <stdio.h>

#include "tests/fake_cuda/cupti/cupti.h"

struct CUpti_Subscriber_st {
	atomic_bool taken;
	CUpti_CallbackFunc callback;
	void *user_data;
	char name[CUPTI_SUBSCRIBER_NAME_MAX_LEN + 1];
	atomic_bool enabled[CUPTI_CB_DOMAIN_SIZE][CUPTI_DRIVER_TRACE_CBID_SIZE];
};

static struct CUpti_Subscriber_st subscriber;
static uint64_t fatal_after;
static _Atomic uint64_t launches;

static bool is_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	return domain < CUPTI_CB_DOMAIN_SIZE && id < CUPTI_DRIVER_TRACE_CBID_SIZE;
}

static void fail_fatally(void)
{
	const CUpti_StateData state = {.notification = {CUPTI_ERROR_OUT_OF_MEMORY, "no buffer"}};
	if (subscriber.enabled[CUPTI_CB_DOMAIN_STATE][CUPTI_CBID_STATE_FATAL_ERROR])
		subscriber.callback(subscriber.user_data, CUPTI_CB_DOMAIN_STATE,
				    CUPTI_CBID_STATE_FATAL_ERROR, &state);
	cuptiFinalize();
}

static void dispatch(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
	if (subscriber.enabled[domain][id])
		subscriber.callback(subscriber.user_data, domain, id, data);
	if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel &&
	    fatal_after && ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_EXIT &&
	    ++launches == fatal_after)
		fail_fatally();
}

__attribute__((constructor)) static void attach_to_driver(void)
{
	static const struct tool tool = {dispatch, activity_is_enabled, activity_record};
	fatal_after = setting("FAKE_CUPTI_FATAL_AFTER", 0);
	fake_driver_attach(&tool);
}

CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
			      void *user_data, CUpti_SubscriberParams *params)
{
	if (told_to_fail("cuptiSubscribe"))
		return CUPTI_ERROR_NOT_INITIALIZED;
	if (atomic_exchange(&subscriber.taken, true)) {
		if (params && params->oldSubscriberName)
			snprintf(params->oldSubscriberName, params->oldSubscriberSize, "%s",
				 subscriber.name);
		return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
	}
	fake_driver_await_break_in_launches();
	snprintf(subscriber.name, sizeof subscriber.name, "%s",
		 params && params->subscriberName ? params->subscriberName : "");
	subscriber.callback = callback;
	subscriber.user_data = user_data;
	*handle = &subscriber;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
			   void *user_data)
{
	return cuptiSubscribe_v2(handle, callback, user_data, NULL);
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
	const CUptiResult result = cuptiEnableAllDomains(false, handle);
	if (result == CUPTI_SUCCESS)
		subscriber.taken = false;
	return result;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
				CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	if (handle != &subscriber || !is_callback(domain, id))
		return CUPTI_ERROR_INVALID_PARAMETER;
	subscriber.enabled[domain][id] = enable;
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackState(uint32_t *enable, CUpti_SubscriberHandle handle,
				  CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	if (handle != &subscriber || !subscriber.taken || !is_callback(domain, id))
		return CUPTI_ERROR_INVALID_PARAMETER;
	*enable = subscriber.enabled[domain][id];
	return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize(void)
{
	fake_driver_await_gpus();
	const char *mark = getenv("FAKE_CUPTI_FINALIZED");
	FILE *file = mark ? fopen(mark, "we") : NULL;
	if (file)
		fclose(file);
	for (CUpti_ActivityKind kind = 1; kind < CUPTI_ACTIVITY_KIND_COUNT; kind++)
		cuptiActivityDisable(kind);
	return cuptiUnsubscribe(&subscriber);
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
			      CUpti_CallbackDomain domain)
{
	for (CUpti_CallbackId id = 1; is_callback(domain, id); id++)
		cuptiEnableCallback(enable, handle, domain, id);
	return cuptiEnableCallback(enable, handle, domain, 0);
}

CUptiResult cuptiEnableAllDomains(uint32_t enable, CUpti_SubscriberHandle handle)
{
	for (CUpti_CallbackDomain domain = 1; domain < CUPTI_CB_DOMAIN_SIZE; domain++)
		cuptiEnableDomain(enable, handle, domain);
	return handle == &subscriber ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
	static const char *const names[CUPTI_DRIVER_TRACE_CBID_SIZE] = {
#define DRIVER_FUNCTION(function) [CUPTI_DRIVER_TRACE_CBID_##function] = #function,
#include "driver_functions.h"
	};
	*name = domain == CUPTI_CB_DOMAIN_DRIVER_API && is_callback(domain, id) ? names[id] : NULL;
	return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
#define NAME(code)                                                                                 \
	case code:                                                                                 \
		*text = #code;                                                                     \
		return CUPTI_SUCCESS
	switch (result) {
		NAME(CUPTI_SUCCESS);
		NAME(CUPTI_ERROR_INVALID_PARAMETER);
		NAME(CUPTI_ERROR_INVALID_CONTEXT);
		NAME(CUPTI_ERROR_MAX_LIMIT_REACHED);
		NAME(CUPTI_ERROR_OUT_OF_MEMORY);
		NAME(CUPTI_ERROR_NOT_COMPATIBLE);
		NAME(CUPTI_ERROR_NOT_INITIALIZED);
		NAME(CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
	default:
		*text = NULL;
		return CUPTI_ERROR_INVALID_PARAMETER;
	}
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
	*version = setting("FAKE_CUPTI_VERSION", CUPTI_API_VERSION);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
	*timestamp = now_ns();
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *id)
{
	*id = fake_driver_context_id(context);
	return *id ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *id)
{
	*id = fake_driver_device_id(context);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread, uint32_t *id)
{
	*id = fake_driver_stream_id(context, !stream && per_thread ? CU_STREAM_PER_THREAD : stream);
	return *id ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

CUptiResult cuptiGetGraphId(CUgraph graph, uint32_t *id)
{
	if (!graph)
		return CUPTI_ERROR_INVALID_PARAMETER;
	*id = fake_driver_graph_id(graph);
	return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphExecId(CUgraphExec executable, uint32_t *id)
{
	if (setting("FAKE_CUPTI_VERSION", CUPTI_API_VERSION) < 21) /* 12.3 brought this */
		return CUPTI_ERROR_NOT_COMPATIBLE;
	return cuptiGetGraphId((CUgraph)executable, id);
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id)
{
	if (!node)
		return CUPTI_ERROR_INVALID_PARAMETER;
	*id = fake_driver_node_id(node);
	return CUPTI_SUCCESS;
}
