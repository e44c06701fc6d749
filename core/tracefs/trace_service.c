#include "tracefs/trace_service.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/spawn.h"
#include "base/system.h"
#include "base/text.h"
#include "tracefs/trace_buffer.h"

#define LONGEST_DUMP_NS (5 * SECOND)
#define ARGUMENT_BYTES 508

struct question {
	uint32_t request;
	char argument[ARGUMENT_BYTES];
};

struct reply {
	int32_t status;
	uint32_t size_bytes;
};

struct keeper {
	int remote_fd;
	struct tracing tracing;
	/* The dumpsys that is running. */
	pid_t dump_pid;
	int dump_fd;
	int64_t dump_ns;
	char dump_layer[ARGUMENT_BYTES];
};

struct keeper *keeper_new(void)
{
	struct keeper *keeper = calloc(1, sizeof(*keeper));
	const char *remote = getenv(KEEPER_VARIABLE);
	if (keeper)
		keeper->remote_fd = remote ? (int)strtol(remote, NULL, 10) : -1;
	return keeper;
}

static void end_dump(struct keeper *keeper, bool has_exited)
{
	if (!keeper->dump_pid)
		return;
	if (!has_exited) {
		kill(keeper->dump_pid, SIGKILL);
		spawn_wait(keeper->dump_pid);
	}
	file_close(&keeper->dump_fd);
	keeper->dump_pid = 0;
}

void keeper_free(struct keeper *keeper)
{
	if (!keeper)
		return;
	end_dump(keeper, false);
	tracing_release(&keeper->tracing);
	free(keeper);
}

static int start_dump(struct keeper *keeper, const char *layer)
{
	const char *const words[] = { "dumpsys", "SurfaceFlinger", *layer ? "--latency" : "--list",
				      *layer ? layer : NULL, NULL };
	keeper->dump_fd = file_open_scratch();
	pid_t pid = keeper->dump_fd < 0 ? keeper->dump_fd
					: spawn(words, keeper->dump_fd, keeper->dump_fd);
	if (pid < 0) {
		file_close(&keeper->dump_fd);
		return pid;
	}
	keeper->dump_pid = pid;
	keeper->dump_ns = clock_now_ns();
	text_copy(keeper->dump_layer, sizeof(keeper->dump_layer), layer);
	return -EAGAIN;
}

/* dumpsys takes tens of milliseconds, so one request starts it, and a later one has the answer. */
static int dump(struct keeper *keeper, const char *layer, struct buffer *answer)
{
	if (strcmp(layer, keeper->dump_layer) != 0 ||
	    clock_now_ns() - keeper->dump_ns > LONGEST_DUMP_NS)
		end_dump(keeper, false);
	if (!keeper->dump_pid)
		return start_dump(keeper, layer);
	int status = 0;
	if (waitpid(keeper->dump_pid, &status, WNOHANG) == 0)
		return -EAGAIN;
	char block[4096];
	for (ssize_t got;
	     answer->size < MIB && !answer->failed &&
	     (got = pread(keeper->dump_fd, block, sizeof(block), (off_t)answer->size)) > 0;)
		buffer_add(answer, block, (size_t)got);
	end_dump(keeper, true);
	return status ? -EIO : 0;
}

static int act(struct keeper *keeper, uint32_t request, const char *argument, struct buffer *answer)
{
	switch (request) {
	case KEEPER_ENABLE:
		return tracing_enable(&keeper->tracing, argument, answer);
	case KEEPER_DISABLE:
		tracing_disable(&keeper->tracing, argument);
		return 0;
	case KEEPER_CATEGORIES:
		return tracing_add_categories(&keeper->tracing, argument);
	case KEEPER_READ:
		tracing_read(&keeper->tracing, answer);
		return 0;
	case KEEPER_SURFACE:
		return dump(keeper, argument, answer);
	default:
		return -EINVAL;
	}
}

static bool transfer(int fd, void *bytes, size_t size_bytes, bool sends)
{
	for (size_t done = 0; done < size_bytes;) {
		ssize_t moved =
			sends ? send(fd, (char *)bytes + done, size_bytes - done, MSG_NOSIGNAL)
			      : recv(fd, (char *)bytes + done, size_bytes - done, 0);
		if (moved <= 0 && !(moved && errno == EINTR))
			return false;
		done += (size_t)MAX(moved, 0);
	}
	return true;
}

int keeper_ask(struct keeper *keeper, enum keeper_request request, const char *argument,
	       struct buffer *answer)
{
	buffer_truncate(answer, 0);
	if (keeper->remote_fd < 0)
		return act(keeper, request, argument, answer);
	struct question question = { .request = request };
	struct reply reply;
	text_copy(question.argument, sizeof(question.argument), argument);
	if (transfer(keeper->remote_fd, &question, sizeof(question), true) &&
	    transfer(keeper->remote_fd, &reply, sizeof(reply), false) &&
	    (!reply.size_bytes ||
	     (buffer_extend(answer, reply.size_bytes) &&
	      transfer(keeper->remote_fd, answer->data, reply.size_bytes, false))))
		return reply.status;
	buffer_truncate(answer, 0);
	keeper->remote_fd = -1;
	return -EPIPE;
}

bool keeper_serve(struct keeper *keeper, int fd)
{
	struct question question;
	struct buffer answer = { 0 };
	if (!transfer(fd, &question, sizeof(question), false))
		return false;
	question.argument[sizeof(question.argument) - 1] = '\0';
	struct reply reply = { act(keeper, question.request, question.argument, &answer), 0 };
	reply.size_bytes = (uint32_t)answer.size;
	bool sent = transfer(fd, &reply, sizeof(reply), true) &&
		    transfer(fd, answer.data, answer.size, true);
	buffer_free(&answer);
	return sent;
}
