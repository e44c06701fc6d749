/*
 * Finds the target's descriptors of a card, and works out the use of each engine from their fdinfo.
 */
#include "drm_clients.h"

#include <sys/sysmacros.h>

#include "base/procfs.h"
#include "base/system.h"
#include "fdinfo.h"

#define DRM_MAJOR 226
#define ACCEL_MAJOR 261
#define MOST_CLIENTS 512
#define SCAN_DUTY 200 /* searching for clients may use 1/200 of a CPU */
#define SCAN_PERIOD_NS SECOND
#define MOST_AT_ONCE 4 /* an engine that seems to run more jobs at once has a garbled total */

struct client {
	uint32_t task; /* the oldest process that has this client */
	int32_t pid, fd;
	struct fdinfo highest; /* for each engine, the highest totals so far */
	int64_t read_ns;
};

struct clients {
	struct card card;
	int64_t scanned_ns, earliest_scan_ns;
	size_t scanned_processes;
	size_t count;
	struct client list[MOST_CLIENTS];
};

/* How much one client, one process or the whole target used the card in one round. */
struct use {
	size_t count;
	struct {
		const char *name;
		double percent;
	} engines[MOST_ENGINES];
	double bytes;
	bool is_unknown; /* a client could not be measured in this round */
	bool is_faulty;
};

bool card_is_asleep(const struct card *card)
{
	return sysfs_is_asleep(FORMAT_PATH("%s/device", card->device.folder));
}

static bool read_info(struct round *round, const struct card *card, int32_t pid, int32_t fd,
		      struct fdinfo *info)
{
	char text[4096];
	return sysfs_text(round, text, sizeof(text), "%s/%d/fdinfo/%d", round->procfs, pid, fd) &&
	       fdinfo_parse(text, info) &&
	       (info->pdev[0] && card->pdev[0] ? strcmp(info->pdev, card->pdev)
					       : strcmp(info->driver, card->driver)) == 0;
}

/*
 * Whether a descriptor may belong to this card. Reading the fdinfo of another card could wake that
 * card, so a descriptor is skipped if /proc and sysfs show that it is not this card's.
 */
static bool may_be_ours(struct round *round, const struct card *card, int32_t pid, int32_t fd)
{
	struct stat file;
	if (stat(FORMAT_PATH("%s/%d/fd/%d", round->procfs, pid, fd), &file) != 0)
		return true;
	unsigned ours = card->device.is_npu ? ACCEL_MAJOR : DRM_MAJOR;
	if (!S_ISCHR(file.st_mode) || major(file.st_rdev) != ours)
		return false;
	const char *path = FORMAT_PATH("%s/dev/char/%u:%u/device/%s/%s", round->sysfs, ours,
				       minor(file.st_rdev), card->device.is_npu ? "accel" : "drm",
				       card->device.label);
	return access(path, F_OK) == 0;
}

/* Duplicated and inherited descriptors share one client, which must be counted only once. */
static void add_if_new(struct clients *clients, const struct polled_process *process, int32_t fd,
		       const struct fdinfo *info)
{
	for (size_t i = 0; i < clients->count; i++)
		if (clients->list[i].highest.client == info->client)
			return;
	if (clients->count < MOST_CLIENTS)
		clients->list[clients->count++] =
			(struct client){ process->id, process->pid, fd, *info, 0 };
}

static void scan(struct round *round, struct clients *clients)
{
	size_t count = round->processes->count;
	if (round->time_ns < clients->earliest_scan_ns ||
	    (count == clients->scanned_processes &&
	     round->time_ns - clients->scanned_ns < SCAN_PERIOD_NS))
		return;
	int64_t before_ns = clock_thread_cpu_ns();
	clients->scanned_processes = count;
	clients->scanned_ns = round->time_ns;
	VEC_EACH(process, round->processes) {
		SCOPED_VEC id_list fds = { 0 };
		procfs_list_numbers(FORMAT_PATH("%s/%d/fdinfo", round->procfs, process->pid), &fds);
		VEC_EACH(fd, &fds) {
			struct fdinfo info;
			if (may_be_ours(round, &clients->card, process->pid, *fd) &&
			    read_info(round, &clients->card, process->pid, *fd, &info))
				add_if_new(clients, process, *fd, &info);
		}
	}
	clients->earliest_scan_ns =
		round->time_ns + MIN((clock_thread_cpu_ns() - before_ns) * SCAN_DUTY, 5 * SECOND);
}

static void add_percent(struct use *use, const char *name, double percent)
{
	size_t at = 0;
	while (at < use->count && strcmp(use->engines[at].name, name) != 0)
		at++;
	use->is_unknown |= isnan(percent);
	if (at == MOST_ENGINES)
		return;
	use->count += at == use->count;
	use->engines[at].name = name;
	use->engines[at].percent += percent;
}

/*
 * Returns the percentage to show for this round. The time of a long job arrives all at once, and
 * may be more than one round can show. The excess is shown in the following rounds.
 */
static double spread(struct engine *now, const struct engine *before, double done_ns)
{
	double length_ns = (double)(now->read_ns - before->read_ns);
	double silent_ns = (double)(before->read_ns - before->advanced_ns);
	double shown_ns = fmin(done_ns + before->unshown_ns, length_ns);
	if (done_ns > MOST_AT_ONCE * (length_ns + silent_ns))
		return NAN;
	now->unshown_ns =
		fmin(done_ns + before->unshown_ns - shown_ns, before->unshown_ns + silent_ns);
	now->advanced_ns = done_ns > 0 ? now->read_ns : before->advanced_ns;
	return 100 * shown_ns / length_ns;
}

