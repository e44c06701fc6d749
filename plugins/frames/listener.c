#include "listener.h"

#include <lanetop/launch.h>

#include "base/system.h"

#define MOST_CALLERS 128

static void on_ready(void *listener, int32_t fd)
{
	(void)fd;
	listener_serve(listener);
}

bool listener_open(struct listener *listener, const struct lanetop_host *host,
		   struct channel *channel, bool is_android)
{
	const struct lanetop_launch *launch = host->extension(host, LANETOP_EXTENSION_LAUNCH);
	*listener = (struct listener){ host,
				       channel,
				       { -1, ANDROID_KEY },
				       is_android,
				       .orders.run = (uint64_t)host->now(host) };
	struct handover *own = &listener->socket;
	if (is_android || handover_make_key(own->key))
		own->fd = handover_bind(own->key, SOCK_STREAM | SOCK_NONBLOCK);
	if (own->fd >= 0 &&
	    (listen(own->fd, MOST_CALLERS) != 0 ||
	     (!is_android && launch->set_variable(host, FRAMES_NAME, own->key) != 0) ||
	     host->watch(host, own->fd, on_ready, listener) != 0))
		file_close(&own->fd);
	return own->fd >= 0;
}

static void hang_up(struct listener *listener, size_t index)
{
	listener->host->watch(listener->host, listener->callers.items[index], NULL, NULL);
	close(listener->callers.items[index]);
	VEC_REMOVE(&listener->callers, index, 1);
}

void listener_close(struct listener *listener)
{
	while (listener->callers.count)
		hang_up(listener, 0);
	VEC_FREE(&listener->callers);
	handover_close(&listener->socket, listener->host);
	edits_free(&listener->edits);
}

int listener_read_options(struct listener *listener)
{
	const struct lanetop_host *host = listener->host;
	int err = edits_load(&listener->edits, host, host->option_text(host, "replace_shader"));
	if (err)
		return err;
	listener->orders.snapshot_frame = (uint64_t)host->option_number(host, "snapshot");
	listener->orders.api = (uint32_t)host->option_number(host, "api");
	listener->orders.baseline_frames = (uint32_t)host->option_number(host, "baseline_frames");
	channel_request(listener->channel);
	return 0;
}

void listener_ask_snapshot(struct listener *listener)
{
	listener->orders.snapshot_requests++;
	channel_request(listener->channel);
}

/* A program that stops reading holds up the collector for a second at most. */
static void send_orders(const struct listener *listener, int fd)
{
	SCOPED(buffer_free) struct buffer replacements = { 0 };
	struct orders orders = listener->orders;
	orders.replacement_count = edits_write_orders(&listener->edits, &replacements);
	struct iovec pieces[] = { { &orders, sizeof(orders) },
				  { replacements.data, replacements.size } };
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ .tv_sec = 1 },
		   sizeof(struct timeval));
	if (!replacements.failed)
		sendmsg(fd, &(struct msghdr){ .msg_iov = pieces, .msg_iovlen = COUNT_OF(pieces) },
			MSG_NOSIGNAL);
}

/* The orders may have changed since the program got them and made its ring. */
static void take_file(void *channel, int32_t pid, int fd)
{
	bool is_ring = fcntl(fd, F_GET_SEALS) & F_SEAL_SHRINK;
	channel_take_file(channel, pid, fd);
	if (is_ring)
		channel_request(channel);
}

static bool is_allowed(const struct listener *listener, int fd)
{
	struct ucred peer;
	return !listener->checks_user || !getuid() ||
	       (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) == 0 &&
		peer.uid == getuid());
}

void listener_serve(struct listener *listener)
{
	for (int i = 0, fd; i < MOST_CALLERS && listener->socket.fd >= 0 &&
			    (fd = accept4(listener->socket.fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;
	     i++) {
		if (listener->callers.count == MOST_CALLERS)
			hang_up(listener, 0);
		if (is_allowed(listener, fd) && VEC_PUSH(&listener->callers, fd))
			listener->host->watch(listener->host, fd, on_ready, listener);
		else
			close(fd);
	}
	for (size_t i = 0; i < listener->callers.count;) {
		struct handover caller = listener->socket;
		caller.fd = listener->callers.items[i];
		enum handover_result result =
			handover_receive(&caller, take_file, listener->channel);
		if (result == HANDOVER_KEY_ALONE)
			send_orders(listener, caller.fd);
		if (result == HANDOVER_NOTHING && errno == EAGAIN)
			i++;
		else
			hang_up(listener, i);
	}
}
