/*
 * No connection stays open, because a program may close any descriptor that it does not know, and
 * reuse its number.
 */
#include "sender.h"

#include <fcntl.h>

#define PATIENCE_SECONDS 5

static struct {
	pthread_mutex_t lock;
	pid_t pid; /* a forked child makes its own contact */
	struct lanetop_ring *ring;
	int64_t listener; /* as dial() gave it when the orders came, or 0 */
	struct orders orders;
	struct buffer replacements;
	bool has_new_replacements;
	uint32_t request, tail;
	int64_t checked_ns;
} own;

static const char *key(void)
{
	const char *text = is_android_layer ? ANDROID_KEY : getenv(FRAMES_NAME);
	return text && strlen(text) == LANETOP_KEY_BYTES ? text : NULL;
}

static void hang_up(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/*
 * Connects to the plugin, and returns the socket or -1. Sets `listener` to a number that differs
 * between two lanetops, or to 0 if none listens. It is unchanged if lanetop is too busy to accept.
 */
static int dial(int64_t *listener)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t length = offsetof(struct sockaddr_un, sun_path) + 1 + LANETOP_KEY_BYTES / 2;
	struct ucred peer;
	int fd = key() ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0) : -1;
	if (fd < 0)
		return -1;
	memcpy(address.sun_path + 1, key(), LANETOP_KEY_BYTES / 2);
	errno = 0;
	if (connect(fd, (struct sockaddr *)&address, length) != 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) != 0 ||
	    (is_android_layer && peer.uid && peer.uid != getuid())) {
		*listener = errno == EAGAIN ? *listener : 0;
		close(fd);
		return -1;
	}
	*listener = peer.pid + 1; /* The pid is 0 if it is outside our namespace. */
	fcntl(fd, F_SETFL, 0);
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = PATIENCE_SECONDS },
		   sizeof(struct timeval));
	return fd;
}

/* Sends the key, together with a descriptor unless that is -1. */
static bool greet(int socket_fd, int fd)
{
	struct {
		struct cmsghdr header;
		int fd;
	} control = { { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS }, fd };
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)key(), LANETOP_KEY_BYTES },
				  .msg_iovlen = 1,
				  .msg_control = fd < 0 ? NULL : &control,
				  .msg_controllen = fd < 0 ? 0 : sizeof(control) };
	return socket_fd >= 0 && sendmsg(socket_fd, &message, MSG_NOSIGNAL) == LANETOP_KEY_BYTES;
}

static bool hand_over(int fd)
{
	SCOPED(hang_up) int socket_fd = dial(&(int64_t){ 0 });
	return greet(socket_fd, fd);
}

