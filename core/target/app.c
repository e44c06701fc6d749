/*
 * Android's zygote forks an app's processes, so they are not the children of anything that lanetop
 * follows. They are found by name: each takes the name of its package a moment after its birth.
 */
#include "target/app.h"

#include <time.h>

#include "base/system.h"
#include "base/text.h"

/* A new process has taken its final name within this time. */
#define NAMING_NS (3 * SECOND)
#define FULL_SEARCH_NS (5 * SECOND) /* in case a pid has been used again */
#define WAITING_PERIOD_NS (10 * MS)

/* Makes the process a root if it is the app's. Returns whether it must be examined again. */
static bool examine(struct target *target, int32_t pid, int64_t age_ns)
{
	SCOPED(buffer_free) struct buffer command = { 0 };
	procfs_read(pid, "cmdline", &command);
	const char *name = buffer_text(&command);
	const char *package = target->app.package;
	bool matches = text_starts_with(name, package) && strchr(":", name[strlen(package)]);
	if (matches && procfs_may_inspect(pid))
		return !VEC_PUSH(&target->root_pids, pid);
	target->app.is_refused |= matches && age_ns > NAMING_NS / 3;
	/* The zygote forks "usap" processes in advance, and they can become any app later. */
	return text_starts_with(name, "usap") || age_ns < NAMING_NS;
}

bool app_find(struct target *target)
{
	struct app *app = &target->app;
	int64_t now_ns = clock_now_ns();
	int64_t newest_id = procfs_newest_id();
	bool is_full = now_ns >= app->full_search_ns;
	if (!is_full && !app->has_unnamed && newest_id && newest_id == app->newest_id)
		return false;
	struct map seen = { 0 };
	SCOPED_VEC id_list pids = { 0 };
	procfs_list_processes(&pids);
	app->has_unnamed = false;
	VEC_EACH(pid, &pids) {
		const struct map_slot *known = map_find(&app->seen, (uint32_t)*pid);
		int64_t since_ns = known ? (int64_t)known->number : now_ns;
		bool is_unnamed = (since_ns || is_full) &&
				  !map_find(&target->processes, (uint32_t)*pid) &&
				  examine(target, *pid, now_ns - since_ns);
		map_set_number(&seen, (uint32_t)*pid, is_unnamed ? (uint64_t)since_ns : 0);
		app->has_unnamed |= is_unnamed;
	}
	map_free(&app->seen);
	app->seen = seen;
	app->newest_id = newest_id;
	app->full_search_ns = is_full ? now_ns + FULL_SEARCH_NS : app->full_search_ns;
	return target->root_pids.count > 0;
}

int app_await(struct target *target, const struct target_options *options, struct error *error)
{
	target->app.package = options->app;
	buffer_add_text(&target->description, options->app);
	for (bool told = false; !app_find(target); told = true) {
		if (target->app.is_refused)
			return error_set(error, -EACCES,
					 "no permission to profile %s; build it with "
					 "android:debuggable=\"true\", or %s",
					 options->app, system_root_remedy());
		if (!told)
			options->on_waiting(options->app);
		nanosleep(&(struct timespec){ .tv_nsec = WAITING_PERIOD_NS }, NULL);
	}
	return 0;
}
