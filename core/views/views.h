/*
 * The list of all views. To add one, write a file that defines `const struct view view_NAME`, and
 * add its name here. If other code needs its figures, declare its row in a header beside that file.
 */
#pragma once

#include "query/view.h"

/* In the order of `lanetop list views`. */
#define VIEWS(X)                                                                                 \
	X(summary), X(findings), X(hotspots), X(processes), X(threads), X(states), X(cpus),      \
		X(load), X(concurrency), X(locks), X(holders), X(waits), X(deadlocks),           \
		X(preemptions), X(slices), X(counters), X(series), X(tracks), X(tree), X(calls), \
		X(source), X(assembly), X(stacks), X(events), X(stat), X(metrics), X(markers),   \
		X(syscalls), X(latency), X(histogram), X(slowest), X(outliers), X(stalls),       \
		X(critical_path), X(critical_parts), X(frames), X(slow_frames), X(passes),       \
		X(draws), X(shaders), X(textures), X(arrays), X(resources), X(snapshot_passes),  \
		X(replacements), X(facts)

#define VIEW_NAMED(name) view_##name
extern const struct view VIEWS(VIEW_NAMED);

/* Ends with NULL. */
extern const struct view *const views[];

int view_find(const char *name, const struct view **out, struct error *error);
