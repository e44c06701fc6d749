/* Says in a few words what each process does. [holds the read lock] */
#pragma once

#include "views/processes/process_row.h"
#include "views/views.h"

/* Sets the activity in each row of a table, whose other members must be complete. */
void activity_fill(const struct store *store, const struct query *query, struct table *table);
