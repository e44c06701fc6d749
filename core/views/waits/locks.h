/* The view locks: the locks that threads had to wait for. [holds the read lock] */
#pragma once

#include "views/waits/wait_row.h"

/* Runs the view, for a caller that has the purposes already. */
void locks_tabulate(const struct store *store, const struct query *query,
		    const struct purposes *purposes, struct table *table);
