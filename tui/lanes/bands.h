/* Shows a thread's states as coloured bands with names in them. [holds the read lock] */
#pragma once

#include "tui/lanes/cell.h"
#include "tui/lanes/sums.h"

/* What a thread does. Where two of these share a cell, the earlier one is drawn below the other. */
enum band {
	RUNS,
	WAITS_FOR_CPU,
	WAITS_FOR_LOCK,
	WAITS_FOR_IO,
	SLEEPS,
	BAND_COUNT
};

/* Returns a cell in which the thread does only this. */
struct paint band_cell(const struct canvas *canvas, enum band band);
const char *band_name(enum band band);

/* Fills in the cells that have `is_state` set. The sums are those of the thread's states. */
void bands_paint(const struct scene *scene, const struct lane_sums *sums, unsigned running_colour,
		 struct paint *cells);
/* Labels each band that is wide enough with its function, or with what the thread waited for. */
void bands_add_names(const struct scene *scene, const struct task *thread, struct paint *cells);
