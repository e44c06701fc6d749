/* The view waits: what each thread waited for, by call site. [holds the read lock] */
#pragma once

#include "views/waits/wait_row.h"

/* The grouping that totals the waits over all threads and processes. */
#define SORT_WAITS_BY_PLACE ((struct sort_keys){ { KEY_KIND, KEY_OBJECT, KEY_SITE }, 3 })

/* Runs the view for a set of purposes only. */
void waits_tabulate(const struct store *store, const struct query *query,
		    const struct purposes *purposes, unsigned wanted, struct table *table);
/* Appends those rows to any table of struct wait_row. */
void waits_add_rows(const struct store *store, const struct query *query,
		    const struct purposes *purposes, unsigned wanted, struct table *table);
