/*
 * Writes folded stacks, as flame graph tools read them: a line "comm;root;...;leaf COUNT" for each
 * stack. A comparison has two counts, before and after, as for a differential flame graph.
 */

#include "base/text.h"
#include "export/formats.h"
#include "views/cpu/stacks.h"

static void print_stack(FILE *out, const char *comm, const char *stack)
{
	SCOPED(buffer_free) struct buffer line = { 0 };
	text_escape(&line, comm, false);
	for (char *at = line.data; at && (at = strchr(at, ';'));)
		*at = ':';
	buffer_add_text(&line, ";");
	text_escape(&line, stack, false);
	fputs(buffer_text(&line), out);
}

static void rows(struct printer *printer, const struct table *table)
{
	FILE *out = printer->out;
	if (table->is_comparison)
		EACH_ROW(const struct diff_row, row, table) {
			print_stack(out, row->key.code.task.comm, row->key.stack);
			fprintf(out, " %" PRId64 " %" PRId64 "\n", MAX(row->before.integer, 0),
				MAX(row->after.integer, 0));
		}
	else
		EACH_ROW(const struct stack_row, row, table) {
			print_stack(out, row->comm, row->stack);
			fprintf(out, " %" PRId64 "\n", row->count);
		}
}

const struct format format_folded = { .name = "folded",
				      .endings = ".folded",
				      .one_view = true,
				      .only_view = &view_stacks,
				      .rows = rows };
