#include "export/export.h"

#include <inttypes.h>
#include <string.h>

const struct format *format_find(const char *name)
{
	static const struct format *const formats[] = { &format_text, &format_csv, &format_json,
							&format_folded };
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (strcmp(formats[i]->name, name) == 0)
			return formats[i];
	return NULL;
}

static bool print_part(void *user, const struct table *table)
{
	struct printer *printer = user;
	if (!printer->begun && printer->format->begin)
		printer->format->begin(printer, table);
	printer->begun = true;
	printer->format->rows(printer, table);
	printer->rows += table_rows(table);
	return !ferror(printer->out);
}

void printer_attach(struct printer *printer, struct table *table)
{
	table->spill = printer->format->for_people ? NULL : print_part;
	table->user = printer;
}

int printer_print(struct printer *printer, const struct table *table)
{
	print_part(printer, table);
	if (printer->format->end)
		printer->format->end(printer, table);
	printer->tables++;
	printer->rows = 0;
	printer->begun = false;
	return fflush(printer->out) == 0 && !ferror(printer->out) ? 0 : error_code();
}

void print_number(FILE *out, const struct column *column, struct cell cell)
{
	if (column->type == COLUMN_BOOLEAN)
		fputs(cell.integer ? "true" : "false", out);
	else if (column_is_real(column))
		fprintf(out, "%.*g",
			column->type == COLUMN_QUANTITY || column->type == COLUMN_COUNT ? 15 : 6,
			cell.real);
	else
		fprintf(out, "%" PRId64, cell.integer);
}

bool printer_note_is_new(struct printer *printer, const char *note)
{
	struct map_slot *slot = map_insert(&printer->notes, hash_text(0, note));
	return !slot || !slot->number++;
}

void printer_free(struct printer *printer)
{
	map_free(&printer->notes);
}
