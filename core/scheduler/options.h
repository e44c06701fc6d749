/* How a run is set up, and the states that it passes through. */
#pragma once

#include "base/cpus.h"
#include "binary/finder.h"
#include "store/batch.h"

struct scheduler_options {
	int64_t delay_ns;
	int64_t duration_ns; /* counted from the end of the delay; 0 means no limit */
	bool paused;
	double overhead_pct; /* by how much collection may slow the target; 0 means no limit */
	bool may_use_whole_cpus, may_use_bpf;
	/*
	 * The caller shows the run as it goes, so no record may wait. It also takes SIGTSTP by
	 * signals_take, and calls scheduler_suspend.
	 */
	bool has_screen;
	bool reads_runtimes; /* Stacks get the frames of Java, Python and JavaScript. */
	struct symbol_paths symbol_paths; /* its strings must outlive the scheduler */
	const cpu_set_t *sampled_cpus;    /* NULL means all CPUs */
	/* Optional: is called with every batch, on the collector's thread. It must not block. */
	void (*tap)(void *user, const struct batch *batch);
	void *tap_user;
};

enum run_state {
	RUN_PAUSED,
	RUN_COLLECTING,
	RUN_FINISHED
};
