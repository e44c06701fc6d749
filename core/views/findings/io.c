/* Finds much waiting for I/O, or else much uninterruptible sleep whose cause is not known. */
#include "views/findings/rule.h"

#define SHARE_OF_THREAD_TIME 0.20

void rule_io(struct findings *findings)
{
	const struct evidence *evidence = findings->evidence;
	const struct held_up *io = &evidence->io;
	if (io->worst &&
	    finding_matters(findings, io->ns, SHARE_OF_THREAD_TIME, evidence->thread_ns)) {
		SAY(findings, "Waiting for I/O takes ");
		struct share share = say_thread_time(findings, io->ns);
		SAY(findings, ", %.0f%% of it for %s", io->worst_pct,
		    text_or_empty(io->worst->object));
		say_call(findings, " in ", io->worst);
		finding_add(findings, "io", share, &view_waits, io->worst);
	} else if (finding_matters(findings, evidence->blocked_ns, SHARE_OF_THREAD_TIME,
				   evidence->thread_ns)) {
		SAY(findings,
		    "Threads are blocked in the kernel, as by a disk or a page fault, for ");
		struct share share = say_thread_time(findings, evidence->blocked_ns);
		finding_add(findings, "blocked", share, &view_threads, NULL);
	}
}
