/* Each line of the output comes from actually trying the feature, not from reading a setting. */
#include "cli/doctor.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/system.h"
#include "base/text.h"
#include "binary/symbols.h"
#include "perf/events/probe.h"
#include "perf/sampling/ring.h"
#include "symbols/kernel_lookup.h"
#include "target/open.h"
#include "target/permission.h"
#include "unwind/stacks.h"

#define PARTLY_EXACT "exact for running and preempted time, and otherwise estimated"

static void print_check(bool good, const char *what, const char *gives, const char *remedy)
{
	SCOPED(buffer_free) struct buffer line = { 0 };
	buffer_printf(&line, "%-4s %-19s ", good ? "yes" : "NO", what);
	text_escape(&line, gives, false);
	if (!good && remedy) {
		buffer_printf(&line, "\n%-25s", "");
		text_escape(&line, remedy, false);
	}
	puts(buffer_text(&line));
}

/* Returns the closing sentences, which say how exact thread states and waits will be. */
static const char *check_events(void)
{
	struct error why;
	bool kernel_denied;
	bool events = perf_probe("cpu-clock", &kernel_denied, &why) == 0;
	print_check(events, "perf events", "give call stacks and exact running times", why.text);
	bool kernel = events && !kernel_denied;
	print_check(kernel, "kernel stacks", "show where system calls and faults spend time",
		    events ? why.text : NULL);

	SCOPED(symbols_free) struct symbols symbols = { 0 };
	SCOPED(file_close) int lookup_fd = kernel_lookup_open();
	print_check(
		lookup_fd >= 0 || symbols_load_kernel(&symbols, "/proc/kallsyms") == 0,
		"kernel names", "name the kernel's functions in stacks",
		system_is_android()
			? "/proc/kallsyms hides addresses; after `adb root`, run `adb shell sysctl "
			  "kernel.kptr_restrict=0`"
			: "/proc/kallsyms hides addresses; run `sudo sysctl kernel.kptr_restrict=0 "
			  "kernel.perf_event_paranoid=1`");

	bool tracepoints = perf_probe("sched:sched_switch", &kernel_denied, &why) == 0;
	print_check(tracepoints, "tracepoints", "show who woke a thread, and exact blocked time",
		    why.text);
	bool cycles = perf_probe_counting("cycles", &kernel_denied, &why) == 0;
	print_check(cycles, "hardware counters",
		    "count cycles, instructions, cache-misses and more", events ? why.text : NULL);
	print_check(
		permission_has_capability(CAP_SYS_PTRACE) ||
			file_read_integer("/proc/sys/kernel/yama/ptrace_scope", 0) == 0,
		"attached waits", "show lock owners, deadlocks and polled waits after attaching",
		"launch the program from lanetop, or run `sudo sysctl kernel.yama.ptrace_scope=0`");
	if (system_is_android())
		print_check(geteuid() == 0, "every app",
			    "without root, --app can profile only debuggable and profileable apps",
			    system_root_remedy());
	return tracepoints ? "exact, with wakers.\nWaits, lock holders and their call sites will "
			     "be exact"
	       : kernel ? PARTLY_EXACT ".\nWaits will be exact, and lock holders will be estimated"
	       : events ? PARTLY_EXACT ".\nWaits and lock holders will be estimated"
			: "estimated by polling /proc.\nWaits and lock holders will be estimated";
}

/* Root has every capability, so these lines are for another user who has been given some. */
static void check_capabilities(void)
{
	static const struct {
		int number;
		const char *name, *gives;
	} capabilities[] = {
		{ CAP_PERFMON, "CAP_PERFMON", "samples the kernel, any process and whole CPUs" },
		{ CAP_BPF, "CAP_BPF",
		  "names the kernel's functions, follows Go through cgo, and makes switches "
		  "cheaper" },
		{ CAP_SYS_PTRACE, "CAP_SYS_PTRACE",
		  "reads the code and memory of others' processes" },
		{ CAP_DAC_READ_SEARCH, "CAP_DAC_READ_SEARCH",
		  "reads tracefs, and the files and lock owners of others' processes" },
	};
	bool has_any = false;
	for (size_t i = 0; i < COUNT_OF(capabilities); i++)
		has_any |= permission_has_capability(capabilities[i].number);
	for (size_t i = 0; has_any && geteuid() && i < COUNT_OF(capabilities); i++)
		print_check(permission_has_capability(capabilities[i].number), capabilities[i].name,
			    capabilities[i].gives, NULL);
}

