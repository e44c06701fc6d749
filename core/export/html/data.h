/* Writes the data that the page's scripts draw, as one JSON object. [holds the read lock] */
#pragma once

#include "export/formats.h"

void page_data_write(const struct export *export, const struct store *store,
		     const struct query *query, struct table *notes);
