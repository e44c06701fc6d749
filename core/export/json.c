/* Writes each table as one JSON object on one line. */
#include "export/json.h"

#include "export/formats.h"
#include "export/json_writer.h"

#define SCHEMA 1

void json_print_string(FILE *out, const char *before, const char *text)
{
	struct json_writer writer;
	json_begin(&writer, out);
	json_add(&writer, before);
	json_add_string(&writer, text);
	json_flush(&writer);
}

void json_print_notes(FILE *out, const struct table *table)
{
	fputs("\"notes\":[", out);
	VEC_EACH(note, &table->notes)
		json_print_string(out, note == table->notes.items ? "" : ",", *note);
	fputc(']', out);
}

static void begin(struct printer *printer, const struct table *table)
{
	FILE *out = printer->out;
	json_print_string(out, label_printf("{\"schema\":%d,\"view\":", SCHEMA).text, table->view);
	fprintf(out, ",\"from_ns\":%" PRId64 ",\"to_ns\":%" PRId64 ",\"estimated\":[",
		table->from_ns, table->to_ns);
	int listed = 0;
	VEC_EACH(column, &table->columns)
		if (column->flags & COLUMN_ESTIMATED)
			fprintf(out, "%s\"%s\"", listed++ ? "," : "", column->name);
	fputs("],", out);
	json_print_notes(out, table);
	fputs(",\"rows\":[", out);
}

static void add_cell(struct json_writer *writer, const struct column *column, struct cell cell)
{
	if (!cell.known)
		json_add(writer, "null");
	else if (column->type == COLUMN_TEXT)
		json_add_string(writer, cell.text);
	else if (column->type == COLUMN_BOOLEAN)
		json_add_boolean(writer, cell.integer);
	else if (column_is_real(column))
		json_printf(writer, "%.*g", digits_of_real(column), cell.real);
	else
		json_add_integer(writer, cell.integer);
}

/* A column that is named after an event can have a name that is too long for a piece. */
struct key {
	struct json_piece start;
	const char *rest; /* of the name */
};

static struct key key_of(const char *name, bool is_first)
{
	int length = (int)strnlen(name, JSON_PIECE_BYTES - sizeof(",\""));
	return (struct key){ json_piece_printf("%s\"%.*s", is_first ? "" : ",", length, name),
			     name + length };
}

static inline void add_key(struct json_writer *writer, const struct key *key)
{
	json_add_piece(writer, &key->start);
	if (*key->rest)
		json_add(writer, key->rest);
	json_add(writer, "\":");
}

static void rows(struct printer *printer, const struct table *table)
{
	int count = (int)table->columns.count;
	struct key keys[count + 1];
	for (int i = 0; i < count; i++)
		keys[i] = key_of(table->columns.items[i].name, !i);
	struct json_writer writer;
	json_begin(&writer, printer->out);
	for (size_t row = 0; row < table->row_count; row++) {
		if (row || printer->rows)
			json_add(&writer, ",");
		json_add(&writer, "{");
		for (int i = 0; i < count; i++) {
			add_key(&writer, &keys[i]);
			add_cell(&writer, &table->columns.items[i], table_cell(table, row, i));
		}
		json_add(&writer, "}");
	}
	json_flush(&writer);
}

static void end(struct printer *printer, const struct table *table)
{
	/* The notes came with the first page, before it was known that rows would be lost. */
	fputs(table->lacks_rows ? "],\"incomplete\":true}\n" : "]}\n", printer->out);
}

const struct format format_json = {
	.name = "json", .carries_notes = true, .begin = begin, .rows = rows, .end = end
};
