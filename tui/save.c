/* Saves what is in memory as a recording. */
#include <limits.h>
#include <stdlib.h>

#include "base/system.h"
#include "tui/screen.h"

static void save_as(struct screen *screen, const char *typed)
{
	if (!typed || !*typed)
		return;
	char path[PATH_MAX];
	const char *home = strncmp(typed, "~/", 2) == 0 ? getenv("HOME") : NULL;
	snprintf(path, sizeof(path), "%s%s", home ? home : "", typed + (home != NULL));
	if (screen->options->writer && file_is_same(path, screen->options->recording)) {
		screen_say(screen, true, "That is the file being recorded; choose another name.");
		return;
	}
	if (screen->options->scheduler)
		scheduler_sync(screen->options->scheduler);
	struct error error;
	store_lock_read(screen->store);
	int64_t size_bytes = store_save(screen->store, path, &error);
	int64_t length_ns = screen->store->end_ns - screen->store->begin_ns;
	store_unlock(screen->store);
	if (size_bytes < 0)
		screen_say(screen, true, "%s", error.text);
	else
		screen_say(screen, false, "Saved %s in %s (%s).", format_duration(length_ns).text,
			   path, format_size((double)size_bytes).text);
}

void save_begin(struct screen *screen)
{
	/* The usual name may be the very file that is being written or viewed. */
	bool taken = screen->options->writer || !screen->options->scheduler;
	prompt_open(screen, (struct prompt){ "Save as", .ended = save_as },
		    taken ? "lanetop-saved.data" : USUAL_RECORDING);
}
