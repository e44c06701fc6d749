/* Finds much waiting in the middle of the work, for something that is neither a lock nor I/O. */
#include "views/findings/rule.h"

#define SHARE_OF_THREAD_TIME 0.20

void rule_wait(struct findings *findings)
{
	const struct evidence *evidence = findings->evidence;
	const struct held_up *waits = &evidence->other;
	if (!waits->worst ||
	    !finding_matters(findings, waits->ns, SHARE_OF_THREAD_TIME, evidence->thread_ns))
		return;
	SAY(findings, "Waiting in the middle of the work takes ");
	struct share share = say_thread_time(findings, waits->ns);
	SAY(findings, ", %.0f%% of it for %s", waits->worst_pct,
	    text_or_empty(waits->worst->object));
	say_function(findings, " in ", waits->worst->site);
	finding_add(findings, "wait", share, &view_waits, waits->worst);
}
