#include "export/export.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "query/splice.h"

static const struct format *const formats[] = {
	&format_text,  &format_csv,         &format_json, &format_folded,  &format_pprof,
	&format_trace, &format_openmetrics, &format_html, &format_snapshot
};

const struct format *format_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (strcmp(formats[i]->name, name) == 0)
			return formats[i];
	return NULL;
}

const struct format *format_of_path(const char *path)
{
	const char *ending = strrchr(path, '.');
	for (size_t i = 0; ending && i < COUNT_OF(formats); i++)
		if (formats[i]->endings && text_list_has(formats[i]->endings, " ", ending))
			return formats[i];
	return NULL;
}

static bool print_part(void *user, const struct table *table)
{
	struct printer *printer = user;
	if (!printer->begun && printer->format->begin)
		printer->format->begin(printer, table);
	printer->begun = true;
	if (printer->format->rows)
		printer->format->rows(printer, table);
	printer->rows += table_rows(table);
	return !ferror(printer->out);
}

int printer_run(struct printer *printer, const struct store *store, const struct view *view,
		const struct query *query, struct table *table)
{
	const struct format *format = printer->format;
	if (format->write && query->filter.marker) {
		struct splice splice = { 0 };
		int err = splice_make_of_markers(&splice, store, query, table);
		table_note(table,
			   "Those stretches lie end to end here, so times are not the run's.");
		err = err ? err : printer_run(printer, splice.store, view, &splice.query, table);
		splice_free(&splice);
		return err;
	}
	if (format->write) {
		struct query clipped = query_clip(store, query);
		query_add_notes(store, format->only_view, query, table);
		return format->write(printer->out, store, &clipped, table);
	}
	table->spill = format->for_people || format->one_report ? NULL : print_part;
	table->user = printer;
	return query_run(store, view, query, table);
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
