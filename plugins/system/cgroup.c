/* Finds the tightest CPU and memory limits on each of the target's processes, and reads them. */
#include "cgroup.h"

#include "base/text.h"

#define NO_LIMIT_BYTES 0x1p60 /* version 1 writes a huge number if there is no limit */
#define SEARCH_PERIOD_NS SECOND
#define EARLY_SEARCHES 4 /* a launched command often changes its cgroup right at its start */
#define MOST_IN_A_SEARCH 256
#define MOST_IN_A_LATER_SEARCH 16 /* after the first pass over the processes */
#define NAME_BYTES 36

/* Returns the quota as a number of CPUs, or NaN if there is no quota. */
static double read_cpu_quota(const char *folder)
{
	char text[64];
	if (sysfs_text(NULL, text, sizeof(text), "%s/cpu.max", folder))
		return text_number(text) / text_field(text, 1);
	double quota_us = sysfs_number(NULL, "%s/cpu.cfs_quota_us", folder);
	return quota_us > 0 ? quota_us / sysfs_number(NULL, "%s/cpu.cfs_period_us", folder) : NAN;
}

static double read_either_version(const char *folder, const char *version_2, const char *version_1)
{
	double value = sysfs_number(NULL, "%s/%s", folder, version_2);
	return isnan(value) ? sysfs_number(NULL, "%s/%s", folder, version_1) : value;
}

static double read_memory_limit(const char *folder)
{
	double bytes = read_either_version(folder, "memory.max", "memory.limit_in_bytes");
	return bytes < NO_LIMIT_BYTES ? bytes : NAN;
}

static bool has_controller(const char *list, const char *controller)
{
	char controllers[256];
	text_copy_until(controllers, sizeof(controllers), list, ":");
	return text_list_has(controllers, ",", controller);
}

/*
 * Finds the folder with the tightest limit. `lines` is the text of /proc/PID/cgroup. The limits of
 * a cgroup's ancestors apply too, so the search goes up to the root. That also helps in a
 * container, where the path may be the host's path and only its last part is mounted.
 */
static void find_tightest(struct round *round, const char *lines, const char *controller,
			  double (*limit)(const char *), char *found)
{
	double least = INFINITY;
	found[0] = '\0';
	for (const char *line = lines; line; line = text_next_line(line)) {
		const char *list = line + strcspn(line, ":\n");
		list += *list == ':';
		const char *path = list + strcspn(list, ":\n");
		/*
		 * A cgroup outside our cgroup namespace cannot be reached, and the limits that we
		 * can see do not apply to it.
		 */
		if (*path != ':' || text_starts_with(path, ":/..") ||
		    (path > list && !has_controller(list, controller)))
			continue;
		char folder[PATH_MAX];
		size_t top = (size_t)snprintf(folder, sizeof(folder), "%.2000s/fs/cgroup/%s",
					      round->sysfs, path > list ? controller : ".");
		text_copy_until(folder + top, sizeof(folder) - top, path + 1, "\n");
		for (char *end = folder + strlen(folder); end; end = strrchr(folder + top, '/')) {
			*end = '\0';
			double value = limit(folder);
			if (value < least)
				memcpy(found, folder, sizeof(folder));
			least = fmin(least, value);
		}
	}
}

static void keep_limit(struct cgroups *cgroups, const struct limit *found)
{
	size_t at = 0;
	while (at < cgroups->count && (cgroups->limits[at].is_cpu != found->is_cpu ||
				       strcmp(cgroups->limits[at].folder, found->folder) != 0))
		at++;
	if (found->folder[0] && at < MOST_LIMITS) {
		cgroups->limits[at] = *found;
		cgroups->count += at == cgroups->count;
	}
}

/*
 * Looks at the next processes. With many processes, one pass over all of them takes several calls.
 * A limit is dropped when a whole pass has found no process that has it.
 */
static void search(struct round *round, struct cgroups *cgroups)
{
	const process_list *processes = round->processes;
	uint64_t seen[MOST_IN_A_SEARCH];
	size_t most = cgroups->pass ? MOST_IN_A_LATER_SEARCH : MOST_IN_A_SEARCH;
	for (size_t i = 0; i < most && cgroups->next_process < processes->count; i++) {
		char text[4096];
		sysfs_text(NULL, text, sizeof(text), "%s/%d/cgroup", round->procfs,
			   processes->items[cgroups->next_process++].pid);
		/*
		 * Processes in the same cgroups have the same text, so each text is followed once.
		 */
		size_t same = 0;
		for (seen[i] = hash_text(0, text); seen[same] != seen[i];)
			same++;
		for (int is_cpu = 0; same == i && is_cpu < 2; is_cpu++) {
			struct limit limit = { .is_cpu = is_cpu, .pass = cgroups->pass };
			find_tightest(round, text, is_cpu ? "cpu" : "memory",
				      is_cpu ? read_cpu_quota : read_memory_limit, limit.folder);
			keep_limit(cgroups, &limit);
		}
	}
	if (!processes->count)
		return;
	cgroups->searched_ns = round->time_ns;
	if (cgroups->next_process < processes->count)
		return;
	for (size_t i = cgroups->count; i--;)
		if (cgroups->limits[i].pass != cgroups->pass)
			cgroups->limits[i] = cgroups->limits[--cgroups->count];
	cgroups->next_process = 0;
	cgroups->pass++;
}

/* Returns the end of the cgroup's path, relative to the root of its controller. */
static const char *name_of(struct round *round, const struct limit *limit)
{
	const char *path =
		strchr(limit->folder + strlen(round->sysfs) + strlen("/fs/cgroup/"), '/');
	return !path ? "/" : strlen(path) > NAME_BYTES ? path + strlen(path) - NAME_BYTES : path;
}

static void read_limit(struct round *round, const struct limit *limit)
{
	const char *name = name_of(round, limit);
	const char *folder = limit->folder;
	if (!limit->is_cpu) {
		const struct counter bytes = { "System/Limits", .unit = "bytes" };
		double used =
			read_either_version(folder, "memory.current", "memory.usage_in_bytes");
		round_put(round, bytes, read_memory_limit(folder), "memory limit of %s", name);
		round_put(round, bytes, used, "memory of %s", name);
		return;
	}
	char text[4096];
	sysfs_text(round, text, sizeof(text), "%s/cpu.stat", folder);
	const struct counter time = { "System/Limits", "ns", LANETOP_ROLE_THROTTLED,
				      .is_total = true };
	double ns =
		fmax(1000 * text_value(text, "throttled_usec"), text_value(text, "throttled_time"));
	round_put(round, time, ns, "throttled time of %s", name);
	round_put(round, (struct counter){ "System/Limits", "%", .role = LANETOP_ROLE_QUOTA },
		  100 * read_cpu_quota(folder), "CPU quota of %s", name);
}

void cgroups_read(struct round *round, struct cgroups *cgroups)
{
	if (cgroups->pass < EARLY_SEARCHES ||
	    round->time_ns - cgroups->searched_ns >= SEARCH_PERIOD_NS)
		search(round, cgroups);
	for (size_t i = 0; i < cgroups->count; i++)
		read_limit(round, &cgroups->limits[i]);
}
