/* Reads the whole machine's figures from procfs, and the frequencies of its CPUs from sysfs. */
#include "machine.h"

#include <unistd.h>

#include "base/text.h"
#include "cgroup.h"

#define SECTOR_BYTES 512
#define MOST_DEVICES 16 /* the limit for disks, and also for network interfaces */
#define MOST_CPUS 1024
/*
 * The kernel counts hundredths of a second. Until this many have passed, the last share is
 * repeated.
 */
#define FEWEST_TICKS 5
#define MOST_BYTES_A_SECOND 1e12

struct ticks {
	double all, busy, share;
};

struct machine {
	struct ticks ticks[MOST_CPUS + 1]; /* the whole machine, and then each CPU */
	char text[128 * KIB];
	struct cgroups cgroups;
};

static bool load(struct round *round, struct machine *machine, const char *file)
{
	return sysfs_text(round, machine->text, sizeof(machine->text), "%s/%s", round->procfs,
			  file);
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
		double ticks = text_field(line, field);
		now.all += ticks;
		now.busy += field == IDLE || field == IOWAIT || field == STEAL ? 0 : ticks;
	}
	if (before->all > 0 && now.all >= before->all && now.all - before->all < FEWEST_TICKS)
		return before->share;
	if (before->all > 0 && now.all > before->all && now.busy >= before->busy)
		now.share = fmin(100 * (now.busy - before->busy) / (now.all - before->all), 100);
	*before = now;
	return now.share;
}

/*
 * CPU use is not known in the first round. Its track is declared anyway, because the first track of
 * a group is the one that is shown while the group is folded.
 */
static void read_cpus(struct round *round, struct machine *machine)
{
	struct counter counter = { "System/CPU", "%", .is_backdated = true, .is_main = true,
				   .limit = 100 };
	for (const char *line = load(round, machine, "stat") ? machine->text : NULL;
	     line && text_starts_with(line, "cpu"); line = text_next_line(line)) {
		counter.has_cpu = line[3] != ' ';
		counter.cpu = counter.has_cpu ? (uint32_t)strtoul(line + 3, NULL, 10) : 0;
		counter.role = counter.has_cpu ? LANETOP_ROLE_ONE_CPU_BUSY : LANETOP_ROLE_CPU_BUSY;
		if (counter.cpu < MOST_CPUS)
			round_put(round, counter,
				  share_busy(&machine->ticks[counter.cpu + counter.has_cpu], line),
				  "%.*s use", (int)strcspn(line, " "),
				  counter.has_cpu ? line : "CPU");
	}
}

static void read_load(struct round *round)
{
	static const int minutes[] = { 1, 5, 15 };
	char text[128];
	sysfs_text(NULL, text, sizeof(text), "%s/loadavg", round->procfs);
	for (int i = 0; *text && i < (int)COUNT_OF(minutes); i++)
		round_put(round, (struct counter){ "System/Load", "", .role = LANETOP_ROLE_LOAD },
			  strtod(text_word(text, i), NULL), "load over %d min", minutes[i]);
}

static void read_pressure(struct round *round)
{
	static const char *const kinds[] = { "cpu", "memory", "io" };
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		char text[256];
		sysfs_text(NULL, text, sizeof(text), "%s/pressure/%s", round->procfs, kinds[i]);
		const char *total = strstr(text, "total=");
		round_put(round, (struct counter){ "System/Pressure", "ns", .is_total = true },
			  total ? 1000 * text_number(total + strlen("total=")) : NAN, "%s pressure",
			  kinds[i]);
	}
}

