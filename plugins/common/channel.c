/* Finds and maps the rings of the target's processes, and reads their messages. */
#include "common/channel.h"

#include <signal.h>
#include <sys/file.h>

#include "base/procfs.h"
#include "base/system.h"
#include "base/text.h"
#include "common/handover.h"

#define MOST_RINGS 512
#define MOST_WAITING ((size_t)8 * LANETOP_RING_SLOTS)
#define LONGEST_WAIT_NS (3 * SECOND)
/* If a writer takes longer than this between claiming a slot and filling it, it has been killed. */
#define LONGEST_WRITE_NS (2 * SECOND)
#define KNOWN_IDS 256

struct reader {
	struct lanetop_ring *ring;
	int fd;
	ino_t inode;
	int32_t pid;
	uint32_t tail, lost;
	int64_t last_ns, stuck_ns;
	/*
	 * A cache of pairs: a tid in the program's PID namespace, and the same thread's tid in
	 * ours.
	 */
	int32_t inner_ids[KNOWN_IDS][2];
};

/* A message that has been read from its ring, and that the plugin has not accepted yet. */
struct waiting {
	struct lanetop_slot message;
	int64_t until_ns;
};

struct channel {
	const struct lanetop_host *host;
	const char *name;
	channel_callback *take;
	void *user;
	struct handover handover;
	bool on;
	int64_t on_ns, swept_ns;
	VEC(struct reader) readers;
	VEC(struct waiting) waiting;
};

static void drop(const struct waiting *waiting)
{
	if (waiting->message.type == CHANNEL_FILE)
		close((int)waiting->message.value);
}

static void add(struct channel *channel, struct waiting waiting)
{
	if (!channel->on || waiting.until_ns < channel->on_ns ||
	    !VEC_PUSH(&channel->waiting, waiting))
		drop(&waiting);
}

/* Queues one of the CHANNEL_ messages. */
static void add_notice(struct channel *channel, uint16_t type, int32_t pid, double value,
		       int64_t from_ns, int64_t until_ns)
{
	struct lanetop_slot notice = {
		.tid = pid, .type = type, .time_ns = from_ns, .value = value
	};
	add(channel, (struct waiting){ notice, until_ns });
}

/*
 * Opens the file only after checking that it looks like a ring. The program can replace the ring
 * with a device at any moment, and merely opening a device can have side effects.
 */
static int open_ring(const char *path, struct stat *file)
{
	SCOPED(file_close) int handle = open(path, O_PATH | O_CLOEXEC);
	if (handle < 0 || fstat(handle, file) != 0)
		return error_code();
	if (!S_ISREG(file->st_mode) || file->st_nlink ||
	    file->st_size != sizeof(struct lanetop_ring))
		return -EINVAL;
	int fd = open(FORMAT_PATH("/proc/self/fd/%d", handle), O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? error_code() : fd;
}

static bool is_new_ring(const struct channel *channel, int fd, struct stat *file)
{
	int seals = fcntl(fd, F_GET_SEALS);
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, file) != 0 ||
	    file->st_size != sizeof(struct lanetop_ring))
		return false;
	VEC_EACH(reader, &channel->readers)
		if (reader->inode == file->st_ino)
			return false;
	return true;
}

/* A forked child inherits the descriptor of its parent's ring, but does not write to that ring. */
static bool is_made_by(int fd, int32_t pid)
{
	int32_t maker = 0;
	ssize_t got = pread(fd, &maker, sizeof(maker), offsetof(struct lanetop_ring, pid));
	return got == sizeof(maker) && (maker == pid || maker == procfs_inner_tid(pid, pid));
}

/* Only one reader may consume a ring. A file lock decides which. */
static bool claim(const struct channel *channel, int fd)
{
	if (channel->readers.count < MOST_RINGS && flock(fd, LOCK_EX | LOCK_NB) == 0)
		return true;
	channel->host->note(channel->host, NULL,
			    "A process's markers or frames are missing: either another lanetop "
			    "reads them, or over 512 processes have markers or frames.");
	return false;
}

/*
 * A ring that outlives a run is opened again by its path, so that the file lock is ours alone and
 * ends when we exit.
 */
