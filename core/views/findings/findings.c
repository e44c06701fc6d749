/* The view findings: gathers the evidence, and runs every rule on it. */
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
};

#define RULE_ENTRY(name) rule_##name
static void (*const rules[])(struct findings *findings) = { FINDING_RULES(RULE_ENTRY) };

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	struct query of_threads = query_of_threads(query);
	struct evidence evidence;
	struct findings findings = { store, &of_threads, &evidence, .table = table };
	table->failed |= !evidence_gather(store, &of_threads, &evidence);
	bool has_evidence = !table->failed && !query_will_repeat(query);
	for (; has_evidence && findings.rule < COUNT_OF(rules); findings.rule++)
		rules[findings.rule](&findings);
	TABLE_MARK_ESTIMATED(table, evidence.estimated, AT(share_pct));
	table_sort(table, AT(share_pct), true);
	table->failed |= findings.text.failed;
	buffer_free(&findings.text);
	evidence_free(&evidence);
}

const struct view view_findings = { "findings",
				    "A few sentences on where the time went, largest first",
				    FILTER_TASKS, .run = run };