static void read_memory(struct round *round, struct machine *machine)
{
	const char *text = machine->text;
	struct counter counter = { "System/Memory", "bytes", .role = LANETOP_ROLE_MEMORY_USED };
	load(round, machine, "meminfo");
	round_put(round, counter,
		  1024 * (text_value(text, "MemTotal:") - text_value(text, "MemAvailable:")),
		  "memory used");
	counter.role = LANETOP_ROLE_MEMORY_FREE;
	round_put(round, counter, 1024 * text_value(text, "MemAvailable:"), "memory available");
	counter.role = NULL;
	round_put(round, counter, 1024 * text_value(text, "Cached:"), "page cache");
	if (!(text_value(text, "SwapTotal:") > 0))
		return;
	counter.role = LANETOP_ROLE_SWAP_USED;
	round_put(round, counter,
		  1024 * (text_value(text, "SwapTotal:") - text_value(text, "SwapFree:")),
		  "swap used");
	counter.role = LANETOP_ROLE_SWAP_FREE;
	round_put(round, counter, 1024 * text_value(text, "SwapFree:"), "swap available");
}

/* Partitions are skipped because they would count twice. Unused disks are skipped as clutter. */
static void read_disks(struct round *round, struct machine *machine)
{
	enum {
		NAME = 2,
		READS,
		READ_SECTORS = 5,
		WRITES = 7,
		WRITTEN_SECTORS = 9,
		BUSY_MS = 12
	};
	const struct counter bytes = { "System/Disks", "bytes", .is_total = true,
				       .limit = MOST_BYTES_A_SECOND };
	const struct counter time = { "System/Disks", "ns", .is_total = true };
	int disks = 0;
	for (const char *line = load(round, machine, "diskstats") ? machine->text : NULL;
	     line && disks < MOST_DEVICES; line = text_next_line(line)) {
		char name[40];
		text_copy_until(name, sizeof(name), text_word(line, NAME), " \n");
		const char *path = FORMAT_PATH("%s/class/block/%s/partition", round->sysfs, name);
		if (!(text_field(line, READS) + text_field(line, WRITES) > 0) ||
		    text_starts_with(name, "loop") || sysfs_access(path, F_OK) == 0)
			continue;
		disks++;
		round_put(round, bytes, SECTOR_BYTES * text_field(line, WRITTEN_SECTORS),
			  "%s written", name);
		round_put(round, bytes, SECTOR_BYTES * text_field(line, READ_SECTORS), "%s read",
			  name);
		round_put(round, time, (double)MS * text_field(line, BUSY_MS), "%s busy", name);
	}
}

static void read_network(struct round *round, struct machine *machine)
{
	const struct counter counter = { "System/Network", "bytes", .is_total = true,
					 .limit = MOST_BYTES_A_SECOND };
	int interfaces = 0;
	for (const char *line = load(round, machine, "net/dev") ? machine->text : NULL;
	     line && interfaces < MOST_DEVICES; line = text_next_line(line)) {
		const char *name = text_word(line, 0);
		int length = (int)strcspn(name, ":\n");
		if (name[length] != ':')
			continue;
		double received = text_number(name + length + 1);
		double sent = text_field(name + length + 1, 8);
		if (!(received + sent > 0) && !text_starts_with(name, "lo:"))
			continue;
		interfaces++;
		round_put(round, counter, received, "%.*s received", length, name);
		round_put(round, counter, sent, "%.*s sent", length, name);
	}
}

static void read_frequencies(struct round *round)
{
	struct counter counter = { "System/CPU", "Hz", LANETOP_ROLE_FREQUENCY, .has_cpu = true,
				   .limit = 2e10 };
	for (long cpus = sysconf(_SC_NPROCESSORS_CONF); counter.cpu < cpus; counter.cpu++) {
		double khz =
			sysfs_number(NULL, "%s/devices/system/cpu/cpu%u/cpufreq/scaling_cur_freq",
				     round->sysfs, counter.cpu);
		round_put(round, counter, khz > 0 ? 1000 * khz : NAN, "cpu%u frequency",
			  counter.cpu);
	}
}

static void read_machine(struct round *round, void *state)
{
	struct machine *machine = state;
	read_cpus(round, machine);
	read_memory(round, machine);
	read_disks(round, machine);
	read_network(round, machine);
	read_load(round);
	read_pressure(round);
	read_frequencies(round);
	cgroups_read(round, &machine->cgroups);
}

const struct poll_source machine_source = { "procfs or a CPU's frequency", read_machine,
					    .state_bytes = sizeof(struct machine) };
