/* "comm;root;...;leaf COUNT", as flame graph tools read it. */
#include <string.h>

#include "base/text.h"
#include "export/export.h"

static void rows(struct printer *printer, const struct table *table)
{
	struct buffer line = { 0 };
	for (size_t row = 0; row < table_rows(table); row++) {
		buffer_truncate(&line, 0);
		text_escape(&line, table_text(table, row, table_column(table, "comm")), false);
		for (char *at = line.data; at && (at = strchr(at, ';'));)
			*at = ':';
		buffer_add_text(&line, ";");
		text_escape(&line, table_text(table, row, table_column(table, "stack")), false);
		fprintf(printer->out, "%s %s\n", buffer_text(&line),
			table_label(table, row, table_column(table, "count")).text);
	}
	buffer_free(&line);
}

const struct format format_folded = { .name = "folded",
				      .endings = ".folded",
				      .one_view = true,
				      .only_view = &view_stacks,
				      .rows = rows };
