/* Reads the facts about this machine, and records them together with those about the target. */
#include "ingest/run_facts.h"

#include <sys/utsname.h>
#include <time.h>

#include "base/cpus.h"
#include "base/system.h"
#include "target/permission.h"

static void describe_processor(struct journal *journal)
{
	char text[2048] = "";
	SCOPED(file_close) int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	const char *line = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, "model name") : NULL;
	const char *name = line ? strstr(line, ": ") : NULL;
	if (name)
		journal_fact(journal, "processor", "%.*s", (int)strcspn(name + 2, "\n"), name + 2);
}

void run_facts_add(struct journal *journal, const struct target *target)
{
	char date[32] = "";
	struct tm parts;
	struct utsname system;
	cpu_set_t online;
	strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&(time_t){ time(NULL) }, &parts));
	uname(&system);
	cpus_online(&online);

	journal_fact(journal, FACT_TARGET, "%s", buffer_text(&target->description));
	if (target->scope)
		journal_fact(journal, FACT_SCOPE, "%s",
			     target->scope == SCOPE_CGROUP ? "cgroup" : "machine");
	journal_fact(journal, FACT_DATE, "%s", date);
	journal_fact(journal, FACT_START, "%" PRId64, journal_origin_ns(journal));
	struct timespec uptime = { 0 };
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	journal_fact(journal, FACT_UPTIME, "%" PRId64, uptime.tv_sec * SECOND + uptime.tv_nsec);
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
