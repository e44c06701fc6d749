/* Reads what a Perfetto trace says about the machine and its processes. */
#include "import/perfetto/trace.h"
#include "import/timeline/kernel_events.h"

static void read_process(struct known_tasks *tasks, const Pf__ProcessTree__Process *read)
{
	struct known_process *process = known_process(tasks, read->pid);
	known_tasks_place(tasks, read->pid, read->pid, true);
	process->parent_pid = MAX(read->parent_pid, 0);
	known_tasks_name_process(tasks, read->pid, read->n_words ? read->words[0] : NULL);
	size_t length = 0;
	for (size_t i = 0; i < read->n_words && length < sizeof(process->command); i++)
		length += (size_t)snprintf(process->command + length,
					   sizeof(process->command) - length, i ? " %s" : "%s",
					   read->words[i]);
}

static void read_tree(struct known_tasks *tasks, const Pf__ProcessTree *tree)
{
	for (size_t i = 0; i < tree->n_processes; i++)
		read_process(tasks, tree->processes[i]);
	for (size_t i = 0; i < tree->n_threads; i++) {
		known_tasks_place(tasks, tree->threads[i]->tid, tree->threads[i]->pid, true);
		known_tasks_name(tasks, tree->threads[i]->tid, tree->threads[i]->name, 0);
	}
}

static void read_info(struct journal *journal, const Pf__SystemInfo *info)
{
	const char *const facts[][2] = { { FACT_HOST, info->android_build },
					 { "recorder_version", info->perfetto_version },
					 { "kernel", info->uname ? info->uname->release : NULL },
					 { "architecture",
					   info->uname ? info->uname->machine : NULL } };
	for (size_t i = 0; i < COUNT_OF(facts); i++)
		if (facts[i][1])
			journal_fact(journal, facts[i][0], "%s", facts[i][1]);
}

void trace_read_system(struct trace *trace)
{
	struct timeline *timeline = trace->timeline;
	const Pf__Packet *packet = trace->packet;
	const Pf__SystemStats *stats = packet->system_stats;
	struct kernel_origin at = { timeline, .time_ns = trace->time_ns };
	if (packet->process_tree)
		read_tree(&timeline->tasks, packet->process_tree);
	if (packet->system_info)
		read_info(timeline->importer->journal, packet->system_info);
	for (size_t i = 0; stats && i < stats->n_cpu_khz; i++)
		if (stats->cpu_khz[i])
			kernel_cpu_frequency(at, (int64_t)i, stats->cpu_khz[i]);
	for (size_t i = 0; stats && i < stats->n_gpu_mhz; i++)
		kernel_gpu_frequency(at, (int64_t)i, 1000 * (double)stats->gpu_mhz[i]);
	for (size_t i = 0; packet->process_stats && i < packet->process_stats->n_processes; i++) {
		const Pf__ProcessStats__Process *process = packet->process_stats->processes[i];
		if (process->has_resident_kib && process->pid > 0)
			TIMELINE_ADD(timeline, COUNTER, at.time_ns,
				     .value = (double)process->resident_kib * KIB,
				     .subject = TIMELINE_LANE(timeline, LEVEL, "resident",
							      .role = LANETOP_ROLE_RESIDENT,
							      .unit = "bytes", .pid = process->pid,
							      .group = "Memory"));
	}
}
