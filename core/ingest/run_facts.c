/* Writes down what a reader on another machine needs to know about this one, and about the run. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "scheduler/run.h"
#include "target/permission.h"

static void describe_processor(struct journal *journal)
{
	char text[2048] = "";
	int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	const char *line = fd >= 0 && procfs_reread(fd, text, sizeof(text)) == 0
				   ? strstr(text, "model name")
				   : NULL;
	const char *name = line ? strstr(line, ": ") : NULL;
	if (name)
		journal_fact(journal, "processor", "%.*s", (int)strcspn(name + 2, "\n"), name + 2);
	if (fd >= 0)
		close(fd);
}

void facts_describe_run(struct scheduler *scheduler, int64_t start_ns)
{
	struct journal *journal = &scheduler->journal;
	char date[32] = "";
	struct tm parts;
	struct utsname system;
	cpu_set_t online;
	strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&(time_t){ time(NULL) }, &parts));
	uname(&system);
	cpus_online(&online);

	journal_fact(journal, FACT_TARGET, "%s", buffer_text(&scheduler->target->description));
	if (scheduler->target->scope)
		journal_fact(journal, FACT_SCOPE, "%s",
			     scheduler->target->scope == SCOPE_CGROUP ? "cgroup" : "machine");
	journal_fact(journal, FACT_DATE, "%s", date);
	journal_fact(journal, FACT_START, "%" PRId64, start_ns);
	journal_fact(journal, FACT_HOST, "%s", system.nodename);
	journal_fact(journal, "kernel", "%s", system.release);
	journal_fact(journal, "architecture", "%s", system.machine);
	describe_processor(journal);
	journal_fact(journal, FACT_CPUS, "%d", CPU_COUNT(&online));
	journal_fact(journal, "memory_bytes", "%" PRId64,
		     (int64_t)sysconf(_SC_PHYS_PAGES) * getpagesize());
	journal_fact(journal, "user", "%u", geteuid());
	if (permission_paranoid() != PARANOID_UNKNOWN)
		journal_fact(journal, "perf_event_paranoid", "%d", permission_paranoid());
	journal_fact(journal, "version", "%s", LANETOP_VERSION);
}

void facts_describe_plugin(const struct instance *instance)
{
	struct buffer key = { 0 };
	struct buffer options = { 0 };
	buffer_printf(&key, "plugin.%s", instance->plugin->name);
	for (size_t i = 0; i < instance->values.count; i++)
		buffer_printf(&options, "%s%s=%s", i ? " " : "",
			      instance->plugin->options.items[i].name, instance->values.items[i]);
	journal_fact(&instance->scheduler->journal, buffer_text(&key), "%s", buffer_text(&options));
	buffer_free(&key);
	buffer_free(&options);
}
