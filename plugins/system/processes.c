/* Each of the target's processes: resident memory, page faults, and storage I/O. */
#include "system.h"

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

/* A process's own figure leaps by a child's whole when it reaps that. Its threads' do not. */
static struct traffic traffic_of_threads(const char *folder)
{
	glob_t found;
	sysfs_find(&found, folder, "task/*");
	struct traffic sum =
		found.gl_pathc ? (struct traffic){ 0, 0 } : (struct traffic){ NAN, NAN };
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_traffic(&sum, found.gl_pathv[i]);
	globfree(&found);
	return sum;
}

static void read_process(struct poller *poller, const struct polled_process *process)
{
	/* Counted from the end of the name. */
	enum {
		MINOR_FAULTS = 8,
		CHILDRENS_FAULTS,
		MAJOR_FAULTS
	};
	char text[1024];
	char folder[PATH_MAX + 16];
	snprintf(folder, sizeof(folder), "%s/%d", poller_procfs(poller), process->pid);
	/* The figure in stat is only approximate on recent kernels. A kernel thread has none. */
	if (!sysfs_text(NULL, text, sizeof(text), "%s/statm", folder) || !(text_number(text) > 0))
		return;
	struct gauge gauge = { "Resources", "bytes", LANETOP_ROLE_RESIDENT, .task = process->id };
	poller_put(poller, gauge, text_number(text_word(text, 1)) * getpagesize(),
		   "resident memory");

	struct traffic traffic = { 0, 0 };
	add_traffic(&traffic, folder);
	sysfs_text(NULL, text, sizeof(text), "%s/stat", folder);
	const char *fields = strrchr(text, ')');
	if (!fields)
		return;
	if (!isnan(traffic.read_bytes) && text_number(text_word(fields, CHILDRENS_FAULTS)) > 0)
		traffic = traffic_of_threads(folder);
	gauge.role = NULL;
	gauge.is_total = true;
	poller_put(poller, gauge, traffic.read_bytes, "read from storage");
	poller_put(poller, gauge, traffic.written_bytes, "written to storage");
	gauge.unit = "";
	poller_put(poller, gauge, text_number(text_word(fields, MINOR_FAULTS)), "page faults");
	poller_put(poller, gauge, text_number(text_word(fields, MAJOR_FAULTS)),
		   "major page faults");
}

void processes_read(struct poller *poller, void *unused)
{
	(void)unused;
	size_t count;
	const struct polled_process *processes = poller_processes(poller, &count);
	for (size_t i = 0; i < count; i++)
		read_process(poller, &processes[i]);
}
