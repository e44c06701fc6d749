/* Goes through the same lists as `lanetop list events`. */
#include "perf/events/event_glob.h"

#include <fnmatch.h>

#include "base/nearest.h"
#include "base/system.h"
#include "perf/events/event_list.h"
#include "target/permission.h"
#include "tracefs/tracepoints.h"

struct glob {
	struct nearest nearest; /* What was typed is the pattern. */
	void (*visit)(void *user, const char *name);
	void *user;
	size_t matches;
};

static void offer(void *user, const char *name)
{
	struct glob *glob = user;
	if (fnmatch(glob->nearest.typed, name, 0) != 0) {
		nearest_offer(&glob->nearest, name);
		return;
	}
	glob->matches++;
	glob->visit(glob->user, name);
}

static void offer_described(void *user, const char *name, const char *description)
{
	(void)description;
	offer(user, name);
}

int event_glob_visit(const char *pattern, void (*visit)(void *user, const char *name), void *user,
		     struct error *error)
{
	struct glob glob = { { .typed = pattern }, visit, .user = user };
	bool is_of_tracepoints = strchr(pattern, ':');
	SCOPED(file_close) int tracefs_fd = is_of_tracepoints ? tracefs_open() : -1;
	if (is_of_tracepoints && tracefs_fd < 0) {
		permission_explain(PERMIT_TRACEPOINTS, -tracefs_fd, error);
		return -EACCES;
	}
	if (is_of_tracepoints)
		tracefs_list(tracefs_fd, offer, &glob);
	else
		event_name_list(offer_described, &glob);
	return glob.matches ? 0
			    : error_set(error, -EUSAGE,
					"no event matches '%s'; the nearest is '%s', and `lanetop "
					"list events` has them all",
					pattern, glob.nearest.best);
}
