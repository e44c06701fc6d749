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

/* One call of a format's `write`. The output goes to the real file in parts. */
struct writing {
	struct export export;
	struct table *notes;
	int err;
};

static ssize_t add_to_part(void *user, const char *data, size_t size_bytes)
{
	struct export *export = user;
	struct buffer *part = &export->parts[pipeline_slot(export->pipeline)];
	buffer_add(part, data, size_bytes);
	return part->failed ? 0 : (ssize_t)size_bytes;
}

static void write_locked(void *user, const struct store *store, const struct query *query,
			 struct table *notes)
{
	struct export *export = user;
	if (store != export->store)
		table_note(notes, "Those stretches lie end to end here, so the times are not the "
				  "times of the run.");
	/* This may be a second call, which starts again. */
	buffer_truncate(export_written(export), 0);
	export->printer->format->write(export, store, query, notes);
}

static void make_parts(void *user, struct pipeline *pipeline)
{
	struct writing *writing = user;
	struct export *export = &writing->export;
	export->pipeline = pipeline;
	export->out = fopencookie(export, "w", (cookie_io_functions_t){ .write = add_to_part });
	if (!export->out) {
		writing->err = -ENOMEM;
		return;
	}
	writing->err = query_do(export->store, export->printer->format->only_view, export->query,
				write_locked, export, writing->notes);
	bool failed = ferror(export->out);
	if ((fclose(export->out) != 0 || failed) && !writing->err)
		writing->err = -ENOMEM;
	if (!writing->err)
		pipeline_pass(pipeline);
}

static bool print_part(void *user, size_t slot)
{
	struct export *export = &((struct writing *)user)->export;
	struct buffer *part = &export->parts[slot];
	fwrite(buffer_text(part), 1, part->size, export->printer->out);
	buffer_truncate(part, 0);
	return !ferror(export->printer->out);
}

int printer_run(struct printer *printer, struct store *store, const struct view *view,
		const struct query *query, struct table *table)
{
	const struct format *format = printer->format;
	const struct baseline *baseline = &printer->baseline;
	if (baseline->side.store && !format->write)
		return diff_run(view, query, baseline->side,
				(struct side){ store, query->from_ns, query->to_ns },
				baseline->by_share, table);
	if (format->for_people || format->one_report)
		return query_run(store, view, query, table);
	if (!format->write)
		return query_run_paged(store, view, query, print_page, printer, table);
	struct writing writing = { { .printer = printer, .store = store, .query = query },
				   .notes = table };
	const char *thread_name = format->is_long && store->is_from_file ? "lanetop-pages" : NULL;
	writing.err = format->prepare ? format->prepare(&writing.export) : 0;
	if (!writing.err)
		pipeline_run(
			&(struct pipeline_stages){ thread_name, make_parts, print_part, &writing });
	free(writing.export.prepared);
	for (size_t slot = 0; slot < PIPELINE_SLOTS; slot++)
		buffer_free(&writing.export.parts[slot]);
	return writing.err;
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
		   const struct view *view, const struct query *query, struct baseline baseline,
		   struct error *error)
{
	struct query all_rows = *query;
	all_rows.limit = 0;
	if (format->write_folder)
		return format->write_folder(path, store, &all_rows, error);
	struct replacement file;
	SCOPED(table_free) struct table table = { 0 };
	int err = replacement_open(&file, path);
	SCOPED(printer_free) struct printer printer = { format, file.out, .baseline = baseline };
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
