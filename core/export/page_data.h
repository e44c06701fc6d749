/* Writes the data that page/report.js draws, as one JSON object. [holds the read lock] */
#pragma once

#include "query/view.h"

void page_data_write(FILE *out, const struct store *store, const struct query *query,
		     struct table *notes);
