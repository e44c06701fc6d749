/* The target's use of a card, by engine and by process, from its descriptors' fdinfo. */
#include <dirent.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "drm.h"

#define DRM_MAJOR 226
#define ACCEL_MAJOR 261
#define SCAN_DUTY 200
#define SCAN_PERIOD_NS SECOND
#define MOST_AT_ONCE 4 /* jobs of one engine, where the driver does not say; more is garbled */

struct use {
	size_t count;
	struct {
		const char *name;
		double percent;
	} engines[MOST_ENGINES];
	double bytes;
	bool unknown; /* a client could not be measured in this round */
	bool faulty;
};

static bool read_info(struct poller *poller, const struct card *card, int32_t pid, int32_t fd,
		      struct fdinfo *info)
{
	char text[4096];
	return sysfs_text(poller, text, sizeof(text), "%s/%d/fdinfo/%d", poller_procfs(poller), pid,
			  fd) &&
	       fdinfo_parse(text, info) &&
	       (info->pdev[0] && card->pdev[0] ? strcmp(info->pdev, card->pdev)
					       : strcmp(info->driver, card->driver)) == 0;
}

/* Reading another card's descriptor could wake that card, so where /proc tells, it is left alone.
 */
static bool may_be_ours(struct poller *poller, const struct card *card, int32_t pid, int32_t fd)
{
	char path[PATH_MAX + 64];
	struct stat file;
	snprintf(path, sizeof(path), "%s/%d/fd/%d", poller_procfs(poller), pid, fd);
	if (stat(path, &file) != 0)
		return true;
	unsigned ours = card->device.is_npu ? ACCEL_MAJOR : DRM_MAJOR;
	if (!S_ISCHR(file.st_mode) || major(file.st_rdev) != ours)
		return false;
	snprintf(path, sizeof(path), "%s/dev/char/%u:%u/device/%s/%s", poller_sysfs(poller), ours,
		 minor(file.st_rdev), card->device.is_npu ? "accel" : "drm", card->device.label);
	return access(path, F_OK) == 0;
}

/* Descriptors that were duplicated or inherited have one client, which counts once. */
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

static void scan(struct poller *poller, struct clients *clients)
{
	size_t count;
	const struct polled_process *processes = poller_processes(poller, &count);
	if (poller_now_ns(poller) < clients->affordable_ns ||
	    (count == clients->scanned_processes &&
	     poller_now_ns(poller) - clients->scanned_ns < SCAN_PERIOD_NS))
		return;
	int64_t before_ns = own_cpu_ns();
	clients->scanned_processes = count;
	clients->scanned_ns = poller_now_ns(poller);
	for (const struct polled_process *process = processes; process < processes + count;
	     process++) {
		char path[PATH_MAX + 32];
		snprintf(path, sizeof(path), "%s/%d/fdinfo", poller_procfs(poller), process->pid);
		DIR *folder = opendir(path);
		for (const struct dirent *file; folder && (file = readdir(folder));) {
			struct fdinfo info;
			int32_t fd = (int32_t)strtol(file->d_name, NULL, 10);
			if (file->d_name[0] != '.' &&
			    may_be_ours(poller, &clients->card, process->pid, fd) &&
			    read_info(poller, &clients->card, process->pid, fd, &info))
				add_if_new(clients, process, fd, &info);
		}
		if (folder)
			closedir(folder);
	}
	clients->affordable_ns =
		poller_now_ns(poller) + MIN((own_cpu_ns() - before_ns) * SCAN_DUTY, 5 * SECOND);
}

static void add_percent(struct use *use, const char *name, double percent)
{
	size_t at = 0;
	while (at < use->count && strcmp(use->engines[at].name, name) != 0)
		at++;
	use->unknown |= isnan(percent);
	if (at == MOST_ENGINES)
		return;
	use->count += at == use->count;
	use->engines[at].name = name;
	use->engines[at].percent += percent;
}

/* What goes beyond a full round comes from a long job, and is shown in the rounds that follow. */
static double spread(struct engine *now, const struct engine *before, double done_ns)
{
	double length_ns = (double)(now->read_ns - before->read_ns);
	double silent_ns = (double)(before->read_ns - before->advanced_ns);
	double shown_ns = fmin(done_ns + before->owed_ns, length_ns);
	if (done_ns > MOST_AT_ONCE * (length_ns + silent_ns))
		return NAN;
	now->owed_ns = fmin(done_ns + before->owed_ns - shown_ns, before->owed_ns + silent_ns);
	now->advanced_ns = done_ns > 0 ? now->read_ns : before->advanced_ns;
	return 100 * shown_ns / length_ns;
}

