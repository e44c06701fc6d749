/*
 * Writes OpenMetrics for Prometheus. Each figure of a table is a gauge, and the keys of its row are
 * the labels.
 */

#include "base/text.h"
#include "export/formats.h"

/*
 * Appends a metric's name. It has base units, and avoids the endings that Prometheus reserves for
 * other types. Returns the factor that converts the column's values to those units.
 */
static double add_name(struct buffer *name, const struct table *table, const struct column *column)
{
	bool is_time = column->type == COLUMN_DURATION || column->type == COLUMN_MOMENT;
	bool is_share = column->type == COLUMN_PERCENT || column->type == COLUMN_POINTS;
	const char *ending = strrchr(column->name, '_');
	if (!ending || !text_list_has("_ns,_pct", ",", ending))
		ending = strchr(column->name, '\0');
	bool is_reserved = text_list_has("total,count", ",", column->name);
	buffer_printf(name, "lanetop_%s_%.*s%s",
		      strcmp(table->view, "summary") == 0 ? "run" : table->view,
		      (int)(ending - column->name), column->name,
		      is_time       ? "_seconds"
		      : is_share    ? "_ratio"
		      : is_reserved ? "_amount"
				    : "");
	for (char *letter = name->data; letter && *letter; letter++)
		if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789", *letter))
			*letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a'
									  : '_');
	return is_time ? 1e-9 : is_share ? 0.01 : 1;
}

static void add_labels(struct buffer *out, const struct table *table, size_t row)
{
	SCOPED(buffer_free) struct buffer safe = { 0 };
	for (int i = 0; i < (int)table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		if (!(column->flags & COLUMN_KEY) || !table_cell(table, row, i).known)
			continue;
		buffer_truncate(&safe, 0);
		text_escape(&safe,
			    column->type == COLUMN_TEXT ? table_text(table, row, i)
							: table_label(table, row, i).text,
			    false);
		buffer_printf(out, "%s%s=\"", out->size ? "," : "", column->name);
		for (const char *at = buffer_text(&safe); *at; at++)
			buffer_printf(out, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
		buffer_add_text(out, "\"");
	}
}

static void print_family(FILE *out, const struct table *table, int index)
{
	const struct column *column = &table->columns.items[index];
	SCOPED(buffer_free) struct buffer name = { 0 };
	SCOPED(buffer_free) struct buffer labels = { 0 };
	SCOPED(map_free) struct map seen = { 0 };
	double factor = add_name(&name, table, column);
	fprintf(out,
		"# HELP %s The column %s of the view %s, over the last interval%s.\n# TYPE %s "
		"gauge\n",
		buffer_text(&name), column->name, table->view,
		column->flags & COLUMN_ESTIMATED ? "; an estimate" : "", buffer_text(&name));
	for (size_t row = 0; row < table->row_count; row++) {
		buffer_truncate(&labels, 0);
		add_labels(&labels, table, row);
		/* Two series with the same labels would fail the whole scrape. */
		struct map_slot *slot = map_insert(&seen, hash_text(0, buffer_text(&labels)));
		if (slot && slot->number++)
			buffer_printf(&labels, "%snth=\"%d\"", labels.size ? "," : "",
				      (int)slot->number);
		if (table_cell(table, row, index).known)
			fprintf(out, labels.size ? "%s{%s} %.12g\n" : "%s%s %.12g\n",
				buffer_text(&name), buffer_text(&labels),
				table_number(table, row, index) * factor);
	}
}

static void rows(struct printer *printer, const struct table *table)
{
	for (int i = 0; table->row_count && i < (int)table->columns.count; i++)
		if (table->columns.items[i].type != COLUMN_TEXT &&
		    !(table->columns.items[i].flags & (COLUMN_KEY | COLUMN_REFERENCE)))
			print_family(printer->out, table, i);
}

const struct format format_openmetrics = { .name = "openmetrics",
					   .endings = ".prom",
					   .one_report = true,
					   .closing = "# EOF\n",
					   .rows = rows };
