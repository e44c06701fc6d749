/* The row of a comparison, whichever view was compared. */
#pragma once

#include "views/diff/measures.h"

struct diff_row {
	struct diff_key key;
	/* These are real numbers in a comparison of counters, and integers in the others. */
	union diff_value {
		int64_t integer;
		double real;
	} before, after, change;
	double change_pct, before_pct, after_pct, share_change;
	/* 1 if sampling alone could explain the change; unknown if nothing was sampled */
	int64_t noise;
	double variance; /* of the change, from sampling */
	double size;     /* the sum of both sides' figures, or of their shares with `by_share` */
};
