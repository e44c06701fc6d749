/* Finds much waiting for I/O, or else much uninterruptible sleep whose cause is not known. */
#include "views/findings/rule.h"

#define SHARE_OF_THREAD_TIME 0.20

void rule_io(struct findings *findings)
{
	const struct evidence *evidence = findings->evidence;
	const struct wait_row *worst = evidence->worst_io;
	double blocked_ns = evidence->state_ns[STATE_BLOCKED];
	if (worst &&
	    finding_matters(findings, evidence->io_ns, SHARE_OF_THREAD_TIME, evidence->thread_ns)) {
		SAY(findings, "Waiting for I/O takes ");
		say_thread_time(findings, evidence->io_ns);
		SAY(findings, ", %.0f%% of it for %s",
		    percent(evidence->worst_io_ns, evidence->io_ns), text_or_empty(worst->object));
		say_function(findings, " in ", worst->site);
		finding_add(findings, "io", percent_of_thread_time(findings, evidence->io_ns),
			    &view_waits, worst);
	} else if (finding_matters(findings, blocked_ns, SHARE_OF_THREAD_TIME,
				   evidence->thread_ns)) {
		SAY(findings,
		    "Threads are blocked in the kernel, as by a disk or a page fault, for ");
		say_thread_time(findings, blocked_ns);
		finding_add(findings, "blocked", percent_of_thread_time(findings, blocked_ns),
			    &view_threads, NULL);
	}
}
