#include "export/export.h"

#include "export/replacement.h"
#include "query/run.h"

static bool print_page(void *user, const struct table *table)
{
	struct printer *printer = user;
	if (!printer->begun && printer->format->begin)
		printer->format->begin(printer, table);
	printer->begun = true;
	if (printer->format->rows)
		printer->format->rows(printer, table);
	printer->rows += table->row_count;
	return !ferror(printer->out);
}

static void write_locked(void *user, const struct store *store, const struct query *query,
			 struct table *notes)
{
	struct export *export = user;
	if (store != export->store)
		table_note(notes, "Those stretches lie end to end here, so the times are not the "
				  "times of the run.");
	fseek(export->out, 0, SEEK_SET);
	export->printer->format->write(export, store, query, notes);
}

int printer_run(struct printer *printer, struct store *store, const struct view *view,
		const struct query *query, struct table *table)
{
	const struct format *format = printer->format;
	if (format->for_people || format->one_report)
		return query_run(store, view, query, table);
	if (!format->write)
		return query_run_paged(store, view, query, print_page, printer, table);
	struct export export = { .printer = printer, .store = store };
	export.out = open_memstream(&export.data, &export.size);
	if (!export.out)
		return -ENOMEM;
	int err = query_do(store, format->only_view, query, write_locked, &export, table);
	bool failed = ferror(export.out);
	if ((fclose(export.out) != 0 || failed || !export.data) && !err)
		err = -ENOMEM;
	if (!err)
		fwrite(export.data, 1, export.size, printer->out);
	free(export.data);
	return err;
}

int printer_print(struct printer *printer, const struct table *table)
{
	print_page(printer, table);
	if (printer->format->end)
		printer->format->end(printer, table);
	printer->tables++;
	printer->rows = 0;
	printer->begun = false;
	return fflush(printer->out) == 0 && !ferror(printer->out) ? 0 : error_code();
}

void printer_free(struct printer *printer)
{
	map_free(&printer->notes);
}

int export_to_path(const char *path, const struct format *format, struct store *store,
		   const struct view *view, const struct query *query, struct error *error)
{
	struct query all_rows = *query;
	all_rows.limit = 0;
	if (format->write_folder)
		return format->write_folder(path, store, &all_rows, error);
	struct replacement file;
	SCOPED(table_free) struct table table = { 0 };
	int err = replacement_open(&file, path);
	SCOPED(printer_free) struct printer printer = { format, .out = file.out };
	if (!err) {
		replacement_begin(&file);
		err = printer_run(&printer, store, format->only_view ? format->only_view : view,
				  &all_rows, &table);
	}
	err = err ? err : printer_print(&printer, &table);
	if (!err && format->closing)
		fputs(format->closing, file.out);
	err = err ? err : replacement_commit(&file);
	int closing = replacement_close(&file);
	err = err ? err : closing;
	return err ? error_set(error, err, "Cannot write %s: %s.", path, strerror(-err)) : 0;
}