static void check_limits(int cpus)
{
	char text[128];
	permission_raise_limits();
	size_t ring_bytes = ring_budget_bytes(STREAM_SAMPLES, (size_t)cpus);
	snprintf(text, sizeof(text), "allows a sample buffer of %s for each CPU",
		 format_size((double)ring_bytes).text);
	print_check(ring_bytes >= 512 * KIB, "locked memory", text,
		    "deep stacks will be cut; raise `ulimit -l`");

	/* Attaching opens up to six perf events for each thread on each CPU. */
	struct rlimit files = { 0 };
	getrlimit(RLIMIT_NOFILE, &files);
	rlim_t threads = files.rlim_cur / (6 * (rlim_t)cpus);
	snprintf(text, sizeof(text), "are enough to attach to about %ju threads",
		 (uintmax_t)threads);
	print_check(threads >= 100, "descriptors", text, "raise `ulimit -n`");
}

static void check_runtime(struct stacks *stacks, int32_t pid)
{
	const char *problem = NULL;
	struct proc_stat stat = { .name = "" };
	SCOPED(buffer_free) struct buffer line = { 0 };
	procfs_read_stat(pid, pid, &stat);
	stacks_add_process(stacks, (uint32_t)pid, pid, 0);
	const struct runtime *runtime = stacks_find_runtime(stacks, (uint32_t)pid, &problem);
	text_escape(&line, stat.name, false);
	printf("\nProcess %d (%s) runs ", pid, buffer_text(&line));
	if (!runtime) {
		puts(procfs_may_inspect(pid)
			     ? "no JVM, ART, CPython or V8 that lanetop can find, so it "
			       "has only native frames."
			     : "code that lanetop may not look at.");
		return;
	}
	printf("%s%s%s.\n", runtime->type->name, *runtime->version && !problem ? " " : "",
	       problem ? "" : runtime->version);
	print_check(!problem, FORMAT_PATH("%s frames", runtime->type->language),
		    FORMAT_PATH("show %s", runtime->type->gives), problem);
	print_check(!problem && runtime->shows_pauses, "GC pauses",
		    "show when the garbage collector stops the program",
		    problem ? NULL : runtime->type->without_pauses);
}

static int check_processes(const struct target_options *options, struct error *error)
{
	struct target *target = NULL;
	struct stacks *stacks = NULL;
	int err = target_open(options, &target, error);
	if (!err && (stacks_open(false, &stacks) != 0 || stacks_read_runtimes(stacks) != 0))
		err = error_no_memory(error);
	for (size_t i = 0; !err && i < target->root_pids.count; i++)
		check_runtime(stacks, target->root_pids.items[i]);
	stacks_close(stacks);
	target_close(target);
	return err;
}

int command_doctor(struct options *options, struct error *error)
{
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

	check_capabilities();
	const char *states = check_events();
	check_limits(CPU_COUNT(&online));
	doctor_check_gpus(options, print_check);
	VEC_EACH(entry, &options->config.registry.plugins) {
		struct plugin *plugin = *entry;
		SCOPED(buffer_free) struct buffer name = { 0 };
		text_escape(&name, plugin->name, false);
		bool loads = plugin_load(plugin) == 0;
		print_check(loads, buffer_text(&name),
			    loads ? plugin->abi.description : plugin->path, plugin->problem.text);
	}
	printf("\nThread states will be %s.\n", states);
	return options->session.target.processes ? check_processes(&options->session.target, error)
						 : 0;
}
