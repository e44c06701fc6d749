/* lanetop report, and lanetop export, which is a report in another program's format. */
#include "cli/commands.h"
#include "cli/output.h"
#include "query/profile.h"

int command_report(struct options *options, struct error *error)
{
	struct store *store = NULL;
	struct output output = { 0 };
	int err = load_input(options, &store, error);
	const struct track *event =
		err ? NULL : profile_event(store, &(struct query){ .to_ns = FOREVER });
	if (event && !query_is_off_cpu(&options->query) && !profile_event(store, &options->query))
		err = error_set(error, -EUSAGE, "--event: '%s' was not sampled, but '%s' was",
				options->query.event, event->name);
	if (!err && options->format && options->format->write_folder) {
		err = options->format->write_folder(options->output, store, &options->query, error);
		store_free(store);
		return err;
	}
	if (!err)
		err = options_open_sources(options, true, error);
	if (!err)
		err = output_open(&output, options, (const char *[]){ input_path(options), NULL },
				  error);
	if (!err)
		err = output_views(&output, options, store, options->query.from_ns,
				   options->query.to_ns, error);
	store_free(store);
	return output_close(&output, err, error);
}

int command_export(struct options *options, struct error *error)
{
	if (!options->format || options->format->for_people)
		return error_set(error, -EUSAGE,
				 "export needs a format; add --format html, pprof, trace, folded, "
				 "csv, json or snapshot");
	return command_report(options, error);
}
