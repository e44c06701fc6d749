#include "common/channel.h"

#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/clocks.h"
#include "common/handover.h"
#include "common/inspect.h"

#define MOST_RINGS 512
#define MOST_WAITING ((size_t)8 * LANETOP_RING_SLOTS)
#define LONGEST_WAIT_NS (3 * SECOND)
/* A writer that takes longer between claiming a slot and filling it has been killed. */
#define LONGEST_WRITE_NS (2 * SECOND)
#define KNOWN_IDS 256

struct reader {
	struct lanetop_ring *ring;
	int fd;
	ino_t inode;
	int32_t pid;
	uint32_t tail, lost;
	int64_t last_ns, stuck_ns;
	int32_t inner_ids[KNOWN_IDS][2]; /* in a PID namespace: its tid, and ours */
};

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
	struct reader *readers[MOST_RINGS];
	size_t reader_count;
	struct waiting *waiting;
	size_t waiting_count, waiting_capacity;
};

static void drop(const struct waiting *waiting)
{
	if (waiting->message.type == CHANNEL_FILE)
		close((int)waiting->message.value);
}

static void add(struct channel *channel, struct waiting waiting)
{
	if (channel->waiting_count == channel->waiting_capacity) {
		size_t capacity = 2 * channel->waiting_capacity + 256;
		struct waiting *more = realloc(channel->waiting, capacity * sizeof(*more));
		channel->waiting = more ? more : channel->waiting;
		channel->waiting_capacity = more ? capacity : channel->waiting_capacity;
	}
	if (channel->on && waiting.until_ns >= channel->on_ns &&
	    channel->waiting_count < channel->waiting_capacity)
		channel->waiting[channel->waiting_count++] = waiting;
	else
		drop(&waiting);
}

static void add_own(struct channel *channel, uint16_t type, int32_t pid, double value,
		    int64_t from_ns, int64_t until_ns)
{
	add(channel,
	    (struct waiting){ { .tid = pid, .type = type, .time_ns = from_ns, .value = value },
			      until_ns });
}

/* The program can put a device in the ring's place at any moment, and opening one has effects. */
static int open_ring(const char *path, struct stat *file)
{
	char again[32];
	int handle = open(path, O_PATH | O_CLOEXEC);
	if (handle < 0)
		return -1;
	snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
	int fd = fstat(handle, file) == 0 && S_ISREG(file->st_mode) && !file->st_nlink &&
				 file->st_size == sizeof(struct lanetop_ring)
			 ? open(again, O_RDWR | O_NONBLOCK | O_CLOEXEC)
			 : -1;
	close(handle);
	return fd;
}

static bool is_new_ring(const struct channel *channel, int fd, struct stat *file)
{
	int seals = fcntl(fd, F_GET_SEALS);
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, file) != 0 ||
	    file->st_size != sizeof(struct lanetop_ring))
		return false;
	for (size_t i = 0; i < channel->reader_count; i++)
		if (channel->readers[i]->inode == file->st_ino)
			return false;
	return true;
}

/* A child of a fork has its parent's ring among its descriptors, and does not write to it. */
static bool is_made_by(int fd, int32_t pid)
{
	int32_t maker = 0;
	return pread(fd, &maker, sizeof(maker), offsetof(struct lanetop_ring, pid)) ==
		       sizeof(maker) &&
	       (maker == pid || maker == read_inner_tid(pid, pid));
}

static bool claim(const struct channel *channel, int fd)
{
	if (channel->reader_count < MOST_RINGS && flock(fd, LOCK_EX | LOCK_NB) == 0)
		return true;
	channel->host->note(channel->host, NULL,
			    "A process's markers or frames are missing: another lanetop "
			    "reads them, or over 512 processes have some.");
	return false;
}

