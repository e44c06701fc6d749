/*
 * Runs queries and prints their answers. These take the store's lock themselves, and write only
 * while it is released.
 */
#pragma once

#include "export/formats.h"

/*
 * Runs a view into a zeroed table, and prints the pages of a long one as they come. Pass the table
 * on to printer_print. For a format that is not a table, this writes everything. With a baseline,
 * the table is a comparison.
 */
int printer_run(struct printer *printer, struct store *store, const struct view *view,
		const struct query *query, struct table *table);
/* Prints a table, or what is left of it after printer_run, and flushes the file. */
int printer_print(struct printer *printer, const struct table *table);
void printer_free(struct printer *printer);

/*
 * Writes one view, with all its rows, to a file or folder. A format that holds only one view
 * ignores `view`. An existing file is replaced only once the new one is complete.
 */
int export_to_path(const char *path, const struct format *format, struct store *store,
		   const struct view *view, const struct query *query, struct baseline baseline,
		   struct error *error);
