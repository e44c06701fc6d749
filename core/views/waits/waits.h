/* The view waits: what each thread waited for, by call site. [holds the read lock] */
#pragma once

#include "views/waits/wait_row.h"

/* Runs the view for some classes of waits only; see query/waiting.h. */
void waits_tabulate(const struct store *store, const struct query *query, unsigned kinds,
		    struct table *table);
/* Appends those rows to any table of struct wait_row. */
void waits_add_rows(const struct store *store, const struct query *query, unsigned kinds,
		    struct table *table);
