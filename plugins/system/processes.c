/* Each of the target's processes: resident memory, page faults, and storage I/O. */
#include "system.h"

static void read_process(struct probe *probe, const struct probe_process *process)
{
	enum {
		MINOR_FAULTS = 8,
		MAJOR_FAULTS = 10
	}; /* counted from the end of the name */
	char text[1024];
	struct gauge gauge = { "Resources", "bytes", .task = process->id };
	/* The figure in stat is only approximate on recent kernels. */
	sysfs_text(NULL, text, sizeof(text), "%s/%d/statm", probe_procfs(probe), process->pid);

	gauge.role = LANETOP_ROLE_RESIDENT;
	if (text_number(text) > 0)
		probe_put(probe, gauge, text_number(text_word(text, 1)) * getpagesize(),
			  "resident memory");
	gauge.role = NULL;

	gauge.is_total = true;
	sysfs_text(NULL, text, sizeof(text), "%s/%d/io", probe_procfs(probe), process->pid);
	probe_put(probe, gauge, text_value(text, "read_bytes:"), "read from storage");
	probe_put(probe, gauge, text_value(text, "write_bytes:"), "written to storage");

	gauge.unit = "";
	sysfs_text(NULL, text, sizeof(text), "%s/%d/stat", probe_procfs(probe), process->pid);
	const char *fields = strrchr(text, ')');
	if (!fields)
		return;
	probe_put(probe, gauge, text_number(text_word(fields, MINOR_FAULTS)), "page faults");
	probe_put(probe, gauge, text_number(text_word(fields, MAJOR_FAULTS)), "major page faults");
}

void processes_read(struct probe *probe, void *unused)
{
	(void)unused;
	size_t count;
	const struct probe_process *processes = probe_processes(probe, &count);
	for (size_t i = 0; i < count; i++)
		read_process(probe, &processes[i]);
}