/* A total may step back for a while. The highest is kept until it is passed, or given up. */
static double advance(struct engine *now, const struct client *client, int64_t now_ns)
{
	struct engine before = { .total_cycles = NAN,
				 .read_ns = client->read_ns,
				 .advanced_ns = client->read_ns };
	for (size_t i = 0; i < client->highest.engine_count; i++)
		if (strcmp(client->highest.engines[i].name, now->name) == 0)
			before = client->highest.engines[i];
	now->read_ns = now->advanced_ns = now_ns;
	double done_ns = now->cycles == before.cycles && isnan(now->ns) ? 0
			 : isnan(now->ns) ? (now->cycles - before.cycles) /
						    (now->total_cycles - before.total_cycles) *
						    (double)(now_ns - before.read_ns)
					  : now->ns - before.ns;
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
}

/* A GPU is as busy as its busiest engine. */
static double busiest(const struct use *use)
{
	double percent = 0;
	for (size_t i = 0; i < use->count; i++)
		percent = fmax(percent, use->engines[i].percent);
	return use->unknown ? NAN : fmin(percent, 100);
}

static void measure_clients(struct poller *poller, struct clients *clients, bool rests,
			    struct use *all, struct use *uses)
{
	for (size_t i = 0; i < clients->count;) {
		struct client *client = &clients->list[i];
		struct fdinfo info = client->highest;
		if ((!rests &&
		     !read_info(poller, &clients->card, client->pid, client->fd, &info)) ||
		    info.client != client->highest.client) {
			memmove(client, client + 1, (--clients->count - i) * sizeof(*client));
			clients->scanned_ns = 0;
			all->unknown = true;
			continue;
		}
		double percents[MOST_ENGINES];
		for (size_t at = 0; at < info.engine_count; at++) {
			percents[at] = advance(&info.engines[at], client, poller_now_ns(poller));
			all->faulty |= client->read_ns && isnan(percents[at]);
		}
		client->highest = info;
		client->read_ns = poller_now_ns(poller);
		for (size_t at = 0; at < info.engine_count; at++)
			add_percent(&uses[i], client->highest.engines[at].name, percents[at]);
		/* With its profiling off a driver lists no engines, and amdgpu none that is unused.
		 */
		uses[i].unknown |= !info.engine_count && !clients->card.has_busy_file;
		uses[i++].bytes = info.resident_bytes;
	}
}

static void put_processes(struct poller *poller, const struct clients *clients,
			  const struct use *uses)
{
	for (size_t i = 0; i < clients->count; i++) {
		struct use sum = { 0 };
		struct gauge gauge = { "Resources", "%", LANETOP_ROLE_GPU_USE,
				       .task = clients->list[i].task, .looks_back = true };
		for (size_t other = i; other < clients->count; other++)
			if (clients->list[other].task == gauge.task) {
				add_use(&sum, &uses[other]);
				sum.unknown |= uses[other].unknown;
			}
		poller_put(poller, gauge, busiest(&sum), "%s use", clients->card.device.label);
		gauge.unit = "bytes";
		gauge.role = NULL;
		poller_put(poller, gauge, sum.bytes, "%s memory", clients->card.device.label);
	}
}

void clients_read(struct poller *poller, void *state)
{
	struct clients *clients = state;
	const struct card *card = &clients->card;
	/* Reading xe's descriptors wakes it. Their totals stand still until then. */
	bool rests = strcmp(card->driver, "xe") == 0 && card_sleeps(card);
	if (!rests)
		scan(poller, clients);
	struct use *all = calloc(1 + clients->count, sizeof(*all));
	if (!all)
		return;
	struct use *uses = all + 1;
	measure_clients(poller, clients, rests, all, uses);
	for (size_t i = 0; i < clients->count; i++) {
		add_use(all, &uses[i]);
		all->unknown |= uses[i].unknown;
	}
	put_processes(poller, clients, uses);
	if (all->faulty)
		poller_note(
			poller,
			"A total of %s stepped back, leapt or was garbled, which is left as a gap.",
			card->device.group);
	if (clients->count == MOST_CLIENTS)
		poller_note(poller,
			    "%s has over %d clients, and the rest are left out; profile fewer "
			    "processes.",
			    card->device.group, MOST_CLIENTS);
	if (!card->has_busy_file) {
		device_put_busy(poller, &card->device,
				device_is_there(poller, &card->device) ? busiest(all) : NAN);
		poller_note(poller,
			    "The driver of %s has no figure for the whole GPU, so 'busy' is the "
			    "target's use alone.",
			    card->device.group);
	}
	for (size_t i = 0; i < all->count; i++) {
		char name[40];
		snprintf(name, sizeof(name), "engine %s", all->engines[i].name);
		device_put(poller, &card->device, name, "%",
			   all->engines[i].percent > 100 ? 100 : all->engines[i].percent);
	}
	free(all);
}