/* An earlier ring stays mapped, because another thread may still be writing to it. */
static void make_ring(void)
{
	SCOPED(hang_up)
	int fd = (int)syscall(SYS_memfd_create, FRAMES_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0 || ftruncate(fd, sizeof(*own.ring)) != 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
		return;
	struct lanetop_ring *ring =
		mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return;
	ring->magic = LANETOP_RING_MAGIC;
	ring->pid = getpid();
	ring->on = true;
	own.request = 0;
	__atomic_store_n(&own.ring, hand_over(fd) ? ring : NULL, __ATOMIC_RELEASE);
}

static bool receive(int fd, void *to, size_t size_bytes)
{
	for (size_t done = 0; done < size_bytes;) {
		ssize_t got = read(fd, (char *)to + done, size_bytes - done);
		if (got == 0 || (got < 0 && errno != EINTR))
			return false;
		done += (size_t)MAX(got, 0);
	}
	return true;
}

static bool receive_orders(int fd, struct orders *orders, struct buffer *replacements)
{
	bool is_whole = greet(fd, -1) && receive(fd, orders, sizeof(*orders)) &&
			orders->replacement_count <= MOST_REPLACEMENTS;
	for (uint32_t i = 0; is_whole && i < orders->replacement_count; i++) {
		struct replacement_order order;
		if (!receive(fd, &order, sizeof(order)) || order.size_bytes > LARGEST_SHADER_BYTES)
			return false;
		buffer_add(replacements, &order, sizeof(order));
		char *code = buffer_extend(replacements, order.size_bytes);
		is_whole = !replacements->failed && receive(fd, code, order.size_bytes);
	}
	return is_whole;
}

/* If lanetop listens but does not answer in time, the last orders stay in force. */
static void fetch_orders(void)
{
	struct orders orders = { 0 };
	struct buffer replacements = { 0 };
	int64_t listener = own.listener;
	SCOPED(hang_up) int fd = dial(&listener);
	if (listener && !receive_orders(fd, &orders, &replacements)) {
		buffer_free(&replacements);
		return;
	}
	if (!listener)
		__atomic_store_n(&own.ring, NULL, __ATOMIC_RELEASE);
	else if (orders.run != own.orders.run)
		make_ring();
	buffer_free(&own.replacements);
	own.replacements = replacements;
	own.has_new_replacements = true;
	own.listener = listener;
	own.orders = orders;
}

static struct lanetop_ring *ring_now(void)
{
	pid_t pid = getpid();
	if (__atomic_load_n(&own.pid, __ATOMIC_ACQUIRE) != pid) {
		LOCK_FOR_BLOCK(&own.lock);
		int saved_errno = errno;
		if (own.pid != pid) {
			own.ring = NULL;
			own.orders = (struct orders){ 0 };
			own.listener = 0;
			fetch_orders();
		}
		errno = saved_errno;
		__atomic_store_n(&own.pid, pid, __ATOMIC_RELEASE);
	}
	return __atomic_load_n(&own.ring, __ATOMIC_ACQUIRE);
}

bool sender_is_on(void)
{
	const struct lanetop_ring *ring = ring_now();
	return ring && __atomic_load_n(&ring->on, __ATOMIC_RELAXED);
}

void sender_put(int type, uint64_t surface, uint64_t frame, const char *label, double value,
		int64_t time_ns)
{
	struct lanetop_ring *ring = ring_now();
	char name[sizeof(ring->slots[0].name)];
	if (!ring || !__atomic_load_n(&ring->on, __ATOMIC_RELAXED))
		return;
	snprintf(name, sizeof(name), "%" PRIx64 " %" PRIx64 " %s", surface, frame, label);
	lanetop_ring_put(ring, type, name, value, time_ns ? time_ns : lanetop_now_ns());
}

void sender_put_parts(const struct buffer *parts)
{
	SCOPED(hang_up) int fd = (int)syscall(SYS_memfd_create, "LANETOP_SNAPSHOT", MFD_CLOEXEC);
	if (fd >= 0 && !parts->failed &&
	    write(fd, parts->data, parts->size) == (ssize_t)parts->size)
		hand_over(fd);
}

/* A lanetop that is only paused or stopped does not read the ring either, but it still listens. */
static bool has_other_listener(const struct lanetop_ring *ring)
{
	uint32_t tail = own.tail;
	own.tail = ring ? __atomic_load_n(&ring->tail, __ATOMIC_RELAXED) : 0;
	if (own.tail != tail)
		return false;
	int64_t listener = own.listener;
	int fd = dial(&listener);
	hang_up(&fd);
	return listener != own.listener;
}

void sender_poll(void)
{
	const struct lanetop_ring *ring = ring_now();
	LOCK_FOR_BLOCK(&own.lock);
	uint32_t request = ring ? __atomic_load_n(&ring->request, __ATOMIC_RELAXED) : own.request;
	bool is_asked = request != own.request;
	own.request = request;
	int64_t now_ns = lanetop_now_ns();
	bool checks = now_ns - own.checked_ns > SECOND;
	own.checked_ns = checks ? now_ns : own.checked_ns;
	if (is_asked || (checks && has_other_listener(ring)))
		fetch_orders();
}

struct orders sender_orders(void)
{
	ring_now();
	LOCK_FOR_BLOCK(&own.lock);
	return own.orders;
}

bool sender_take_replacements(struct buffer *out)
{
	ring_now();
	LOCK_FOR_BLOCK(&own.lock);
	if (!own.has_new_replacements)
		return false;
	*out = own.replacements;
	own.replacements = (struct buffer){ 0 };
	own.has_new_replacements = false;
	return true;
}
