/* Reads the files statm, io and stat of each of the target's processes. */
#include "processes.h"

#include <unistd.h>

#include "base/text.h"
#include "common/sysfs.h"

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

static void read_processes(struct round *round, void *unused)
{
	(void)unused;
	VEC_EACH(process, round->processes)
		read_process(round, process);
}

const struct poll_source processes_source = { "a process's files", read_processes,
					      .is_budgeted = true };
