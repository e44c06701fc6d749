/* TRANSITIONAL: the old names, until the screen and the command line have moved to typed rows. */
#ifndef QUERY_TRANSITIONAL_H
#define QUERY_TRANSITIONAL_H

#include "query/table.h"

struct view;
#include "query/losses.h"
#include "query/run.h"
#include "query/stacks/profile.h"
#include "query/tracks.h"
#include "views/views.h"

extern const struct view view_lock_threads;
#define view_parties view_lock_threads
#define usage_find_track track_of_run
#define waits_marker waits_source
#define waits_marker_of_kinds waits_source_with_kinds
#define table_rows(table) ((table)->row_count)
#define table_word(table, row, name) table_text(table, row, table_column(table, name))
#define table_value(table, row, name) table_number(table, row, table_column(table, name))

static inline int table_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (strcmp(table->columns.items[i].name, name) == 0)
			return (int)i;
	return -1;
}

static inline bool table_is_estimated_by_name(const struct table *table, const char *name)
{
	return table_column(table, name) >= 0 &&
	       table->columns.items[table_column(table, name)].flags & COLUMN_ESTIMATED;
}

static inline void table_sort_by_index(struct table *table, int column, bool descending)
{
	if (column >= 0)
		table_sort(table, table->columns.items[column].offset, descending);
}

#define table_is_estimated(table, column) \
	_Generic(column, char * : table_is_estimated_by_name, default : table_is_estimated)(table, column)
#define table_sort(table, column, descending) \
	_Generic(column, int : table_sort_by_index, default : table_sort)(table, column, descending)

#endif
