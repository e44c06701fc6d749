/* The view findings: gathers the evidence, and runs every rule on it. */
#include "query/stacks/unsampled.h"
#include "views/findings/rule.h"

#define ROW struct finding_row

static const struct column columns[] = {
	COLUMN(kind, TEXT, COLUMN_KEY),
	COLUMN(share_pct, PERCENT),
	COLUMN(text, TEXT, COLUMN_WIDE),
	COLUMN(view, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID | COLUMN_FOR_SCRIPTS),
	COLUMN(object, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
	COLUMN(address, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
	COLUMN(share_of, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(rank_pct, PERCENT, COLUMN_FOR_SCRIPTS),
};

#define RULE_ENTRY(name) rule_##name
static void (*const rules[])(struct findings *findings) = { FINDING_RULES(RULE_ENTRY) };

/* Returns why the data could not show a cause, or NULL if they could. */
static const char *blind_spot(const struct findings *findings)
{
	const struct evidence *evidence = findings->evidence;
	const struct profile *profile = &findings->samples->profile;
	double range_ns = (double)(findings->query->to_ns - findings->query->from_ns);
	bool is_busy = evidence->cpu_ns > range_ns / 10;
	if (!evidence->threads)
		return "no thread is chosen in this time";
	if (evidence->known_ns <= 0)
		return profile->samples < FEWEST_SAMPLES
			       ? "there are no thread states, and too few samples"
			       : "no function stands out, but without thread states any waiting is "
				 "unseen";
	if (is_busy && profile->samples < FEWEST_SAMPLES)
		return "there are too few samples to say what the threads ran";
	if (is_busy && profile->unsampled.ns > profile->weight)
		return "most of the CPU time has no samples";
	return waits_source_with_kinds(findings->store)
		       ? NULL
		       : "what the threads waited for was not recorded";
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	struct query of_threads = query_of_threads(query);
	struct evidence evidence;
	struct query on_cpu = query_on_cpu(&of_threads);
	SCOPED(stack_reader_free)
	struct stack_reader samples = { store, &on_cpu, .effort = EFFORT_CHEAP };
	struct findings findings = { store, &of_threads, &evidence, &samples, .table = table };
	table->failed |= !evidence_gather(store, &of_threads, &samples, &evidence);
	table->failed |=
		!query_will_repeat(query) && !stack_reader_gather(&samples, WALK_UNSAMPLED);
	bool has_evidence = !table->failed && !query_will_repeat(query);
	for (; has_evidence && findings.rule < COUNT_OF(rules); findings.rule++)
		rules[findings.rule](&findings);
	TABLE_MARK_ESTIMATED(table, evidence.estimated, AT(share_pct));
	table_sort(table, AT(rank_pct), true);
	profile_note_unsampled(&samples.profile, table);
	const char *reason = table->row_count ? NULL : blind_spot(&findings);
	if ((table->unmeasured = reason != NULL))
		table_note(table, "There is no finding, and that proves nothing: %s.", reason);
	table->failed |= findings.text.failed;
	buffer_free(&findings.text);
	evidence_free(&evidence);
}

const struct view view_findings = { "findings",
				    "A few sentences on where the time went, most costly first",
				    FILTER_TASKS, .run = run };
