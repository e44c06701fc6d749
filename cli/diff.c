/* lanetop diff */
#include "views/diff.h"

#include "cli/commands.h"
#include "cli/output.h"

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
			 struct store *const *stores, struct error *error)
{
	const struct view *const *chosen = options->views.count ? options->views.items : diff_views;
	size_t count = options->views.count               ? options->views.count
		       : output->printer.format->one_view ? 1
							  : SIZE_MAX;
	struct query query = output_query(output, options);
	int err = 0;
	for (size_t i = 0; !err && i < count && chosen[i]; i++) {
		struct table table = { 0 };
		err = diff_run(chosen[i], &query,
			       (struct side){ stores[0], query.from_ns, query.to_ns },
			       (struct side){ stores[1], query.from_ns, query.to_ns },
			       options->by_share, &table);
		err = err ? error_no_memory(error) : output_table(output, &table, error);
		table_free(&table);
	}
	return err;
}

int command_diff(struct options *options, struct error *error)
{
	struct store *stores[2] = { 0 };
	struct output output = { 0 };
	int err = check_request(options, error);
	if (!err)
		err = options_open_sources(options, true, error);
	for (size_t i = 0; !err && i < COUNT_OF(stores); i++)
		err = load_recording(options, options->operands.items[i], &stores[i], error);
	if (!err)
		err = output_open(&output, options,
				  (const char *[]){ options->operands.items[0],
						    options->operands.items[1], NULL },
				  error);
	if (!err)
		err = print_changes(&output, options, stores, error);
	store_free(stores[0]);
	store_free(stores[1]);
	return output_close(&output, err, error);
}