static int reopen(const struct channel *channel, const char *path)
{
	int fd = open_ring(path, &(struct stat){ 0 });
	if (fd == -EACCES || fd == -EPERM)
		channel->host->note(channel->host, NULL,
				    "A process's markers are missing, because lanetop may "
				    "not open the memory that holds them. On Android, SELinux "
				    "refuses that; use ATrace's markers there.");
	return fd;
}

static void add_ring(struct channel *channel, int32_t pid, int fd, bool is_handed_over)
{
	struct stat file;
	struct lanetop_ring *ring = MAP_FAILED;
	if (fd >= 0 && is_new_ring(channel, fd, &file) && (is_handed_over || is_made_by(fd, pid)) &&
	    claim(channel, fd) && VEC_RESERVE(&channel->readers, 1))
		ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED || ring->magic != LANETOP_RING_MAGIC) {
		if (ring != MAP_FAILED)
			munmap(ring, sizeof(*ring));
		file_close(&fd);
		return;
	}
	struct reader *reader = &channel->readers.items[channel->readers.count++];
	*reader = (struct reader){ ring, fd, file.st_ino, pid, .last_ns = channel->on_ns };
	if (!is_handed_over) {
		reader->tail = ring->tail = ring->head;
		reader->lost = ring->lost;
	}
	ring->on = channel->on;
}

void channel_take_file(struct channel *channel, int32_t pid, int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);
	int64_t now_ns = channel->host->now(channel->host);
	if (seals >= 0 && !(seals & F_SEAL_SHRINK))
		add_notice(channel, CHANNEL_FILE, pid, fd, now_ns, now_ns);
	else
		add_ring(channel, pid, fd, true);
}

static void take_offered_ring(void *channel, int32_t pid, int fd)
{
	add_ring(channel, pid, reopen(channel, FORMAT_PATH("/proc/self/fd/%d", fd)), true);
	close(fd);
}

static void on_ready(void *user, int32_t fd)
{
	struct channel *channel = user;
	for (int i = 0; fd >= 0 && i < MOST_RINGS; i++)
		if (!handover_receive(&channel->handover, take_offered_ring, channel))
			break;
}

struct channel *channel_new(const struct lanetop_host *host, const char *name,
			    channel_callback *take, void *user)
{
	return NEW(struct channel, host, name, take, user, .handover.fd = -1);
}

static void remove_reader(struct channel *channel, struct reader *reader)
{
	reader->ring->on = 0;
	munmap(reader->ring, sizeof(*reader->ring));
	close(reader->fd);
	*reader = channel->readers.items[--channel->readers.count];
}

void channel_free(struct channel *channel)
{
	if (!channel)
		return;
	while (channel->readers.count)
		remove_reader(channel, VEC_LAST(&channel->readers));
	VEC_EACH(waiting, &channel->waiting)
		drop(waiting);
	handover_close(&channel->handover, channel->host);
	VEC_FREE(&channel->readers);
	VEC_FREE(&channel->waiting);
	free(channel);
}

void channel_offer(struct channel *channel)
{
	handover_open(&channel->handover, channel->host, channel->name, on_ready, channel);
}

bool channel_search(struct channel *channel, int32_t pid)
{
	bool has_trace_marker = false;
	const char *wanted = FORMAT_PATH("/memfd:%s (deleted)", channel->name);
	SCOPED(folder_close) DIR *folder = opendir(FORMAT_PATH("/proc/%d/fd", pid));
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		char target[64] = "";
		if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) < 0)
			continue;
		has_trace_marker |= strstr(target, "tracing/trace_marker") != NULL;
		if (strcmp(target, wanted) == 0)
			add_ring(channel, pid,
				 reopen(channel, FORMAT_PATH("/proc/%d/fd/%s", pid, entry->d_name)),
				 false);
	}
	return has_trace_marker;
}

/*
 * Translates a tid from the program's PID namespace into ours. Returns 0 if the thread has ended.
 */
static int32_t our_tid(struct reader *reader, int32_t tid)
{
	int32_t *known = reader->inner_ids[(uint32_t)tid % KNOWN_IDS];
	if (reader->ring->pid == reader->pid || reader->ring->pid == tid)
		return reader->ring->pid == tid ? reader->pid : tid;
	if (known[0] == tid)
		return known[1];
	SCOPED_VEC id_list tids = { 0 };
	procfs_list_threads(reader->pid, &tids);
	known[0] = tid;
	known[1] = 0;
	VEC_EACH(ours, &tids)
		if (!known[1] && procfs_inner_tid(reader->pid, *ours) == tid)
			known[1] = *ours;
	return known[1];
}

