/* Lists all panes, in the order of their tabs. To add a pane, add one line here. */
#pragma once

#include "tui/panes/pane.h"

#define PANES(X)              \
	X(pane_findings)      \
	X(pane_notes)         \
	X(pane_output)        \
	X(pane_hotspots)      \
	X(pane_latency)       \
	X(pane_syscalls)      \
	X(pane_flame)         \
	X(pane_threads)       \
	X(pane_concurrency)   \
	X(pane_critical_path) \
	X(pane_locks)         \
	X(pane_waits)         \
	X(pane_preemptions)   \
	X(pane_stalls)        \
	X(pane_processes)     \
	X(pane_counters)      \
	X(pane_hardware)      \
	X(pane_frames)        \
	X(pane_markers)       \
	X(pane_passes)        \
	X(pane_snapshot)      \
	X(pane_edits)         \
	X(pane_details)

#define DECLARE_PANE(name) extern const struct pane_type name;
PANES(DECLARE_PANE)
