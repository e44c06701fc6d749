/*
 * Writes folded stacks, as flame graph tools read them: a line "comm;root;...;leaf COUNT" for each
 * stack.
 */

#include "base/text.h"
#include "export/formats.h"
#include "views/cpu/stacks.h"

static void rows(struct printer *printer, const struct table *table)
{
	SCOPED(buffer_free) struct buffer line = { 0 };
	EACH_ROW(const struct stack_row, row, table) {
		buffer_truncate(&line, 0);
		text_escape(&line, row->comm, false);
		for (char *at = line.data; at && (at = strchr(at, ';'));)
			*at = ':';
		buffer_add_text(&line, ";");
		text_escape(&line, row->stack, false);
		fprintf(printer->out, "%s %" PRId64 "\n", buffer_text(&line), row->count);
	}
}

const struct format format_folded = { .name = "folded",
				      .endings = ".folded",
				      .one_view = true,
				      .only_view = &view_stacks,
				      .rows = rows };
