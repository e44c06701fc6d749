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

double samples_weight(const struct findings *findings)
{
	return findings->samples->profile.weight + findings->samples->profile.unsampled.ns;
}

bool samples_matter(const struct findings *findings, double weight, int64_t samples, double share)
{
	double whole = samples_weight(findings);
	return samples >= FEWEST_SAMPLES && weight > 0 &&
	       (findings->samples->profile.is_clock
			? finding_matters(findings, weight, share, whole)
			: weight >= share * whole);
}

bool find_culprits(struct findings *findings, chain_picker *pick, const void *user,
		   struct culprits *culprits)
{
	findings->table->failed |= !culprits_find(findings->samples, pick, user, culprits);
	return !findings->table->failed;
}

struct share say_thread_time(struct findings *findings, double ns)
{
	SAY(findings, "%s%.0f%% of thread time (%s)", findings->evidence->estimated ? "about " : "",
	    percent_of_thread_time(findings, ns), duration(ns).text);
	double pct = percent_of_thread_time(findings, ns);
	return (struct share){ pct, "thread time", pct };
}

struct share say_cpu_share(struct findings *findings, double weight)
{
	const struct evidence *evidence = findings->evidence;
	const struct profile *profile = &findings->samples->profile;
	struct share share = { percent(weight, samples_weight(findings)),
			       profile->is_clock ? "CPU time" : profile->event, 0 };
	share.rank_pct =
		share.pct * (evidence->cpu_ns > 0 ? evidence->cpu_ns / evidence->thread_ns : 1);
	SAY(findings, "%.0f%% of the %s", share.pct, share.of);
	if (profile->is_clock)
		SAY(findings, " (%s)", duration(weight).text);
	return share;
}

void say_chain(struct findings *findings, const char *lead, const struct stack_reader *reader,
	       const struct chain *chain)
{
	for (size_t i = 0; i < chain->length; i++)
		say_function(findings, i ? " < " : lead,
			     reader->functions.items[chain->functions[i]].symbol);
}

void say_call(struct findings *findings, const char *lead, const struct wait_row *wait)
{
	const struct call_path *path = &wait->path;
	bool has_callee = path->site > 0 && path->site < path->depth;
	if (has_callee)
		say_function(findings, lead, path->frames[path->site - 1].name);
	say_function(findings, has_callee ? " < " : lead, wait->site);
}

void say_function(struct findings *findings, const char *lead, const char *function)
{
	if (!function || !*function)
		return;
	SAY(findings, "%s", lead);
	shorten_name(&findings->text, function, NAME_WIDTH_IN_SENTENCE);
}

void finding_add(struct findings *findings, const char *kind, struct share share,
		 const struct view *see, const struct wait_row *about)
{
	struct wait_row object = about ? *about : (struct wait_row){ .task.pid = UNKNOWN };
	SAY(findings, ".");
	TABLE_ADD(findings->table, findings->rule, kind, share.pct, share.of, share.rank_pct,
		  buffer_text(&findings->text), see, see->name, object.task.pid, object.object,
		  object.address, .address_value = object.address_value);
	buffer_truncate(&findings->text, 0);
}
