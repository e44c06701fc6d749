/* Opens the output, chooses the views that the user did not name, and prints them. */
#include "cli/output.h"

#include <lanetop/counts.h>

#include "base/system.h"
#include "cli/messages.h"
#include "query/stacks/profile.h"
#include "query/tracks.h"
#include "views/views.h"

#define TEXT_ROWS 30
#define MOST_DEFAULT_VIEWS 14

static int refuse_write(const struct output *output, int err, struct error *error)
{
	return error_set(error, err, "cannot write to %s: %s; %s",
			 output->path ? output->path : "standard output", strerror(-err),
			 err == -ENOSPC || err == -EDQUOT ? "free some space"
							  : "check the path and its permissions");
}

int output_open(struct output *output, const struct options *options, struct error *error)
{
	const struct format *format = options->format ? options->format : &format_text;
	bool ascii = config_number(&options->config, "ascii");
	bool to_stdout = !options->output || strcmp(options->output, "-") == 0;
	*output = (struct output){ options, .printer = { format, stdout, .ascii = ascii,
							 .with_source = options->with_source,
							 .unused_flags = options->table_flags } };
	if (to_stdout && format->is_binary && isatty(STDOUT_FILENO))
		return error_set(error, -EUSAGE,
				 "%s is not for a terminal; give -o a file, or redirect it",
				 format->name);
	if (to_stdout)
		return 0;
	const char *recording = options->session.recording;
	bool overwrites = recording && file_is_same(recording, options->output);
	VEC_EACH(input, &options->operands)
		overwrites |= file_is_same(*input, options->output);
	if (overwrites)
		return error_set(error, -EUSAGE,
				 "-o %s would overwrite the recording; choose another name",
				 options->output);
	output->path = options->output;
	int err = replacement_open(&output->file, output->path);
	output->printer.out = output->file.out;
	return err ? refuse_write(output, err, error) : 0;
}

int output_close(struct output *output, int status, struct error *error)
{
	printer_free(&output->printer);
	int err = output->file.is_begun && status >= 0 ? replacement_commit(&output->file) : 0;
	int closing = replacement_close(&output->file);
	err = err ? err : closing;
	if (err && status >= 0 && err != -EPIPE)
		return refuse_write(output, err, error);
	return status == -EPIPE ? 0 : status;
}

/* In a format that holds only one report, each report replaces the file. */
static int begin_report(struct output *output)
{
	int err = 0;
	if (output->file.is_begun && output->printer.format->one_report) {
		replacement_close(&output->file);
		err = replacement_open(&output->file, output->path);
		output->printer.out = output->file.out;
	}
	if (output->path && !err)
		replacement_begin(&output->file);
	return err;
}

void output_warn(struct output *output, const char *note)
{
	if (printer_note_is_new(&output->printer, note))
		warn("%s", note);
}

int output_table(struct output *output, const struct table *table, struct error *error)
{
	if (output->path)
		replacement_begin(&output->file);
	int err = printer_print(&output->printer, table);
	if (err)
		return refuse_write(output, err, error);
	if (output->printer.format->carries_notes)
		return 0;
	VEC_EACH(note, &table->notes)
		output_warn(output, *note);
	return 0;
}

struct query output_query(const struct output *output, const struct session *session)
{
	const struct options *options = output->options;
	const struct format *format = output->printer.format;
	bool is_cut =
		(format->for_people || format->one_report) && options->command->bit != FOR_STAT;
	struct query query = options->query;
	query.sources = session_sources(session);
	query.idle_last = format->for_people;
	query.limit = options->limit >= 0 ? (size_t)options->limit : is_cut ? TEXT_ROWS : 0;
	return query;
}

/* Without --view, a report has the default views for which the run has data. */
static size_t choose_views(const struct options *options, struct store *store,
			   const struct format *format, const struct view **chosen)
{
	bool one_view = format->one_view;
	store_lock_read(store);
	size_t sampled = sampled_events(store, (const char *[MOST_SAMPLED]){ 0 });
	bool has_counts = any_track_has_role(store, LANETOP_ROLE_COUNT_ENABLED);
	bool has_top_down = any_track_has_role(store, LANETOP_ROLE_TOP_DOWN);
	bool only_counts =
		options->command->bit == FOR_STAT ||
		(has_counts && !sampled && !any_track_has_role(store, LANETOP_ROLE_STATE));
	const struct {
		const struct view *view;
		bool is_wanted;
	} defaults[MOST_DEFAULT_VIEWS] = {
		{ &view_summary, !only_counts && !one_view },
		{ &view_findings, !only_counts && !one_view },
		{ &view_frames, any_track_has_role(store, LANETOP_ROLE_FRAME) && !one_view },
		{ &view_draws, options->query.snapshot && !one_view },
		{ &view_replacements,
		  any_track_has_role(store, LANETOP_ROLE_REPLACEMENT) && !one_view },
		{ &view_markers, store_has_markers(store) && !one_view },
		{ &view_hotspots, !only_counts },
		{ &view_events, !only_counts && sampled > 1 },
		{ &view_threads, !only_counts },
		{ &view_processes, !only_counts && store_is_wide(store) },
		{ &view_locks, format->one_report && !only_counts },
		{ &view_counters, format->one_report && !only_counts },
		{ &view_stat, only_counts || has_counts },
		{ &view_metrics, has_top_down }
	};
	store_unlock(store);
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(defaults); i++)
		if (defaults[i].is_wanted)
			chosen[count++] = defaults[i].view;
	return one_view ? 1 : count;
}

int output_view(struct output *output, struct session *session, const struct view *view,
		const struct query *query, struct error *error)
{
	const struct options *options = output->options;
	SCOPED(table_free) struct table table = { 0 };
	struct query asked = *query;
	asked.limit = view->is_listing && options->limit < 0 ? 0 : query->limit;
	if (output->path)
		replacement_begin(&output->file);
	int err = printer_run(&output->printer, session_store(session),
			      options->as_tree && view == &view_hotspots ? &view_tree : view,
			      &asked, &table);
	return err ? error_no_memory(error) : output_table(output, &table, error);
}

int output_views(struct output *output, struct session *session, int64_t from_ns, int64_t to_ns,
		 struct error *error)
{
	const struct options *options = output->options;
	struct store *store = session_store(session);
	const struct view *defaults[MOST_DEFAULT_VIEWS] = { &view_hotspots };
	const struct view *const *chosen = options->views.count ? options->views.items : defaults;
	size_t count = options->views.count
			       ? options->views.count
			       : choose_views(options, store, output->printer.format, defaults);
	struct query query = output_query(output, session);
	query.from_ns = from_ns;
	query.to_ns = to_ns;

	int err = begin_report(output);
	if (err)
		return refuse_write(output, err, error);
	for (size_t i = 0; !err && i < count; i++)
		err = output_view(output, session, chosen[i], &query, error);
	if (err)
		return err;
	if (output->printer.format->closing)
		fputs(output->printer.format->closing, output->printer.out);
	err = output->path ? replacement_commit(&output->file) : fflush(stdout) ? error_code() : 0;
	return err ? refuse_write(output, err, error) : 0;
}
