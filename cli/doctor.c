/* lanetop doctor: each line comes from trying the thing. */
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "perf/sampling/perf.h"
#include "perf/sampling/ring.h"
#include "symbols/symbols.h"
#include "target/permission.h"

static void print_finding(bool good, const char *what, const char *gives, const char *remedy)
{
	struct buffer line = { 0 };
	buffer_printf(&line, "%-4s %-18s ", good ? "yes" : "NO", what);
	text_escape(&line, gives, false);
	if (!good && remedy) {
		buffer_printf(&line, "\n%-24s", "");
		text_escape(&line, remedy, false);
	}
	puts(buffer_text(&line));
	buffer_free(&line);
}

/* Returns how exact thread states and waits will be. */
static const char *check_events(void)
{
	struct error why;
	bool kernel_denied;
	bool events = perf_probe("cpu-clock", &kernel_denied, &why) == 0;
	print_finding(events, "perf events", "call stacks, and exact running times", why.text);
	bool kernel = events && !kernel_denied;
	print_finding(kernel, "kernel stacks", "time inside system calls and faults, by function",
		      events ? why.text : NULL);

	struct symbols symbols = { 0 };
	print_finding(
		symbols_load_kernel(&symbols, "/proc/kallsyms") == 0, "kernel names",
		"names for the kernel's functions",
		system_is_android()
			? "/proc/kallsyms hides them; after `adb root`, run `adb shell sysctl "
			  "kernel.kptr_restrict=0`"
			: "/proc/kallsyms hides them; run `sudo sysctl kernel.kptr_restrict=0 "
			  "kernel.perf_event_paranoid=1`");
	symbols_free(&symbols);

	bool tracepoints = perf_probe("sched:sched_switch", &kernel_denied, &why) == 0;
	print_finding(tracepoints, "tracepoints", "wake-ups, wakers, and exact blocked time",
		      why.text);
	bool cycles = perf_probe_counting("cycles", &kernel_denied, &why) == 0;
	print_finding(cycles, "hardware counters",
		      "-e cycles, instructions, cache-misses and others", events ? why.text : NULL);
	print_finding(
		geteuid() == 0 || file_read_integer("/proc/sys/kernel/yama/ptrace_scope", 0) == 0,
		"attached waits", "lock owners, deadlocks and polled waits of a running program",
		"launch it from lanetop, or run `sudo sysctl kernel.yama.ptrace_scope=0`");
	if (system_is_android())
		print_finding(geteuid() == 0, "every app",
			      "without root, --app reaches only those that are debuggable",
			      system_root_remedy());
	return tracepoints
		       ? "exact, with wakers.\nWaits will be exact, with holders and their sites"
	       : kernel ? "exact running and preempted; the rest estimated.\nWaits will be exact, "
			  "and holders estimated"
	       : events ? "exact running and preempted; the rest estimated.\nWaits and holders "
			  "will be estimated"
			: "estimated, by polling /proc.\nWaits and holders will be estimated";
}

static void check_limits(int cpus)
{
	char text[128];
	permission_raise_limits();
	size_t ring_bytes = ring_budget_bytes(STREAM_SAMPLES, (size_t)cpus);
	snprintf(text, sizeof(text), "%s of samples for each CPU",
		 format_size((double)ring_bytes).text);
	print_finding(ring_bytes >= 512 * KIB, "locked memory", text,
		      "deep stacks will be cut; raise `ulimit -l`");

	/* Up to six events for each thread and CPU. */
	struct rlimit files = { 0 };
	getrlimit(RLIMIT_NOFILE, &files);
	rlim_t threads = files.rlim_cur / (6 * (rlim_t)cpus);
	snprintf(text, sizeof(text), "enough to attach to about %ju threads", (uintmax_t)threads);
	print_finding(threads >= 100, "descriptors", text, "raise `ulimit -n`");
}

int command_doctor(struct options *options, struct error *error)
{
	(void)error;
	struct utsname system;
	cpu_set_t online;
	uname(&system);
	cpus_online(&online);
	printf("lanetop %s on %sLinux %s %s, %d CPUs, as user %u", LANETOP_VERSION,
	       system_is_android() ? "Android, " : "", system.release, system.machine,
	       CPU_COUNT(&online), geteuid());
	if (permission_paranoid() != PARANOID_UNKNOWN)
		printf(", perf_event_paranoid %d", permission_paranoid());
	puts("\n");

	const char *states = check_events();
	check_limits(CPU_COUNT(&online));
	VEC_EACH(entry, &options->config.registry.plugins) {
		struct plugin *plugin = *entry;
		struct buffer name = { 0 };
		text_escape(&name, plugin->name, false);
		bool loads = plugin_load(plugin) == 0;
		print_finding(loads, buffer_text(&name),
			      loads ? plugin->abi.description : plugin->path, plugin->problem.text);
		buffer_free(&name);
	}
	printf("\nThread states will be %s.\n", states);
	return 0;
}
