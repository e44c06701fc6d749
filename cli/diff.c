/* Opens two recordings, and prints the comparison of each chosen view. */
#include "cli/diff.h"

#include "cli/load.h"
#include "cli/output.h"
#include "views/diff/diff.h"

static int check_request(const struct options *options, struct error *error)
{
	if (options->operands.count != 2)
		return error_set(error, -EUSAGE,
				 "diff needs two recordings; write lanetop diff BEFORE AFTER");
	if (options->format && options->format->only_view)
		return error_set(error, -EUSAGE, "diff cannot write %s; use text, csv or json",
				 options->format->name);
	VEC_EACH(view, &options->views)
		if (!diff_can_compare(*view))
			return error_set(error, -EUSAGE,
					 "diff cannot compare the %s view; use hotspots, threads, "
					 "waits or counters",
					 (*view)->name);
	return 0;
}

static int print_changes(struct output *output, const struct options *options,
			 struct session *const *sessions, struct error *error)
{
	const struct view *const *chosen = options->views.count ? options->views.items : diff_views;
	size_t count = options->views.count               ? options->views.count
		       : output->printer.format->one_view ? 1
							  : SIZE_MAX;
	struct query query = output_query(output, options, sessions[0]);
	int err = 0;
	for (size_t i = 0; !err && i < count && chosen[i]; i++) {
		struct table table = { 0 };
		err = diff_run(
			chosen[i], &query,
			(struct side){ session_store(sessions[0]), query.from_ns, query.to_ns },
			(struct side){ session_store(sessions[1]), query.from_ns, query.to_ns },
			options->by_share, &table);
		err = err ? error_no_memory(error) : output_table(output, &table, error);
		table_free(&table);
	}
	return err;
}

int command_diff(struct options *options, struct error *error)
{
	struct session *sessions[2] = { 0 };
	struct output output = { 0 };
	int err = check_request(options, error);
	options->session.waits_for_downloads = true;
	for (size_t i = 0; !err && i < COUNT_OF(sessions); i++)
		err = load_recording(options, options->operands.items[i], &sessions[i], error);
	if (!err)
		err = output_open(&output, options,
				  (const char *[]){ options->operands.items[0],
						    options->operands.items[1], NULL },
				  error);
	if (!err)
		err = print_changes(&output, options, sessions, error);
	session_close(sessions[0]);
	session_close(sessions[1]);
	return output_close(&output, err, error);
}
