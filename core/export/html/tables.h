/* Runs the views that the page shows as they are, for the whole range. */
#pragma once

#include "export/formats.h"

/*
 * Sets the export's `prepared` to a JSON list, whose items have the form of --format json. It takes
 * the store's lock itself.
 */
int page_tables_prepare(struct export *export);
