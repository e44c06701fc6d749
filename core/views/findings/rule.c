#include "views/findings/rule.h"

#include "base/names/shorten.h"

#define ROW struct finding_row
#define LEAST_SHARE_OF_RANGE 0.10
#define LEAST_NS (20 * MS)

bool finding_matters(const struct findings *findings, double ns, double share, double of_ns)
{
	double range_ns = (double)(findings->query->to_ns - findings->query->from_ns);
	return ns >= share * of_ns && ns >= LEAST_SHARE_OF_RANGE * range_ns &&
	       ns >= (double)LEAST_NS;
}

bool has_finding(const struct findings *findings, enum finding_rule rule)
{
	EACH_ROW(const ROW, row, findings->table)
		if (row->rule == rule)
			return true;
	return false;
}

void say_thread_time(struct findings *findings, double ns)
{
	SAY(findings, "%s%.0f%% of thread time (%s)", findings->evidence->estimated ? "about " : "",
	    percent_of_thread_time(findings, ns), duration(ns).text);
}

void say_function(struct findings *findings, const char *lead, const char *function)
{
	if (!function || !*function)
		return;
	SAY(findings, "%s", lead);
	shorten_name(&findings->text, function, NAME_WIDTH_IN_SENTENCE);
}

void finding_add(struct findings *findings, const char *kind, double share_pct,
		 const struct view *see, const struct wait_row *about)
{
	struct wait_row object = about ? *about : (struct wait_row){ .task.pid = UNKNOWN };
	SAY(findings, ".");
	TABLE_ADD(findings->table, findings->rule, kind, share_pct, buffer_text(&findings->text),
		  see, see->name, object.task.pid, object.object, object.address,
		  object.address_value);
	buffer_truncate(&findings->text, 0);
}
