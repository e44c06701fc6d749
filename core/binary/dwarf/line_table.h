/* A compilation unit's table from addresses to source lines. Its strings belong to the DWARF. */
#pragma once

#include "binary/dwarf/budget.h"
#include "binary/dwarf_file.h"

/* A zeroed table is empty. */
struct line_table {
	Dwarf_Files *files;
	Dwarf_Lines *rows;
	size_t row_count;
};

/*
 * Returns false if the table is damaged or exceeds the budget. `previous` is the unit that comes
 * before this one in the file, or NULL; it saves libdw a search.
 */
bool line_table_read(const struct dwarf_file *file, Dwarf_Die *unit, Dwarf_CU *previous,
		     struct budget *budget, struct line_table *table);

/* These leave the file and the line unchanged if they are not known. */
void line_table_find(const struct line_table *table, uint64_t address, const char **file,
		     int *line);
/* Gives the place where an inlined call is made. */
void line_table_find_call(const struct line_table *table, Dwarf_Die *call, const char **file,
			  int *line);
