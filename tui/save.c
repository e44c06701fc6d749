/* Checks the name that the user has typed, and writes a recording or an export. */
#include "tui/save.h"

#include "base/system.h"
#include "export/export.h"

/*
 * Expands "~/" in the name, and brings the store up to date. Returns false if nothing should be
 * written.
 */
static bool prepare(struct session *session, struct ui *ui, const char *typed, char *path)
{
	if (!typed || !*typed)
		return false;
	const char *recording = session_recording(session).path;
	prompt_expand_path(typed, path);
	if (recording && file_is_same(path, recording)) {
		ui_warn(ui, "That is the file being recorded; choose another name.");
		return false;
	}
	session_sync(session);
	return true;
}

int64_t save_recording(struct session *session, struct ui *ui, const char *typed)
{
	char path[PATH_MAX];
	struct saved saved;
	struct error error;
	if (!prepare(session, ui, typed, path))
		return 0;
	if (session_save(session, 0, FOREVER, path, &saved, &error) != 0) {
		ui_warn(ui, "%s", error.text);
		return 0;
	}
	if (saved.has_gap)
		ui_warn(ui,
			"Saved %s, but old data were dropped before the disk could take them; "
			"raise memory_limit.",
			path);
	else
		ui_inform(ui, "Saved %s in %s (%s).",
			  format_duration(saved.to_ns - saved.from_ns).text, path,
			  format_size((double)saved.size_bytes).text);
	return saved.to_ns;
}

void save_export(struct session *session, struct ui *ui, const char *typed, const struct view *view,
		 const struct query *query, struct time_span baseline)
{
	char path[PATH_MAX];
	if (!prepare(session, ui, typed, path))
		return;
	const struct format *format = format_of_path(path);
	struct error error;
	struct store *store = session_store(session);
	bool compares = baseline.to_ns && format && format_can_compare(format, view);
	struct baseline base = { { compares ? store : NULL, baseline.from_ns, baseline.to_ns },
				 true };
	if (!format)
		ui_warn(ui, "End the name in .csv or .txt for this pane, or in .html, .pprof, "
			    ".trace or .folded.");
	else if (export_to_path(path, format, store, view, query, base, &error) != 0)
		ui_warn(ui, "%s", error.text);
	else if (baseline.to_ns && !compares)
		ui_warn(ui, "Exported to %s without the baseline, which this cannot compare.",
			path);
	else
		ui_inform(ui, "Exported the %s%s to %s.",
			  compares               ? "comparison as "
			  : format->write_folder ? ""
						 : "range as ",
			  format->name, path);
}