/* It is opened anew, so that the lock is ours alone and ends with us. */
static void add_ring(struct channel *channel, int32_t pid, const char *path, bool is_handed_over)
{
	struct stat file;
	int fd = open_ring(path, &file);
	if (fd < 0)
		return;
	struct lanetop_ring *ring = MAP_FAILED;
	if (is_new_ring(channel, fd, &file) && (is_handed_over || is_made_by(fd, pid)) &&
	    claim(channel, fd))
		ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct reader *reader = ring != MAP_FAILED && ring->magic == LANETOP_RING_MAGIC
					? malloc(sizeof(*reader))
					: NULL;
	if (!reader) {
		if (ring != MAP_FAILED)
			munmap(ring, sizeof(*ring));
		close(fd);
		return;
	}
	*reader = (struct reader){ ring, fd, file.st_ino, pid, .last_ns = channel->on_ns };
	if (!is_handed_over) {
		reader->tail = ring->tail = ring->head;
		reader->lost = ring->lost;
	}
	ring->on = channel->on;
	channel->readers[channel->reader_count++] = reader;
}

static void take_file(void *user, int32_t pid, int fd)
{
	struct channel *channel = user;
	char path[32];
	int seals = fcntl(fd, F_GET_SEALS);
	int64_t now_ns = channel->host->now(channel->host);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (seals >= 0 && !(seals & F_SEAL_SHRINK)) {
		add_own(channel, CHANNEL_FILE, pid, fd, now_ns, now_ns);
		return;
	}
	if (seals >= 0)
		add_ring(channel, pid, path, true);
	close(fd);
}

static void on_ready(void *user, int32_t fd)
{
	struct channel *channel = user;
	(void)fd;
	for (int i = 0; i < MOST_RINGS && handover_receive(&channel->handover, take_file, channel);
	     i++)
		;
}

struct channel *channel_new(const struct lanetop_host *host, const char *name,
			    channel_callback *take, void *user)
{
	struct channel *channel = malloc(sizeof(*channel));
	if (!channel)
		return NULL;
	*channel = (struct channel){ host, name, take, .user = user };
	handover_open(&channel->handover, host, name, on_ready, channel);
	return channel;
}

static void remove_reader(struct channel *channel, size_t index)
{
	struct reader *reader = channel->readers[index];
	reader->ring->on = 0;
	munmap(reader->ring, sizeof(*reader->ring));
	close(reader->fd);
	free(reader);
	channel->readers[index] = channel->readers[--channel->reader_count];
}

void channel_free(struct channel *channel)
{
	if (!channel)
		return;
	while (channel->reader_count)
		remove_reader(channel, 0);
	for (size_t i = 0; i < channel->waiting_count; i++)
		drop(&channel->waiting[i]);
	handover_close(&channel->handover, channel->host);
	free(channel->waiting);
	free(channel);
}

bool channel_is_offered(const struct channel *channel)
{
	return channel->handover.fd >= 0;
}

bool channel_search(struct channel *channel, int32_t pid)
{
	char path[320];
	char wanted[64];
	bool has_trace_marker = false;
	snprintf(wanted, sizeof(wanted), "/memfd:%s (deleted)", channel->name);
	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	DIR *folder = opendir(path);
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		char target[64] = "";
		if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) < 0)
			continue;
		has_trace_marker |= strstr(target, "tracing/trace_marker") != NULL;
		snprintf(path, sizeof(path), "/proc/%d/fd/%s", pid, entry->d_name);
		if (strcmp(target, wanted) == 0)
			add_ring(channel, pid, path, false);
	}
	if (folder)
		closedir(folder);
	return has_trace_marker;
}

/* A program in a container has other ids for its threads than we have. 0 if it has ended. */
static int32_t our_tid(struct reader *reader, int32_t tid)
{
	int32_t *known = reader->inner_ids[(uint32_t)tid % KNOWN_IDS];
	if (reader->ring->pid == reader->pid || reader->ring->pid == tid)
		return reader->ring->pid == tid ? reader->pid : tid;
	if (known[0] == tid)
		return known[1];
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", reader->pid);
	known[0] = tid;
	known[1] = 0;
	DIR *folder = opendir(path);
	for (const struct dirent *entry; folder && !known[1] && (entry = readdir(folder));) {
		int32_t ours = (int32_t)strtol(entry->d_name, NULL, 10);
		known[1] = ours > 0 && read_inner_tid(reader->pid, ours) == tid ? ours : 0;
	}
	if (folder)
		closedir(folder);
	return known[1];
}

