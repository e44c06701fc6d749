/* Both ends of the socket through which an app's lanetop reads files as the shell's user. */
#include "target/shell_files.h"

#include <glob.h>
#include <sys/socket.h>

#include "base/system.h"
#include "base/text.h"

#define MOST_ANSWER_BYTES (64 * KIB)

struct question {
	uint32_t request;
	char path[PATH_MAX];
};

/* The app can use the socket too, so it gets the machine's counters and no other file. */
static bool is_counter(const char *path)
{
	static const char *const folders[] = { "/sys/class/",      "/sys/devices/",
					       "/sys/kernel/gpu/", "/sys/kernel/ged/",
					       "/sys/fs/cgroup/",  "/proc/pressure/" };
	bool is_in_folder = false;
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		is_in_folder |= text_starts_with(path, folders[i]);
	return is_in_folder ? !strstr(path, "..")
			    : text_list_has("/proc/stat /proc/meminfo /proc/vmstat /proc/loadavg "
					    "/proc/diskstats /proc/net/dev",
					    " ", path);
}

static int find(const char *pattern, struct buffer *answer)
{
	SCOPED(globfree) glob_t found = { 0 };
	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (is_counter(found.gl_pathv[i]))
			buffer_printf(answer, "%s\n", found.gl_pathv[i]);
	return 0;
}

static int carry_out(const struct question *question, struct buffer *answer)
{
	if (!is_counter(question->path))
		return -EACCES;
	if (question->request == LANETOP_SHELL_FIND)
		return find(question->path, answer);
	if (question->request == LANETOP_SHELL_READ)
		return file_read(AT_FDCWD, question->path, MOST_ANSWER_BYTES, answer);
	int mode = question->request == LANETOP_SHELL_MAY_READ ? R_OK : F_OK;
	return access(question->path, mode) ? error_code() : 0;
}

/* An answer is one message, with a status and then the text. */
static void *serve(void *argument)
{
	SCOPED(file_close) int fd = (int)(intptr_t)argument;
	for (struct question question = { 0 }; recv(fd, &question, sizeof(question) - 1, 0) > 0;
	     question = (struct question){ 0 }) {
		SCOPED(buffer_free) struct buffer text = { 0 };
		int32_t status = carry_out(&question, &text);
		struct iovec parts[] = { { &status, sizeof(status) },
					 { text.data, MIN(text.size, MOST_ANSWER_BYTES) } };
		if (sendmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 },
			    MSG_NOSIGNAL) < 0)
			break;
	}
	return NULL;
}

/* A driver can hold up a read, which must not delay the reading of the trace buffer. */
void shell_files_serve(int fd)
{
	pthread_t thread;
	if (thread_start(&thread, "lanetop-files", serve, (void *)(intptr_t)fd) == 0)
		pthread_detach(thread);
	else
		close(fd);
}

int32_t shell_files_ask(uint32_t request, const char *path, char *text, uint32_t text_bytes)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	const char *number = getenv(SHELL_FILES_VARIABLE);
	if (!number || !text_bytes || !is_counter(path))
		return -EACCES;
	int fd = (int)strtol(number, NULL, 10);
	struct question question = { .request = request };
	text_copy(question.path, sizeof(question.path), path);
	int32_t status;
	struct iovec parts[] = { { &status, sizeof(status) }, { text, text_bytes - 1 } };
	struct msghdr answer = { .msg_iov = parts, .msg_iovlen = 2 };
	pthread_mutex_lock(&lock);
	ssize_t got = send(fd, &question, sizeof(request) + strlen(question.path), MSG_NOSIGNAL);
	got = got < 0 ? got : TEMP_FAILURE_RETRY(recvmsg(fd, &answer, 0));
	pthread_mutex_unlock(&lock);
	if (got < (ssize_t)sizeof(status))
		return -EACCES;
	text[(size_t)got - sizeof(status)] = '\0';
	return status;
}
