/* Opens a file as a session, with a line of progress if that takes a while. */
#include "cli/load.h"

#include "base/system.h"
#include "cli/messages.h"

/* A file of this size shows progress at once. A smaller file shows it only if it loads slowly. */
#define LARGE_BYTES ((int64_t)(4 * MIB))

struct loading {
	const char *path;
	struct progress progress;
	bool shown;
};

static void show_progress(void *user, int64_t done_bytes, int64_t all_bytes)
{
	struct loading *loading = user;
	if (all_bytes >= LARGE_BYTES && !loading->shown)
		loading->progress.due_ns = 0;
	if (!progress_is_due(&loading->progress, SECOND))
		return;
	loading->shown = true;
	progress_show(&loading->progress, "loading %s: %d%% of %s", loading->path,
		      (int)(100 * done_bytes / all_bytes), format_size((double)all_bytes).text);
}

int load_recording(const struct options *options, const char *path, struct session **out,
		   struct error *error)
{
	struct loading loading = { path, { .due_ns = clock_now_ns() + 500 * MS }, false };
	struct session_options opening = options->session;
	opening.progress = show_progress;
	opening.progress_user = &loading;
	int err = session_open(&opening, path, out, error);
	progress_clear(&loading.progress);
	return err;
}
