/* Carries out the requests, or passes them through the socket. */
#include "tracefs/trace_service.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"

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

struct trace_service {
	int remote_fd; /* -1 if this process carries out the requests itself */
	struct trace_buffer *buffer;
	/* The dumpsys command that is running, if dump_pid is not 0. */
	pid_t dump_pid;
	int dump_fd;
	int64_t dump_ns;
	char dump_layer[ARGUMENT_BYTES];
};

struct trace_service *trace_service_new(void)
{
	const char *remote = getenv(TRACE_SERVICE_VARIABLE);
	return NEW(struct trace_service, .remote_fd = remote ? (int)strtol(remote, NULL, 10) : -1);
}

static void end_dump(struct trace_service *service, bool has_exited)
{
	if (!service->dump_pid)
		return;
	if (!has_exited) {
		kill(service->dump_pid, SIGKILL);
		spawn_wait(service->dump_pid);
	}
	file_close(&service->dump_fd);
	service->dump_pid = 0;
}

void trace_service_free(struct trace_service *service)
{
	if (!service)
		return;
	end_dump(service, false);
	trace_buffer_release(&service->buffer);
	free(service);
}

static int start_dump(struct trace_service *service, const char *layer)
{
	const char *const words[] = { "dumpsys", "SurfaceFlinger", *layer ? "--latency" : "--list",
				      *layer ? layer : NULL, NULL };
	service->dump_fd = file_open_scratch();
	pid_t pid = service->dump_fd < 0 ? service->dump_fd
					 : spawn(words, service->dump_fd, service->dump_fd);
	if (pid < 0) {
		file_close(&service->dump_fd);
		return pid;
	}
	service->dump_pid = pid;
	service->dump_ns = clock_now_ns();
	text_copy(service->dump_layer, sizeof(service->dump_layer), layer);
	return -EAGAIN;
}

/* dumpsys takes tens of milliseconds, so one request starts it and a later one gets the answer. */
static int dump(struct trace_service *service, const char *layer, struct buffer *answer)
{
	if (strcmp(layer, service->dump_layer) != 0 ||
	    clock_now_ns() - service->dump_ns > LONGEST_DUMP_NS)
		end_dump(service, false);
	if (!service->dump_pid)
		return start_dump(service, layer);
	int status = 0;
	if (waitpid(service->dump_pid, &status, WNOHANG) == 0)
		return -EAGAIN;
	lseek(service->dump_fd, 0, SEEK_SET);
	file_read_rest(service->dump_fd, MIB, answer);
	end_dump(service, true);
	return status ? -EIO : 0;
}

static int carry_out(struct trace_service *service, uint32_t request, const char *argument,
		     struct buffer *answer)
{
	switch (request) {
	case TRACE_REQUEST_ENABLE:
		return trace_buffer_enable(&service->buffer, argument, answer);
	case TRACE_REQUEST_DISABLE:
		trace_buffer_disable(&service->buffer, argument);
		return 0;
	case TRACE_REQUEST_CATEGORIES:
		return trace_buffer_add_categories(service->buffer, argument);
	case TRACE_REQUEST_READ:
		trace_buffer_read(service->buffer, answer);
		return 0;
	case TRACE_REQUEST_SURFACE:
		return dump(service, argument, answer);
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

int trace_service_ask(struct trace_service *service, enum trace_request request,
		      const char *argument, struct buffer *answer)
{
	buffer_truncate(answer, 0);
	if (service->remote_fd < 0)
		return carry_out(service, request, argument, answer);
	struct question question = { .request = request };
	struct reply reply;
	text_copy(question.argument, sizeof(question.argument), argument);
	if (transfer(service->remote_fd, &question, sizeof(question), true) &&
	    transfer(service->remote_fd, &reply, sizeof(reply), false) &&
	    (!reply.size_bytes ||
	     (buffer_extend(answer, reply.size_bytes) &&
	      transfer(service->remote_fd, answer->data, reply.size_bytes, false))))
		return reply.status;
	buffer_truncate(answer, 0);
	service->remote_fd = -1;
	return -EPIPE;
}

bool trace_service_serve(struct trace_service *service, int fd)
{
	struct question question;
	SCOPED(buffer_free) struct buffer answer = { 0 };
	if (!transfer(fd, &question, sizeof(question), false))
		return false;
	question.argument[sizeof(question.argument) - 1] = '\0';
	int status = carry_out(service, question.request, question.argument, &answer);
	struct reply reply = { status, (uint32_t)answer.size };
	return transfer(fd, &reply, sizeof(reply), true) &&
	       transfer(fd, answer.data, answer.size, true);
}
