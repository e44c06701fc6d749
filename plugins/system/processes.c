/* Reads the files statm, io and stat of each of the target's processes. */
#include "processes.h"

#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "common/sysfs.h"

/*
 * Among more processes than this, one that has not run is read only in one of so many rounds. The
 * kernel can still take memory from it meanwhile.
 */
#define MOST_ALWAYS_READ 32
#define ROUNDS_FOR_IDLE 32

struct processes {
	struct map clocks; /* by id: the CPU time that each process had used in the last round */
	struct map rounds_seen; /* by id: in how many rounds each process has been */
	uint32_t rounds;
};

struct traffic {
	double read_bytes, written_bytes;
};

static void add_traffic(struct traffic *sum, const char *folder)
{
	char text[512];
	sysfs_text(NULL, text, sizeof(text), "%s/io", folder);
	sum->read_bytes += text_value(text, "read_bytes:");
	sum->written_bytes += text_value(text, "write_bytes:");
}

/*
 * When a process reaps a child, the process's own figure jumps by the child's total. The figures of
 * its threads do not, so their sum is used instead.
 */
static struct traffic traffic_of_threads(const char *folder)
{
	SCOPED(globfree) glob_t found = sysfs_find(folder, "task/*");
	struct traffic sum =
		found.gl_pathc ? (struct traffic){ 0, 0 } : (struct traffic){ NAN, NAN };
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_traffic(&sum, found.gl_pathv[i]);
	return sum;
}

static void read_process(struct round *round, const struct polled_process *process)
{
	/* The fields of the file stat, counted from the end of the process's name. */
	enum {
		MINOR_FAULTS = 8,
		CHILDRENS_FAULTS,
		MAJOR_FAULTS
	};
	char text[1024];
	const char *folder = FORMAT_PATH("%s/%d", round->procfs, process->pid);
	/*
	 * The size is read from statm, because the figure in stat is only approximate on recent
	 * kernels. A kernel thread has no size, and is skipped.
	 */
	if (!sysfs_text(NULL, text, sizeof(text), "%s/statm", folder) || !(text_number(text) > 0))
		return;
	struct counter counter = { "Resources", "bytes", LANETOP_ROLE_RESIDENT,
				   .task = process->id };
	round_put(round, counter, text_field(text, 1) * getpagesize(), "resident memory");
	counter.role = LANETOP_ROLE_ALLOCATED;
	round_put(round, counter, text_field(text, 5) * getpagesize(), "allocated memory");

	struct traffic traffic = { 0, 0 };
	add_traffic(&traffic, folder);
	sysfs_text(NULL, text, sizeof(text), "%s/stat", folder);
	const char *fields = strrchr(text, ')');
	if (!fields)
		return;
	if (!isnan(traffic.read_bytes) && text_field(fields, CHILDRENS_FAULTS) > 0)
		traffic = traffic_of_threads(folder);
	counter.role = NULL;
	counter.is_total = true;
	round_put(round, counter, traffic.read_bytes, "read from storage");
	round_put(round, counter, traffic.written_bytes, "written to storage");
	counter.unit = "";
	round_put(round, counter, text_field(fields, MINOR_FAULTS), "page faults");
	round_put(round, counter, text_field(fields, MAJOR_FAULTS), "major page faults");
}

static void read_processes(struct round *round, void *state)
{
	struct processes *processes = state;
	struct map clocks = { 0 };
	struct map rounds_seen = { 0 };
	bool skips_idle = round->processes->count > MOST_ALWAYS_READ && round->follows_on;
	processes->rounds++;
	VEC_EACH(process, round->processes) {
		uint64_t clock_ns = (uint64_t)clock_process_cpu_ns(process->pid);
		map_set_number(&clocks, process->id, clock_ns);
		bool is_idle = clock_ns && clock_ns == map_number(&processes->clocks, process->id);
		/* A rate needs two readings, so a new process is read twice even if it is idle. */
		map_set_number(&rounds_seen, process->id,
			       map_number(&processes->rounds_seen, process->id) + 1);
		if (skips_idle && is_idle && map_number(&processes->rounds_seen, process->id) > 1 &&
		    (processes->rounds + (uint32_t)process->pid) % ROUNDS_FOR_IDLE)
			map_insert(&round->unchanged, process->id);
		else
			read_process(round, process);
	}
	map_free(&processes->clocks);
	map_free(&processes->rounds_seen);
	processes->clocks = clocks;
	processes->rounds_seen = rounds_seen;
}

static void close_processes(void *state)
{
	struct processes *processes = state;
	map_free(&processes->clocks);
	map_free(&processes->rounds_seen);
}

const struct poll_source processes_source = { "a process's files", read_processes,
					      sizeof(struct processes), .close = close_processes,
					      .is_budgeted = true };
