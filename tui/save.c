/* Saves what is in memory as a recording. */
#include "tui/screen.h"

static void save_as(struct screen *screen, const char *path)
{
	if (!path || !*path)
		return;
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
