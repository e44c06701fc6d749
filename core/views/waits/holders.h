/*
 * The view holders: who held each lock while others waited, and where they unlocked it. [holds the
 * read lock]
 */
#pragma once

#include "views/waits/wait_row.h"

/* Appends the view's rows to any table of struct wait_row. */
int holders_add_rows(const struct store *store, const struct query *query, struct table *table);
