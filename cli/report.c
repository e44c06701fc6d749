/* Prints views of a recording, or writes the recording in another format. */
#include "cli/report.h"

#include "cli/load.h"
#include "cli/output.h"
#include "query/stacks/profile.h"

static int check_event(const struct options *options, const struct store *store,
		       struct error *error)
{
	const struct track *first = profile_event(store, &(struct query){ .to_ns = FOREVER });
	if (first && !query_is_off_cpu(&options->query) && !profile_event(store, &options->query))
		return error_set(error, -EUSAGE, "--event: '%s' was not sampled, but '%s' was",
				 options->query.event, first->name);
	return 0;
}

static int print_report(struct options *options, struct session *session, struct error *error)
{
	const struct query *query = &options->query;
	if (options->format && options->format->write_folder)
		return options->format->write_folder(options->output, session_store(session), query,
						     error);
	struct output output;
	int err =
		output_open(&output, options, (const char *[]){ input_path(options), NULL }, error);
	if (!err)
		err = output_views(&output, options, session, query->from_ns, query->to_ns, error);
	return output_close(&output, err, error);
}

int command_report(struct options *options, struct error *error)
{
	struct session *session = NULL;
	options->session.waits_for_downloads = true;
	int err = load_input(options, &session, error);
	if (!err)
		err = check_event(options, session_store(session), error);
	if (!err)
		err = print_report(options, session, error);
	session_close(session);
	return err;
}

int command_export(struct options *options, struct error *error)
{
	if (!options->format || options->format->for_people)
		return error_set(error, -EUSAGE,
				 "export needs a format; add --format html, pprof, trace, folded, "
				 "csv, json or snapshot");
	return command_report(options, error);
}
