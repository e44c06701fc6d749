/* What page/report.js draws, as one JSON object. */
#ifndef EXPORT_PAGE_DATA_H
#define EXPORT_PAGE_DATA_H

#include "export/export.h"

int page_data_write(FILE *out, const struct store *store, const struct query *query,
		    struct table *notes);

#endif
