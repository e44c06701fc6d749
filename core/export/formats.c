#include "export/formats.h"

#include "base/text.h"

#define FLUSH_BYTES (256 * KIB)

static const struct format *const formats[] = { FORMATS(&FORMAT_NAMED) };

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

bool format_can_compare(const struct format *format, const struct view *view)
{
	if (format->write || format->write_folder || format->one_report)
		return format->takes_baseline;
	return diff_can_compare(format->only_view ? format->only_view : view);
}

struct buffer *export_written(struct export *export)
{
	fflush(export->out);
	return &export->parts[pipeline_slot(export->pipeline)];
}

bool export_flush(struct export *export, const struct store *store)
{
	/*
	 * A spliced store borrows from the real one, so the lock cannot be released while it is in
	 * use.
	 */
	if (export_written(export)->size < FLUSH_BYTES || store != export->store ||
	    ferror(export->out))
		return !ferror(export->out);
	store_unlock(export->store);
	bool is_written = pipeline_pass(export->pipeline);
	store_lock_read(export->store);
	return is_written;
}

bool printer_note_is_new(struct printer *printer, const char *note)
{
	struct map_slot *slot = map_insert(&printer->notes, hash_text(0, note));
	return !slot || !slot->number++;
}

int digits_of_real(const struct column *column)
{
	return column->type == COLUMN_QUANTITY || column->type == COLUMN_COUNT ? 15 : 6;
}

void print_number(FILE *out, const struct column *column, struct cell cell)
{
	if (column->type == COLUMN_BOOLEAN)
		fputs(cell.integer ? "true" : "false", out);
	else if (column_is_real(column))
		fprintf(out, "%.*g", digits_of_real(column), cell.real);
	else
		fprintf(out, "%" PRId64, cell.integer);
}
