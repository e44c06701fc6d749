/* Lists all panes, in the order of their tabs. To add a pane, add one line here. */
#pragma once

#include "tui/panes/pane.h"

#define PANES(X)            \
	X(pane_hotspots)    \
	X(pane_flame)       \
	X(pane_threads)     \
	X(pane_locks)       \
	X(pane_concurrency) \
	X(pane_counters)    \
	X(pane_details)     \
	X(pane_findings)    \
	X(pane_frames)      \
	X(pane_markers)     \
	X(pane_snapshot)    \
	X(pane_waits)       \
	X(pane_notes)       \
	X(pane_output)

#define DECLARE_PANE(name) extern const struct pane_type name;
PANES(DECLARE_PANE)
