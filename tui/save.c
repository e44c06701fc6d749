/* Saves what is in memory as a recording, or exports the range. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "export/export.h"
#include "export/replacement.h"
#include "tui/screen.h"

/* False if nothing is to be written. */
static bool prepare(struct screen *screen, const char *typed, char *path)
{
	if (!typed || !*typed)
		return false;
	const char *home = strncmp(typed, "~/", 2) == 0 ? getenv("HOME") : NULL;
	snprintf(path, PATH_MAX, "%s%s", home ? home : "", typed + (home != NULL));
	if (screen->options->writer && file_is_same(path, screen->options->recording)) {
		screen_say(screen, true, "That is the file being recorded; choose another name.");
		return false;
	}
	if (screen->options->scheduler)
		scheduler_sync(screen->options->scheduler);
	return true;
}

static void save_as(struct screen *screen, const char *typed)
{
	char path[PATH_MAX];
	if (!prepare(screen, typed, path))
		return;
	struct error error;
	store_lock_read(screen->store);
	int64_t size_bytes = store_save(screen->store, 0, FOREVER, path, &error);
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

static int export_range(struct screen *screen, struct printer *printer)
{
	struct question question;
	struct table table = { 0 };
	store_lock_read(screen->store);
	panes_form_question(screen, &question);
	question.query.filter.tasks = question.tags;
	question.query.limit = 0;
	const struct view *view = printer->format->only_view ? printer->format->only_view
				  : question.view            ? question.view
							     : &view_hotspots;
	int err = printer_run(printer, screen->store, view, &question.query, &table);
	store_unlock(screen->store);
	err = err ? err : printer_print(printer, &table);
	if (printer->format->closing)
		fputs(printer->format->closing, printer->out);
	table_free(&table);
	return err;
}

static void export_folder(struct screen *screen, const struct format *format, const char *path)
{
	struct question question;
	struct error error;
	screen_lock(screen);
	panes_form_question(screen, &question);
	question.query.filter.tasks = question.tags;
	int err = format->write_folder(path, screen->store, &question.query, &error);
	screen_unlock(screen);
	if (err)
		screen_say(screen, true, "%s", error.text);
	else
		screen_say(screen, false, "Exported the %s to %s.", format->name, path);
}

static void export_as(struct screen *screen, const char *typed)
{
	char path[PATH_MAX];
	if (!prepare(screen, typed, path))
		return;
	struct printer printer = { .format = format_of_path(path) };
	struct replacement file;
	if (!printer.format) {
		screen_say(screen, true,
			   "End the name in .csv or .txt for this pane, or in .html, .pprof, "
			   ".trace or "
			   ".folded.");
		return;
	}
	if (printer.format->write_folder) {
		export_folder(screen, printer.format, path);
		return;
	}
	int err = replacement_open(&file, path);
	printer.out = file.out;
	if (!err) {
		replacement_begin(&file);
		err = export_range(screen, &printer);
	}
	err = err ? err : replacement_commit(&file);
	int closing = replacement_close(&file);
	printer_free(&printer);
	if (err || closing)
		screen_say(screen, true, "Cannot write %s: %s.", path,
			   strerror(-(err ? err : closing)));
	else
		screen_say(screen, false, "Exported the range as %s to %s.", printer.format->name,
			   path);
}

void export_begin(struct screen *screen)
{
	prompt_open(screen,
		    (struct prompt){ "Export as (.csv .txt .html .pprof .trace .folded)",
				     .ended = export_as },
		    panes_is_shown(screen, &pane_snapshot) ? "frame.snapshot" : "lanetop.csv");
}
