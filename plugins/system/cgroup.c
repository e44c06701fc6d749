/* The limits on the cgroup of the target's first process, in version 1 or 2. */
#include "system.h"

#define NO_LIMIT_BYTES 0x1p60 /* version 1 writes a huge number for none */
#define REFIND_NS SECOND

/* In CPUs. NaN if there is none. */
static double quota_of(const char *folder)
{
	char text[64];
	if (sysfs_text(NULL, text, sizeof(text), "%s/cpu.max", folder))
		return text_number(text) / text_number(text_word(text, 1));
	double quota_us = sysfs_number(NULL, "%s/cpu.cfs_quota_us", folder);
	return quota_us > 0 ? quota_us / sysfs_number(NULL, "%s/cpu.cfs_period_us", folder) : NAN;
}

static double either(const char *folder, const char *version_2, const char *version_1)
{
	double value = sysfs_number(NULL, "%s/%s", folder, version_2);
	return isnan(value) ? sysfs_number(NULL, "%s/%s", folder, version_1) : value;
}

static double limit_of(const char *folder)
{
	double bytes = either(folder, "memory.max", "memory.limit_in_bytes");
	return bytes < NO_LIMIT_BYTES ? bytes : NAN;
}

static bool has_controller(const char *list, const char *controller)
{
	for (size_t length; (length = strcspn(list, ",:\n"));
	     list += length + (list[length] == ','))
		if (length == strlen(controller) && strncmp(list, controller, length) == 0)
			return true;
	return false;
}

/* A limit further up holds too. In a container the path may be the host's, whose end is mounted
 * alone. */
static void find_tightest(struct probe *probe, const char *lines, const char *controller,
			  double (*limit)(const char *), char *found)
{
	double least = INFINITY;
	found[0] = '\0';
	for (const char *line = lines; line; line = text_next_line(line)) {
		const char *list = line + strcspn(line, ":\n");
		list += *list == ':';
		const char *path = list + strcspn(list, ":\n");
		if (*path != ':' || (path > list && !has_controller(list, controller)))
			continue;
		char folder[PATH_MAX];
		size_t top = (size_t)snprintf(folder, sizeof(folder), "%.2000s/fs/cgroup/%s",
					      probe_sysfs(probe), path > list ? controller : ".");
		snprintf(folder + top, sizeof(folder) - top, "%.*s", (int)strcspn(path + 1, "\n"),
			 path + 1);
		for (char *end = folder + strlen(folder); end; end = strrchr(folder + top, '/')) {
			*end = '\0';
			double value = limit(folder);
			if (value < least)
				memcpy(found, folder, sizeof(folder));
			least = fmin(least, value);
		}
	}
}

void cgroup_read(struct probe *probe, struct cgroup *cgroup)
{
	char text[4096];
	size_t count;
	const struct probe_process *first = probe_processes(probe, &count);
	/* A launched command may well move itself at its start. */
	int64_t pause_ns = cgroup->findings < 4 ? 0 : REFIND_NS;
	if (count && probe_now_ns(probe) - cgroup->found_ns >= pause_ns &&
	    sysfs_text(NULL, text, sizeof(text), "%s/%d/cgroup", probe_procfs(probe), first->pid)) {
		cgroup->found_ns = probe_now_ns(probe);
		cgroup->findings++;
		find_tightest(probe, text, "cpu", quota_of, cgroup->cpu);
		find_tightest(probe, text, "memory", limit_of, cgroup->memory);
	}
	if (cgroup->cpu[0]) {
		sysfs_text(probe, text, sizeof(text), "%s/cpu.stat", cgroup->cpu);
		probe_put(probe,
			  (struct gauge){ "System/Limits", "ns", LANETOP_ROLE_THROTTLED,
					  .is_total = true },
			  fmax(1000 * text_value(text, "throttled_usec"),
			       text_value(text, "throttled_time")),
			  "throttled");
		probe_put(probe, (struct gauge){ "System/Limits", "%", .role = LANETOP_ROLE_QUOTA },
			  100 * quota_of(cgroup->cpu), "CPU quota");
	}
	if (cgroup->memory[0]) {
		const struct gauge gauge = { "System/Limits", .unit = "bytes" };
		probe_put(probe, gauge, limit_of(cgroup->memory), "memory limit");
		probe_put(probe, gauge,
			  either(cgroup->memory, "memory.current", "memory.usage_in_bytes"),
			  "memory of the cgroup");
	}
}
