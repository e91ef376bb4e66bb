#include "cupti_hooks/capture/requests.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cupti_hooks/capture/switch.h"
#include "cupti_hooks/format/environment.h"
#include "cupti_hooks/output/spool.h"
#include "cupti_hooks/support/guest_file.h"

/* A network file system shows another host's write only to a new open. */
#define REOPEN_PERIOD_NS SECOND_NS
/* A stop is answered when CUPTI is out of the way, unless a long call or kernel holds that up. */
#define ANSWER_PATIENCE_NS SECOND_NS

static struct guest_file file;
static uid_t owner;
static struct control_message latest;
static bool is_unanswered;
static int64_t opened_ns, asked_ns;

static bool read_request(struct control_message *request)
{
	int64_t time_ns = clock_ns(CLOCK_MONOTONIC);
	if (!opened_ns || time_ns - opened_ns > REOPEN_PERIOD_NS) {
		guest_file_close(&file);
		guest_file_open_to_read(&file);
		opened_ns = time_ns;
	}
	int fd = guest_file_descriptor(&file);
	struct stat status;
	return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	       status.st_uid == owner && !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
	       pread(fd, request, sizeof *request, 0) == sizeof *request &&
	       (request->state == CONTROL_ON || request->state == CONTROL_OFF);
}

/* In place, so that the file is always there to show that this process listens. */
static void answer(enum control_state state)
{
	static struct guest_file answer_file;
	struct control_message message = {latest.number, state};
	size_t length = snprintf(answer_file.path, sizeof answer_file.path,
				 "%s" CONTROL_ANSWER_SUFFIX, spool_path());
	if (length < sizeof answer_file.path && guest_file_may_grow_to(sizeof message) &&
	    guest_file_open_to_write(&answer_file, 0644))
		(void)!write(answer_file.fd, &message, sizeof message);
	guest_file_close(&answer_file);
}

bool requests_init(void)
{
	const char *folder = getenv(HOOK_ENV_SPOOL);
	struct stat status;
	latest.state = getenv(HOOK_ENV_PAUSED) ? CONTROL_OFF : CONTROL_ON;
	if (folder && stat(folder, &status) == 0) {
		owner = status.st_uid;
		snprintf(file.path, sizeof file.path, "%s/" CONTROL_NAME, folder);
	}
	struct control_message request;
	if (read_request(&request)) {
		latest = request;
		answer(latest.state);
	}
	return latest.state == CONTROL_OFF;
}

bool requests_follow(void)
{
	struct control_message request;
	if (read_request(&request) && request.number != latest.number) {
		latest = request;
		is_unanswered = true;
		asked_ns = clock_ns(CLOCK_MONOTONIC);
		if (spool_state == SPOOL_OPEN)
			switch_pause(request.state == CONTROL_OFF);
	}
	bool has_more = switch_step();
	bool is_fresh = clock_ns(CLOCK_MONOTONIC) - asked_ns < ANSWER_PATIENCE_NS;
	if (is_unanswered && !(has_more && (is_fresh || latest.state == CONTROL_ON))) {
		spool_drain(NULL, 0);
		answer(spool_state == SPOOL_OPEN ? switch_state() : CONTROL_BROKEN);
		is_unanswered = false;
	}
	return is_fresh;
}

void requests_finish(void)
{
	char path[PATH_MAX + sizeof CONTROL_ANSWER_SUFFIX];
	snprintf(path, sizeof path, "%s" CONTROL_ANSWER_SUFFIX, spool_path());
	unlink(path);
	switch_finish();
}
