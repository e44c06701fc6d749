/* The command diff: prints what changed between two recordings, and judges it for --fail-above. */
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/run.h"
#include "views/diff/news.h"

#define STATUS_REGRESSION 3

/* Scripts written for version 1.0 expect the tables first, so they get the news last. */
static int print_changes(struct output *output, struct session *after, const struct query *query,
			 const struct table *news, struct error *error)
{
	const struct options *options = output->options;
	const struct format *format = output->printer.format;
	const struct view *const *chosen = options->views.count ? options->views.items : diff_views;
	size_t count = options->views.count ? options->views.count
		       : format->one_view   ? 1
					    : SIZE_MAX;
	bool tells_news = count == SIZE_MAX;
	int err = tells_news && format->for_people ? output_table(output, news, error) : 0;
	for (size_t i = 0; !err && i < count && chosen[i]; i++) {
		err = output_view(output, after, chosen[i], query, error);
	}
	return !err && tells_news && !format->for_people ? output_table(output, news, error) : err;
}

/* Returns the exit status. */
static int judge(const struct news_row *total, double limit_pct, struct error *error)
{
	if (total->noise == UNKNOWN)
		return error_set(error, -EINVAL,
				 "--fail-above: the two recordings have no samples of the same "
				 "event; record both with the default preset");
	if (!(total->change_pct > limit_pct) && (total->before || !total->after))
		return 0;
	if (total->noise) {
		warn("The growth is above --fail-above %g, but sampling noise could explain it; "
		     "record for longer, or raise -f.",
		     limit_pct);
		return 0;
	}
	warn("%s That is more than --fail-above %g allows.", total->text, limit_pct);
	return STATUS_REGRESSION;
}

/* A program that fails early uses little CPU time, and would look like an improvement. */
static void warn_of_other_status(struct session *const *sessions)
{
	const char *before = store_fact(session_store(sessions[0]), FACT_EXIT_STATUS);
	const char *after = store_fact(session_store(sessions[1]), FACT_EXIT_STATUS);
	if (*before && *after && strcmp(before, after) != 0)
		warn("The command's exit status was %s before and %s after, so the two runs may "
		     "not have done the same work.",
		     before, after);
}

static int compare(const struct options *options, struct session *const *sessions,
		   struct error *error)
{
	struct output output;
	SCOPED(table_free) struct table news = { 0 };
	int err = output_open(&output, options, error);
	struct query query = output_query(&output, sessions[1]);
	struct side before = { session_store(sessions[0]), query.from_ns, query.to_ns };
	struct side after = { session_store(sessions[1]), query.from_ns, query.to_ns };
	output.printer.baseline = (struct baseline){ before, options->by_share };
	if (!err && news_run(&query, before, after, &news) != 0)
		err = error_no_memory(error);
	err = err ? err : print_changes(&output, sessions[1], &query, &news, error);
	err = output_close(&output, err, error);
	if (!err)
		warn_of_other_status(sessions);
	return err || isnan(options->fail_above_pct)
		       ? err
		       : judge(table_row(&news, 0), options->fail_above_pct, error);
}

int command_diff(struct options *options, struct error *error)
{
	if (options->operands.count != 2)
		return error_set(error, -EUSAGE,
				 "diff needs two recordings; write lanetop diff BEFORE AFTER");
	VEC_EACH(view, &options->views)
		if (!format_can_compare(options->format ? options->format : &format_text, *view))
			return error_set(error, -EUSAGE,
					 "diff cannot compare the %s view; use hotspots, tree, "
					 "stacks, threads, waits or counters",
					 (*view)->name);
	struct session *sessions[2] = { 0 };
	int status = options_check_symfs(options, error) ? -EUSAGE : 0;
	options->session.waits_for_downloads = true;
	for (size_t i = 0; !status && i < COUNT_OF(sessions); i++)
		status = run_load(options, options->operands.items[i], &sessions[i], error);
	status = status ? status : compare(options, sessions, error);
	session_close(sessions[0]);
	session_close(sessions[1]);
	return status;
}
