/* The whole machine's figures in procfs, and its CPUs' frequencies. */
#include "system.h"

#define SECTOR_BYTES 512
#define MOST_DEVICES 16 /* disks, and again interfaces */
#define FEWEST_TICKS \
	5 /* the kernel counts in hundredths of a second, so a faster poll repeats itself */
#define MOST_BYTES_A_SECOND 1e12

static bool load(struct poller *poller, struct machine *machine, const char *file)
{
	return sysfs_text(poller, machine->text, sizeof(machine->text), "%s/%s",
			  poller_procfs(poller), file);
}

static double share_busy(struct ticks *before, const char *line)
{
	enum {
		USER = 1,
		IDLE = 4,
		IOWAIT,
		STEAL = 8
	};
	struct ticks now = { 0, 0, NAN };
	for (int field = USER; field <= STEAL; field++) {
		now.all += text_number(text_word(line, field));
		now.busy += field == IDLE || field == IOWAIT || field == STEAL
				    ? 0
				    : text_number(text_word(line, field));
	}
	if (before->all > 0 && now.all >= before->all && now.all - before->all < FEWEST_TICKS)
		return before->share;
	if (before->all > 0 && now.all > before->all && now.busy >= before->busy)
		now.share = fmin(100 * (now.busy - before->busy) / (now.all - before->all), 100);
	*before = now;
	return now.share;
}

/* Unknown at first, but its lane must be the first, since it stands for the folded group. */
static void read_cpus(struct poller *poller, struct machine *machine)
{
	struct gauge gauge = { "System/CPU", "%", .looks_back = true, .is_main = true,
			       .most = 100 };
	for (const char *line = load(poller, machine, "stat") ? machine->text : NULL;
	     line && strncmp(line, "cpu", 3) == 0; line = text_next_line(line)) {
		gauge.has_cpu = line[3] != ' ';
		gauge.cpu = gauge.has_cpu ? (uint32_t)strtoul(line + 3, NULL, 10) : 0;
		gauge.role = gauge.has_cpu ? NULL : LANETOP_ROLE_CPU_BUSY;
		if (gauge.cpu < MOST_CPUS)
			poller_put(poller, gauge,
				   share_busy(&machine->ticks[gauge.cpu + gauge.has_cpu], line),
				   "%.*s use", (int)strcspn(line, " "),
				   gauge.has_cpu ? line : "CPU");
	}
}

static void read_pressure(struct poller *poller)
{
	static const char *const kinds[] = { "cpu", "memory", "io" };
	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		char text[256];
		sysfs_text(NULL, text, sizeof(text), "%s/pressure/%s", poller_procfs(poller),
			   kinds[i]);
		const char *total = strstr(text, "total=");
		poller_put(poller, (struct gauge){ "System/Pressure", "ns", .is_total = true },
			   total ? 1000 * text_number(total + strlen("total=")) : NAN,
			   "%s pressure", kinds[i]);
	}
}

static void read_memory(struct poller *poller, struct machine *machine)
{
	const char *text = machine->text;
	struct gauge gauge = { "System/Memory", "bytes", .role = LANETOP_ROLE_MEMORY_USED };
	load(poller, machine, "meminfo");
	poller_put(poller, gauge,
		   1024 * (text_value(text, "MemTotal:") - text_value(text, "MemAvailable:")),
		   "memory used");
	gauge.role = LANETOP_ROLE_MEMORY_FREE;
	poller_put(poller, gauge, 1024 * text_value(text, "MemAvailable:"), "memory available");
	gauge.role = NULL;
	poller_put(poller, gauge, 1024 * text_value(text, "Cached:"), "page cache");
	if (text_value(text, "SwapTotal:") > 0)
		poller_put(poller, gauge,
			   1024 * (text_value(text, "SwapTotal:") - text_value(text, "SwapFree:")),
			   "swap used");
}

/* Partitions would count twice, and a disk that has never been used is only clutter. */
static void read_disks(struct poller *poller, struct machine *machine)
{
	enum {
		NAME = 2,
		READS,
		READ_SECTORS = 5,
		WRITES = 7,
		WRITTEN_SECTORS = 9,
		BUSY_MS = 12
	};
	const struct gauge bytes = { "System/Disks", "bytes", .is_total = true,
				     .most = MOST_BYTES_A_SECOND };
	const struct gauge time = { "System/Disks", "ns", .is_total = true };
	int disks = 0;
	for (const char *line = load(poller, machine, "diskstats") ? machine->text : NULL;
	     line && disks < MOST_DEVICES; line = text_next_line(line)) {
		char name[40];
		char path[PATH_MAX + 64];
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(text_word(line, NAME), " \n"),
			 text_word(line, NAME));
		snprintf(path, sizeof(path), "%s/class/block/%s/partition", poller_sysfs(poller),
			 name);
		if (!(text_number(text_word(line, READS)) + text_number(text_word(line, WRITES)) >
		      0) ||
		    strncmp(name, "loop", strlen("loop")) == 0 || access(path, F_OK) == 0)
			continue;
		disks++;
		poller_put(poller, bytes,
			   SECTOR_BYTES * text_number(text_word(line, WRITTEN_SECTORS)),
			   "%s written", name);
		poller_put(poller, bytes, SECTOR_BYTES * text_number(text_word(line, READ_SECTORS)),
			   "%s read", name);
		poller_put(poller, time, (double)MS * text_number(text_word(line, BUSY_MS)),
			   "%s busy", name);
	}
}

static void read_network(struct poller *poller, struct machine *machine)
{
	const struct gauge gauge = { "System/Network", "bytes", .is_total = true,
				     .most = MOST_BYTES_A_SECOND };
	int interfaces = 0;
	for (const char *line = load(poller, machine, "net/dev") ? machine->text : NULL;
	     line && interfaces < MOST_DEVICES; line = text_next_line(line)) {
		const char *name = text_word(line, 0);
		int length = (int)strcspn(name, ":\n");
		if (name[length] != ':')
			continue;
		double received = text_number(name + length + 1);
		double sent = text_number(text_word(name + length + 1, 8));
		if (!(received + sent > 0) && strncmp(name, "lo:", strlen("lo:")) != 0)
			continue;
		interfaces++;
		poller_put(poller, gauge, received, "%.*s received", length, name);
		poller_put(poller, gauge, sent, "%.*s sent", length, name);
	}
}

void machine_read(struct poller *poller, struct machine *machine)
{
	read_cpus(poller, machine);
	read_memory(poller, machine);
	read_disks(poller, machine);
	read_network(poller, machine);
	read_pressure(poller);
}

void frequencies_read(struct poller *poller)
{
	struct gauge gauge = { "System/CPU", "Hz", LANETOP_ROLE_FREQUENCY, .has_cpu = true,
			       .most = 2e10 };
	for (long cpus = sysconf(_SC_NPROCESSORS_CONF); gauge.cpu < cpus; gauge.cpu++) {
		double khz =
			sysfs_number(NULL, "%s/devices/system/cpu/cpu%u/cpufreq/scaling_cur_freq",
				     poller_sysfs(poller), gauge.cpu);
		poller_put(poller, gauge, khz > 0 ? 1000 * khz : NAN, "cpu%u frequency", gauge.cpu);
	}
}
