/* Finds an event loop that stayed away from its poll for long, and says where that time went. */
#include "query/tracks.h"
#include "views/findings/rule.h"
#include "views/latency/stalls.h"

#define LONG_STALL_NS (100 * MS)
/* If a loop stalls after more than one poll in this many, long rounds are its ordinary work. */
#define POLLS_PER_STALL 20

static void say_cause(struct findings *findings, const struct stretch_cells *stall)
{
	if (!stall->cause)
		return;
	if (strcmp(stall->cause, state_name(STATE_RUNNING)) == 0)
		SAY(findings, "; it mostly ran");
	else if (strcmp(stall->cause, state_name(STATE_RUNNABLE)) == 0)
		SAY(findings, "; it mostly waited for a CPU");
	else
		SAY(findings, "; it mostly waited%s%s", stall->object ? " for " : "",
		    text_or_empty(stall->object));
	say_function(findings, " in ", stall->function);
	say_function(findings, " < ", stall->caller);
}

void rule_stall(struct findings *findings)
{
	const struct query *query = findings->query;
	SCOPED(table_free) struct table table = { 0 };
	view_stalls.run(findings->store, query, &table);
	findings->table->failed |= table_failed(&table);
	const struct stall_row *worst = table_row(&table, 0);
	size_t count = 0;
	double ns = 0;
	EACH_ROW(const struct stall_row, row, &table) {
		const struct stretch_cells *stall = &row->stretch;
		if (stall->task.id != worst->stretch.task.id || stall->duration_ns < LONG_STALL_NS)
			continue;
		count++;
		ns += (double)(MIN(stall->start_ns + stall->duration_ns, query->to_ns) -
			       MAX(stall->start_ns, query->from_ns));
	}
	/* A thread that has not come back may simply have finished with its loop. */
	if (!count || count * POLLS_PER_STALL > worst->polls ||
	    worst->stretch.start_ns + worst->stretch.duration_ns == findings->store->end_ns)
		return;
	struct share share = share_of_range(percent(ns, (double)(query->to_ns - query->from_ns)));
	SAY(findings, "The event loop of %s (%" PRId64 ") stalled ", worst->stretch.task.comm,
	    worst->stretch.task.tid);
	SAY(findings, count > 1 ? "%zu times" : "once", count);
	SAY(findings, ", for %.0f%% of the time: at %s it stayed away from its poll for %s",
	    share.pct, format_moment(worst->stretch.start_ns, 10 * MS).text,
	    format_duration(worst->stretch.duration_ns).text);
	if (worst->usual_ns != UNKNOWN)
		SAY(findings, ", where %s is usual", format_duration(worst->usual_ns).text);
	say_cause(findings, &worst->stretch);
	share.rank_pct = fmin(share.pct, percent_of_thread_time(findings, ns));
	finding_add(findings, "stall", share, &view_stalls, NULL);
}
