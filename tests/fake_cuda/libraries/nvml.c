/* NVML for one GPU, whose users are scripted as README.md says. */
#include <stdio.h>
#include <string.h>

#include "attrib/launch/nvml.h"
#include "tests/fake_cuda/tool_interface.h"

#define NOT_SUPPORTED 3

struct user {
	unsigned pid, is_listed, percent;
};

/* The script is read at each call, so that the program can add itself. */
static FILE *open_script(const char *mode)
{
	return fopen(getenv("FAKE_NVML_USERS"), mode);
}

static bool next_user(FILE *script, struct user *user)
{
	return fscanf(script, "%u %u %u", &user->pid, &user->is_listed, &user->percent) == 3;
}

int nvmlInit_v2(void)
{
	return (int)setting("FAKE_NVML_INIT_RESULT", 0);
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
	*count = 1;
	return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, struct nvml_device **device)
{
	*device = NULL;
	return 0;
}

int nvmlDeviceGetUUID(struct nvml_device *device, char *text, unsigned size)
{
	const char *other = getenv("FAKE_NVML_UUID");
	snprintf(text, size, "%s", other ? other : "GPU-50505050-5050-5050-5050-505050505050");
	return 0;
}

int nvmlDeviceGetUtilizationRates(struct nvml_device *device, struct nvml_utilization *use)
{
	use->percent = setting("FAKE_NVML_PERCENT", 0);
	return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(struct nvml_device *device, unsigned *count,
					    struct nvml_process *processes)
{
	FILE *script = open_script("a+");
	*count = 0;
	for (struct user user; next_user(script, &user);)
		if (user.is_listed)
			processes[(*count)++] = (struct nvml_process){.pid = user.pid};
	fputc('\n', script);
	return fclose(script);
}

/* Samples are dated two seconds ahead, as if the run had been that long. */
int nvmlDeviceGetProcessUtilization(struct nvml_device *device, struct nvml_sample *samples,
				    unsigned *count, uint64_t after_us)
{
	if (setting("FAKE_NVML_NO_SAMPLES", 0))
		return NOT_SUPPORTED;
	uint64_t time_us = setting("FAKE_NVML_SAMPLED_US", now_ns() / 1000 + 2000000);
	FILE *script = open_script("r");
	*count = 0;
	for (struct user user; next_user(script, &user);)
		if (user.percent)
			samples[(*count)++] =
				(struct nvml_sample){user.pid, time_us, user.percent, {0}};
	fclose(script);
	return *count ? 0 : NVML_NOT_FOUND;
}