/*
 * Returns an engine's use since the last round, in percent. A driver's total may step back for a
 * while. The highest total is then kept, until the driver passes it or the total counts as reset.
 */
static double advance(struct engine *now, const struct client *client, int64_t now_ns)
{
	struct engine before = { .total_cycles = NAN,
				 .read_ns = client->read_ns,
				 .advanced_ns = client->read_ns };
	for (size_t i = 0; i < client->highest.engine_count; i++)
		if (strcmp(client->highest.engines[i].name, now->name) == 0)
			before = client->highest.engines[i];
	now->read_ns = now->advanced_ns = now_ns;
	/* Some drivers count cycles in place of time. */
	double cycles = now->cycles - before.cycles;
	double share = cycles == 0 ? 0 : cycles / (now->total_cycles - before.total_cycles);
	double done_ns =
		isnan(now->ns) ? share * (double)(now_ns - before.read_ns) : now->ns - before.ns;
	if (client->read_ns && !(done_ns >= 0) && now_ns - before.read_ns < LONGEST_SETBACK_NS &&
	    !isnan(fmax(before.ns, before.cycles)))
		*now = before;
	return client->read_ns && done_ns >= 0 ? spread(now, &before, done_ns / now->capacity)
					       : NAN;
}

static void add_use(struct use *sum, const struct use *use)
{
	for (size_t i = 0; i < use->count; i++)
		add_percent(sum, use->engines[i].name, use->engines[i].percent);
	sum->bytes += use->bytes;
	sum->is_unknown |= use->is_unknown;
}

/* A GPU is as busy as its busiest engine. */
static double busiest(const struct use *use)
{
	double percent = 0;
	for (size_t i = 0; i < use->count; i++)
		percent = fmax(percent, use->engines[i].percent);
	return use->is_unknown ? NAN : fmin(percent, 100);
}

static void measure_clients(struct round *round, struct clients *clients, bool is_asleep,
			    struct use *all, struct use *uses)
{
	for (size_t i = 0; i < clients->count;) {
		struct client *client = &clients->list[i];
		struct fdinfo info = client->highest;
		if ((!is_asleep &&
		     !read_info(round, &clients->card, client->pid, client->fd, &info)) ||
		    info.client != client->highest.client) {
			memmove(client, client + 1, (--clients->count - i) * sizeof(*client));
			clients->scanned_ns = 0;
			all->is_unknown = true;
			continue;
		}
		double percents[MOST_ENGINES];
		for (size_t at = 0; at < info.engine_count; at++) {
			percents[at] = advance(&info.engines[at], client, round->time_ns);
			all->is_faulty |= client->read_ns && isnan(percents[at]);
		}
		client->highest = info;
		client->read_ns = round->time_ns;
		for (size_t at = 0; at < info.engine_count; at++)
			add_percent(&uses[i], client->highest.engines[at].name, percents[at]);
		/*
		 * A driver whose profiling is off lists no engines, so the use is not known.
		 * amdgpu, which has a busy file, omits only the engines that are unused.
		 */
		uses[i].is_unknown |= !info.engine_count && !clients->card.has_busy_file;
		uses[i++].bytes = info.resident_bytes;
	}
}

static void put_processes(struct round *round, const struct clients *clients,
			  const struct use *uses)
{
	for (size_t i = 0; i < clients->count; i++) {
		struct use sum = { 0 };
		struct counter counter = { "Resources", "%", LANETOP_ROLE_GPU_USE,
					   .task = clients->list[i].task, .is_backdated = true };
		for (size_t other = i; other < clients->count; other++)
			if (clients->list[other].task == counter.task)
				add_use(&sum, &uses[other]);
		round_put(round, counter, busiest(&sum), "%s use", clients->card.device.label);
		counter.unit = "bytes";
		counter.role = NULL;
		round_put(round, counter, sum.bytes, "%s memory", clients->card.device.label);
	}
}

static void read_clients(struct round *round, void *state)
{
	struct clients *clients = state;
	const struct card *card = &clients->card;
	/*
	 * Reading the fdinfo of a sleeping xe card would wake it. Its totals cannot change anyway.
	 */
	bool is_asleep = strcmp(card->driver, "xe") == 0 && card_is_asleep(card);
	if (!is_asleep)
		scan(round, clients);
	struct use all = { 0 };
	SCOPED_FREE struct use *uses = array_new(clients->count, sizeof(*uses));
	if (!uses)
		return;
	measure_clients(round, clients, is_asleep, &all, uses);
	for (size_t i = 0; i < clients->count; i++)
		add_use(&all, &uses[i]);
	put_processes(round, clients, uses);
	if (all.is_faulty)
		round_note(round,
			   "A total of %s stepped back, leapt or was garbled, so it has a gap.",
			   card->device.group);
	if (clients->count == MOST_CLIENTS)
		round_note(round,
			   "%s has over %d clients, and the rest are left out; profile fewer "
			   "processes.",
			   card->device.group, MOST_CLIENTS);
	if (!card->has_busy_file) {
		device_put_busy(round, &card->device,
				device_is_there(round, &card->device) ? busiest(&all) : NAN);
		round_note(round,
			   "The driver of %s has no figure for the whole GPU, so 'busy' is the "
			   "target's use alone.",
			   card->device.group);
	}
	for (size_t i = 0; i < all.count; i++) {
		char name[40];
		snprintf(name, sizeof(name), "engine %s", all.engines[i].name);
		device_put(round, &card->device, name, "%",
			   all.engines[i].percent > 100 ? 100 : all.engines[i].percent);
	}
}

/* A driver adds a job's time only when the job ends, so faster polling would show nothing more. */
const struct poll_source drm_clients_source = { "a GPU's fdinfo", read_clients,
						sizeof(struct clients), .period_ns = 50 * MS };
