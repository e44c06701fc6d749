/* Receives descriptors over a Unix socket, from senders that know a random key. */
#include "common/handover.h"

#include "base/system.h"

#include <lanetop/launch.h>
#include <sys/random.h>

bool handover_make_key(char key[LANETOP_KEY_BYTES + 1])
{
	uint64_t random[2];
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return false;
	snprintf(key, LANETOP_KEY_BYTES + 1, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
	return true;
}

int handover_bind(const char *key, int type)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	memcpy(address.sun_path + 1, key, LANETOP_KEY_BYTES / 2);
	int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
	if (fd >= 0 &&
	    (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) != 0 ||
	     bind(fd, (struct sockaddr *)&address,
		  offsetof(struct sockaddr_un, sun_path) + 1 + LANETOP_KEY_BYTES / 2) != 0))
		file_close(&fd);
	return fd;
}

void handover_open(struct handover *handover, const struct lanetop_host *host, const char *variable,
		   void (*ready)(void *user, int32_t fd), void *user)
{
	const struct lanetop_launch *launch = host->extension(host, LANETOP_EXTENSION_LAUNCH);
	handover->fd =
		handover_make_key(handover->key) ? handover_bind(handover->key, SOCK_DGRAM) : -1;
	if (handover->fd >= 0 && (launch->set_variable(host, variable, handover->key) != 0 ||
				  host->watch(host, handover->fd, ready, user) != 0))
		file_close(&handover->fd);
}

void handover_close(struct handover *handover, const struct lanetop_host *host)
{
	if (handover->fd >= 0)
		host->watch(host, handover->fd, NULL, NULL);
	file_close(&handover->fd);
}

/*
 * The socket is named after half of the key. Anyone can see that name, so a message is accepted
 * only if it contains the whole key.
 */
enum handover_result handover_receive(const struct handover *handover, handover_callback *take,
				      void *user)
{
	char key[LANETOP_KEY_BYTES + 1] = "";
	size_t control[(CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))) /
		       sizeof(size_t)];
	struct msghdr message = { .msg_iov = &(struct iovec){ key, LANETOP_KEY_BYTES },
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	if (recvmsg(handover->fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
		return HANDOVER_NOTHING;
	bool has_key = strcmp(key, handover->key) == 0;
	enum handover_result result = has_key ? HANDOVER_KEY_ALONE : HANDOVER_DONE;
	struct ucred sender = { 0 };
	for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part;
	     part = CMSG_NXTHDR(&message, part)) {
		if (part->cmsg_type == SCM_CREDENTIALS)
			memcpy(&sender, CMSG_DATA(part), sizeof(sender));
		for (size_t at = 0; part->cmsg_type == SCM_RIGHTS && CMSG_LEN(at) < part->cmsg_len;
		     at += sizeof(int)) {
			int fd;
			memcpy(&fd, CMSG_DATA(part) + at, sizeof(fd));
			result = HANDOVER_DONE;
			if (has_key)
				take(user, sender.pid, fd);
			else
				close(fd);
		}
	}
	return result;
}
