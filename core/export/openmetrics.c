/* For Prometheus: each figure of a table is a gauge, and what names its row is the labels. */
#include <string.h>

#include "base/text.h"
#include "export/export.h"

static bool is_label(const struct table *table, const struct column *column)
{
	if (column->type == COLUMN_TEXT)
		return text_list_has("comm,dso,symbol,line,object,address,kind,site,state,track,"
				     "unit,of,event,metric,name,surface",
				     ",", column->name);
	return text_list_has("pid,tid,cpu", ",", column->name) ||
	       (strcmp(column->name, "threads") == 0 && strcmp(table->view, "concurrency") == 0);
}

static bool is_figure(const struct table *table, const struct column *column)
{
	return column->type != COLUMN_TEXT && !is_label(table, column) &&
	       !text_list_has("id,holder_tid,waker_tid,start_monotonic_ns", ",", column->name);
}

/* In base units, and with no word that Prometheus keeps for other types. Returns the factor. */
static double add_name(struct buffer *name, const struct table *table, const struct column *column)
{
	bool is_time = column->type == COLUMN_DURATION || column->type == COLUMN_MOMENT;
	bool is_share = column->type == COLUMN_PERCENT || column->type == COLUMN_POINTS;
	const char *ending = strrchr(column->name, '_');
	size_t length = ending && text_list_has("_ns,_pct", ",", ending)
				? (size_t)(ending - column->name)
				: strlen(column->name);
	buffer_printf(name, "lanetop_%s_%.*s%s",
		      strcmp(table->view, "summary") == 0 ? "run" : table->view, (int)length,
		      column->name,
		      is_time                                           ? "_seconds"
		      : is_share                                        ? "_ratio"
		      : text_list_has("total,count", ",", column->name) ? "_amount"
									: "");
	for (char *letter = name->data; letter && *letter; letter++)
		if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789", *letter))
			*letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a'
									  : '_');
	return is_time ? 1e-9 : is_share ? 0.01 : 1;
}

static void add_labels(struct buffer *out, const struct table *table, size_t row)
{
	struct buffer safe = { 0 };
	for (int i = 0; i < (int)table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		if (!is_label(table, column) || !table_cell(table, row, i).known)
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
	buffer_free(&safe);
}

static void print_family(FILE *out, const struct table *table, int index)
{
	const struct column *column = &table->columns.items[index];
	struct buffer name = { 0 };
	struct buffer labels = { 0 };
	struct map seen = { 0 };
	double factor = add_name(&name, table, column);
	fprintf(out,
		"# HELP %s The column %s of the view %s, over the last interval%s.\n# TYPE %s "
		"gauge\n",
		buffer_text(&name), column->name, table->view,
		column->flags & COLUMN_ESTIMATED ? "; an estimate" : "", buffer_text(&name));
	for (size_t row = 0; row < table_rows(table); row++) {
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
	map_free(&seen);
	buffer_free(&name);
	buffer_free(&labels);
}

static void rows(struct printer *printer, const struct table *table)
{
	for (int i = 0; table_rows(table) && i < (int)table->columns.count; i++)
		if (is_figure(table, &table->columns.items[i]))
			print_family(printer->out, table, i);
}

const struct format format_openmetrics = { .name = "openmetrics",
					   .endings = ".prom",
					   .one_report = true,
					   .closing = "# EOF\n",
					   .rows = rows };
