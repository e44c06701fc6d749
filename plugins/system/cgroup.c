/* The limits on the cgroups of the target's processes, in version 1 or 2. */
#include "common/table.h"
#include "system.h"

#define NO_LIMIT_BYTES 0x1p60 /* version 1 writes a huge number for none */
#define SEARCH_PERIOD_NS SECOND
#define PROMPT_SEARCHES 4 /* a launched command may well move itself at its start */
#define MOST_IN_A_SEARCH 256
#define NAME_BYTES 36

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
static void find_tightest(struct poller *poller, const char *lines, const char *controller,
			  double (*limit)(const char *), char *found)
{
	double least = INFINITY;
	found[0] = '\0';
	for (const char *line = lines; line; line = text_next_line(line)) {
		const char *list = line + strcspn(line, ":\n");
		list += *list == ':';
		const char *path = list + strcspn(list, ":\n");
		/* One outside our cgroup namespace cannot be reached, and our limits are not its.
		 */
		if (*path != ':' || strncmp(path, ":/..", strlen(":/..")) == 0 ||
		    (path > list && !has_controller(list, controller)))
			continue;
		char folder[PATH_MAX];
		size_t top = (size_t)snprintf(folder, sizeof(folder), "%.2000s/fs/cgroup/%s",
					      poller_sysfs(poller), path > list ? controller : ".");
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

/* Many processes take several searches. A limit that none has had for a whole turn is dropped. */
static void search(struct poller *poller, struct cgroups *cgroups)
{
	size_t count;
	const struct polled_process *processes = poller_processes(poller, &count);
	uint64_t seen[MOST_IN_A_SEARCH];
	for (size_t i = 0; i < MOST_IN_A_SEARCH && cgroups->next < count; i++) {
		char text[4096];
		sysfs_text(NULL, text, sizeof(text), "%s/%d/cgroup", poller_procfs(poller),
			   processes[cgroups->next++].pid);
		size_t same = 0;
		for (seen[i] = mix_text(text); seen[same] != seen[i];)
			same++;
		for (int is_cpu = 0; same == i && is_cpu < 2; is_cpu++) {
			struct limit limit = { .is_cpu = is_cpu, .turn = cgroups->turn };
			find_tightest(poller, text, is_cpu ? "cpu" : "memory",
				      is_cpu ? quota_of : limit_of, limit.folder);
			keep_limit(cgroups, &limit);
		}
	}
	if (!count)
		return;
	cgroups->searched_ns = poller_now_ns(poller);
	if (cgroups->next < count)
		return;
	for (size_t i = cgroups->count; i--;)
		if (cgroups->limits[i].turn != cgroups->turn)
			cgroups->limits[i] = cgroups->limits[--cgroups->count];
	cgroups->next = 0;
	cgroups->turn++;
}

/* The end of its path, from the root of its controller. */
static const char *name_of(struct poller *poller, const struct limit *limit)
{
	const char *path =
		strchr(limit->folder + strlen(poller_sysfs(poller)) + strlen("/fs/cgroup/"), '/');
	return !path ? "/" : strlen(path) > NAME_BYTES ? path + strlen(path) - NAME_BYTES : path;
}

static void read_limit(struct poller *poller, const struct limit *limit)
{
	char text[4096];
	const char *name = name_of(poller, limit);
	if (!limit->is_cpu) {
		const struct gauge gauge = { "System/Limits", .unit = "bytes" };
		poller_put(poller, gauge, limit_of(limit->folder), "memory limit of %s", name);
		poller_put(poller, gauge,
			   either(limit->folder, "memory.current", "memory.usage_in_bytes"),
			   "memory of %s", name);
		return;
	}
	sysfs_text(poller, text, sizeof(text), "%s/cpu.stat", limit->folder);
	poller_put(
		poller,
		(struct gauge){ "System/Limits", "ns", LANETOP_ROLE_THROTTLED, .is_total = true },
		fmax(1000 * text_value(text, "throttled_usec"), text_value(text, "throttled_time")),
		"throttled time of %s", name);
	poller_put(poller, (struct gauge){ "System/Limits", "%", .role = LANETOP_ROLE_QUOTA },
		   100 * quota_of(limit->folder), "CPU quota of %s", name);
}

void cgroups_read(struct poller *poller, struct cgroups *cgroups)
{
	if (cgroups->turn < PROMPT_SEARCHES ||
	    poller_now_ns(poller) - cgroups->searched_ns >= SEARCH_PERIOD_NS)
		search(poller, cgroups);
	for (size_t i = 0; i < cgroups->count; i++)
		read_limit(poller, &cgroups->limits[i]);
}