static void count_loss(struct channel *channel, struct reader *reader, uint32_t lost,
		       int64_t until_ns)
{
	if ((int32_t)(lost - reader->lost) <= 0)
		return;
	add_notice(channel, CHANNEL_LOST, reader->pid, lost - reader->lost, reader->last_ns,
		   until_ns);
	reader->lost = lost;
}

static void take_slot(struct channel *channel, struct reader *reader, struct lanetop_slot slot)
{
	int64_t now_ns = channel->host->now(channel->host);
	slot.name[sizeof(slot.name) - 1] = '\0';
	if (slot.type >= CHANNEL_LOST || slot.time_ns <= 0 || slot.time_ns > now_ns + SECOND) {
		add_notice(channel, CHANNEL_MALFORMED, reader->pid, 0, now_ns, now_ns);
		return;
	}
	count_loss(channel, reader, slot.lost, slot.time_ns);
	reader->last_ns = slot.time_ns;
	slot.tid = our_tid(reader, slot.tid);
	add(channel, (struct waiting){ slot, slot.time_ns });
}

/* The program can change the ring's memory at any time, so each word is read only once. */
static void read_ring(struct channel *channel, struct reader *reader, int64_t now_ns)
{
	struct lanetop_ring *ring = reader->ring;
	uint32_t lost = __atomic_load_n(&ring->lost, __ATOMIC_ACQUIRE);
	uint32_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	if (head - reader->tail > LANETOP_RING_SLOTS) {
		add_notice(channel, CHANNEL_MALFORMED, reader->pid, 0, now_ns, now_ns);
		reader->tail = head;
	}
	for (; reader->tail != head && channel->waiting.count < MOST_WAITING; reader->tail++) {
		const struct lanetop_slot *slot = &ring->slots[reader->tail % LANETOP_RING_SLOTS];
		bool is_written =
			__atomic_load_n(&slot->turn, __ATOMIC_ACQUIRE) == reader->tail + 1;
		reader->stuck_ns = is_written ? 0 : reader->stuck_ns ? reader->stuck_ns : now_ns;
		if (is_written)
			take_slot(channel, reader, *slot);
		else if (now_ns - reader->stuck_ns > LONGEST_WRITE_NS)
			add_notice(channel, CHANNEL_LOST, reader->pid, 1, reader->last_ns,
				   reader->stuck_ns);
		else
			break;
	}
	if (reader->tail == head)
		count_loss(channel, reader, lost, now_ns);
	__atomic_store_n(&ring->tail, reader->tail, __ATOMIC_RELEASE);
}

void channel_read(struct channel *channel)
{
	int64_t now_ns = channel->host->now(channel->host);
	bool sweeps =
		now_ns - channel->swept_ns > SECOND || channel->readers.count > MOST_RINGS / 4;
	on_ready(channel, channel->handover.fd);
	channel->swept_ns = sweeps ? now_ns : channel->swept_ns;
	for (size_t i = channel->readers.count; i--;) {
		struct reader *reader = &channel->readers.items[i];
		bool has_ended = sweeps && kill(reader->pid, 0) != 0 && errno == ESRCH;
		read_ring(channel, reader, now_ns);
		if (has_ended && channel->waiting.count < MOST_WAITING)
			remove_reader(channel, reader);
	}
	size_t kept = 0;
	VEC_EACH(waiting, &channel->waiting)
		if (channel->take(channel->user, &waiting->message, waiting->until_ns) ||
		    now_ns - waiting->until_ns > LONGEST_WAIT_NS)
			drop(waiting);
		else
			channel->waiting.items[kept++] = *waiting;
	channel->waiting.count = kept;
}

void channel_set_on(struct channel *channel, bool on)
{
	channel->on = on;
	channel->on_ns = channel->host->now(channel->host);
	VEC_EACH(reader, &channel->readers) {
		reader->ring->on = on;
		reader->last_ns = channel->on_ns;
	}
}

void channel_request(struct channel *channel)
{
	VEC_EACH(reader, &channel->readers)
		__atomic_add_fetch(&reader->ring->request, 1, __ATOMIC_RELAXED);
}
