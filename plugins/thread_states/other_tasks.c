/* Turns the context switches of whole CPUs into slices of the tasks that are not the target's. */
#include "other_tasks.h"

#include "common/tracepoint.h"

/* Tracing starts when waits of at least LONG_WAIT_NS add up to ENOUGH_NS within one window. */
#define LONG_WAIT_NS (500 * US)
#define ENOUGH_NS (20 * MS)
#define WINDOW_NS SECOND
/* It stops this long after the last such window, or for this long if there are too many switches.
 */
#define REST_NS (5 * SECOND)
#define MOST_PER_WINDOW 50000
#define SHORTEST_SLICE_NS (20 * US)
#define MOST_NAMES 4096
#define COMM_BYTES 16

/* The task that was last switched in on a CPU. */
struct cpu {
	uint32_t track;
	int64_t kernel_tid, since_ns;
};

struct other_tasks {
	const struct lanetop_host *host;
	uint32_t event; /* 0 while the tracepoint is closed */
	struct lanetop_perf_field prev_pid, prev_comm, next_pid;
	int64_t window_ns, waited_ns, records; /* the window's start, and its sums */
	int64_t wanted_until_ns, barred_until_ns;
	struct map cpus, names;
};

struct other_tasks *other_tasks_new(const struct lanetop_host *host)
{
	return NEW(struct other_tasks, .host = host);
}

void other_tasks_free(struct other_tasks *others)
{
	if (!others)
		return;
	map_free_pointers(&others->cpus);
	map_free(&others->names);
	free(others);
}

void other_tasks_forget(struct other_tasks *others)
{
	MAP_EACH_POINTER(struct cpu, cpu, &others->cpus)
		cpu->since_ns = 0;
}

static void emit_slice(struct other_tasks *others, struct cpu *cpu,
		       const struct lanetop_perf_record *record)
{
	const struct lanetop_host *host = others->host;
	char name[COMM_BYTES + 1] = "";
	if (others->prev_comm.offset + COMM_BYTES <= record->raw_bytes)
		memcpy(name, (const char *)record->raw + others->prev_comm.offset, COMM_BYTES);
	if (!cpu->track)
		cpu->track = DECLARE_TRACK(host, LANETOP_TRACK_SLICES, "other tasks",
					   .role = LANETOP_ROLE_CPU_OTHERS,
					   .flags = LANETOP_HAS_CPU, .cpu = record->cpu);
	EMIT_RECORD(host, LANETOP_RECORD_SWITCH, cpu->track, cpu->since_ns,
		    .state = cpu->kernel_tid ? LANETOP_STATE_RUNNING : LANETOP_STATE_SLEEPING,
		    .label = host_intern_bounded(host, &others->names, MOST_NAMES, name),
		    .tid = record->tid, .address = (uint64_t)record->pid);
	EMIT_RECORD(host, LANETOP_RECORD_END, cpu->track, record->time_ns);
}

static void on_switch(void *user, const struct lanetop_perf_record *record)
{
	struct other_tasks *others = user;
	struct cpu *cpu = record->type == LANETOP_PERF_SAMPLE
				  ? map_find_or_allocate(&others->cpus, record->cpu, sizeof(*cpu))
				  : NULL;
	if (!cpu)
		return;
	others->records++;
	/*
	 * Some kernels report no event while the idle task runs. So a task that leaves the CPU is
	 * believed to have had it since the last record only if that record switched to it.
	 */
	if (!record->task && cpu->since_ns &&
	    record->time_ns - cpu->since_ns >= SHORTEST_SLICE_NS &&
	    tracepoint_read_field(record, &others->prev_pid) == cpu->kernel_tid)
		emit_slice(others, cpu, record);
	cpu->kernel_tid = tracepoint_read_field(record, &others->next_pid);
	cpu->since_ns = record->time_ns;
}

void other_tasks_note_wait(struct other_tasks *others, int64_t from_ns, int64_t to_ns)
{
	others->waited_ns += to_ns - from_ns >= LONG_WAIT_NS ? to_ns - from_ns : 0;
}

static void open_tracepoint(struct other_tasks *others)
{
	const struct wanted_field fields[] = { { "prev_pid", &others->prev_pid },
					       { "prev_comm", &others->prev_comm },
					       { "next_pid", &others->next_pid },
					       { 0 } };
	struct lanetop_perf_request request = { .flags = LANETOP_PERF_WANT_RAW |
							 LANETOP_PERF_WANT_ALL_TASKS |
							 PERF_MAY_SAVE,
						.event = "sched:sched_switch",
						.period = 1,
						.callback = on_switch,
						.user = others };
	int64_t event = tracepoint_open(others->host, request, fields, &(const char *){ NULL });
	others->event = (uint32_t)MAX(event, 0);
	others->barred_until_ns = event < 0 ? INT64_MAX : 0;
	other_tasks_forget(others);
}

void other_tasks_adjust(struct other_tasks *others, int64_t time_ns)
{
	if (others->waited_ns >= ENOUGH_NS)
		others->wanted_until_ns = time_ns + REST_NS;
	if (others->records > MOST_PER_WINDOW)
		others->barred_until_ns = time_ns + REST_NS;
	if (time_ns - others->window_ns >= WINDOW_NS) {
		others->window_ns = time_ns;
		others->waited_ns = others->records = 0;
	}
	bool is_wanted = time_ns < others->wanted_until_ns && time_ns >= others->barred_until_ns;
	if (is_wanted && !others->event) {
		open_tracepoint(others);
	} else if (!is_wanted && others->event) {
		const struct lanetop_perf *perf =
			others->host->extension(others->host, LANETOP_EXTENSION_PERF);
		perf->close(others->host, others->event);
		others->event = 0;
	}
}