static void count_loss(struct channel *channel, struct reader *reader, uint32_t lost,
		       int64_t until_ns)
{
	if ((int32_t)(lost - reader->lost) <= 0)
		return;
	add_own(channel, CHANNEL_LOST, reader->pid, lost - reader->lost, reader->last_ns, until_ns);
	reader->lost = lost;
}

static void take_slot(struct channel *channel, struct reader *reader, struct lanetop_slot slot)
{
	int64_t now_ns = channel->host->now(channel->host);
	slot.name[sizeof(slot.name) - 1] = '\0';
	if (slot.type >= CHANNEL_LOST || slot.time_ns <= 0 || slot.time_ns > now_ns + SECOND) {
		add_own(channel, CHANNEL_MALFORMED, reader->pid, 0, now_ns, now_ns);
		return;
	}
	count_loss(channel, reader, slot.lost, slot.time_ns);
	reader->last_ns = slot.time_ns;
	slot.tid = our_tid(reader, slot.tid);
	add(channel, (struct waiting){ slot, slot.time_ns });
}

/* The program can write anything there, so each word is read once. */
static void read_ring(struct channel *channel, struct reader *reader, int64_t now_ns)
{
	struct lanetop_ring *ring = reader->ring;
	uint32_t lost = __atomic_load_n(&ring->lost, __ATOMIC_ACQUIRE);
	uint32_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	if (head - reader->tail > LANETOP_RING_SLOTS) {
		add_own(channel, CHANNEL_MALFORMED, reader->pid, 0, now_ns, now_ns);
		reader->tail = head;
	}
	for (; reader->tail != head && channel->waiting_count < MOST_WAITING; reader->tail++) {
		const struct lanetop_slot *slot = &ring->slots[reader->tail % LANETOP_RING_SLOTS];
		bool is_written =
			__atomic_load_n(&slot->turn, __ATOMIC_ACQUIRE) == reader->tail + 1;
		reader->stuck_ns = is_written ? 0 : reader->stuck_ns ? reader->stuck_ns : now_ns;
		if (is_written)
			take_slot(channel, reader, *slot);
		else if (now_ns - reader->stuck_ns > LONGEST_WRITE_NS)
			add_own(channel, CHANNEL_LOST, reader->pid, 1, reader->last_ns,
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
	bool sweeps = now_ns - channel->swept_ns > SECOND || channel->reader_count > MOST_RINGS / 4;
	if (channel->handover.fd >= 0)
		on_ready(channel, channel->handover.fd);
	channel->swept_ns = sweeps ? now_ns : channel->swept_ns;
	for (size_t i = channel->reader_count; i--;) {
		bool has_ended = sweeps && kill(channel->readers[i]->pid, 0) != 0 && errno == ESRCH;
		read_ring(channel, channel->readers[i], now_ns);
		if (has_ended && channel->waiting_count < MOST_WAITING)
			remove_reader(channel, i);
	}
	size_t kept = 0;
	for (size_t i = 0; i < channel->waiting_count; i++) {
		const struct waiting *waiting = &channel->waiting[i];
		if (channel->take(channel->user, &waiting->message, waiting->until_ns) ||
		    now_ns - waiting->until_ns > LONGEST_WAIT_NS)
			drop(waiting);
		else
			channel->waiting[kept++] = *waiting;
	}
	channel->waiting_count = kept;
}

void channel_turn(struct channel *channel, bool on)
{
	channel->on = on;
	channel->on_ns = channel->host->now(channel->host);
	for (size_t i = 0; i < channel->reader_count; i++) {
		channel->readers[i]->ring->on = on;
		channel->readers[i]->last_ns = channel->on_ns;
	}
}

void channel_request(struct channel *channel)
{
	for (size_t i = 0; i < channel->reader_count; i++)
		__atomic_add_fetch(&channel->readers[i]->ring->request, 1, __ATOMIC_RELAXED);
}
