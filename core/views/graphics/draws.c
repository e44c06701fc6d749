/* The views of a snapshot. Each has a row for every part of one kind, and a column per field. */
#include "views/graphics/snapshot.h"

static void put_part(const struct snapshot *snapshot, size_t index, struct table *table)
{
	const char *part = snapshot->parts.items[index];
	VEC_EACH(column, &table->columns) {
		const char *holder =
			strcmp(column->name, "frame") == 0 ? *VEC_LAST(&snapshot->parts) : part;
		struct buffer content = { 0 };
		if (strcmp(column->name, "source") == 0)
			snapshot_content(snapshot, index, &content);
		else
			buffer_add_text(&content, part_text(holder, column->name).text);
		if (column->type == COLUMN_TEXT)
			table_put_text(table, content.size ? content.data : NULL);
		else
			table_put_if(table, part_number(holder, column->name) >= 0,
				     part_number(holder, column->name));
		table->failed |= content.failed;
		buffer_free(&content);
	}
}

static int tabulate(const struct store *store, const struct query *query, const char *kind,
		    struct table *table)
{
	struct snapshot snapshot;
	table_add_columns(table, &(struct column){ "frame", COLUMN_INTEGER, 0 }, 1);
	int err = snapshot_find(store, query, &snapshot, table);
	SNAPSHOT_EACH(index, &snapshot, kind)
		put_part(&snapshot, index, table);
	snapshot_free(&snapshot);
	return err;
}

static int run_draws(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "draw", COLUMN_INTEGER, 0 },
		{ "call", COLUMN_TEXT, 0 },
		{ "mode", COLUMN_TEXT, 0 },
		{ "vertices", COLUMN_INTEGER, 0 },
		{ "indices", COLUMN_INTEGER, 0 },
		{ "instances", COLUMN_INTEGER, 0 },
		{ "program", COLUMN_INTEGER, 0 },
		{ "textures", COLUMN_TEXT, 0 },
		{ "framebuffer", COLUMN_INTEGER, 0 },
		{ "gpu_ns", COLUMN_DURATION, 0 },
		{ "vertex_invocations", COLUMN_INTEGER, 0 },
		{ "fragment_invocations", COLUMN_INTEGER, 0 },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	return tabulate(store, query, "draw", table);
}

static int run_shaders(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = { { "program", COLUMN_INTEGER, 0 },
						 { "stage", COLUMN_TEXT, 0 },
						 { "source", COLUMN_TEXT, COLUMN_WIDE } };
	table_add_columns(table, columns, COUNT_OF(columns));
	return tabulate(store, query, "shader", table);
}

static int run_textures(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "texture", COLUMN_INTEGER, 0 }, { "target", COLUMN_TEXT, 0 },
		{ "width", COLUMN_INTEGER, 0 },   { "height", COLUMN_INTEGER, 0 },
		{ "format", COLUMN_TEXT, 0 },     { "levels", COLUMN_INTEGER, 0 },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	return tabulate(store, query, "texture", table);
}

static int run_arrays(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "draw", COLUMN_INTEGER, 0 },       { "array", COLUMN_INTEGER, 0 },
		{ "name", COLUMN_TEXT, 0 },          { "type", COLUMN_TEXT, 0 },
		{ "components", COLUMN_INTEGER, 0 }, { "first", COLUMN_INTEGER, 0 },
		{ "count", COLUMN_INTEGER, 0 },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	return tabulate(store, query, "array", table);
}

const struct view view_draws = { "draws", "A snapshot's draw calls, in order", FILTER_TASKS,
				 LANETOP_ROLE_SNAPSHOT, run_draws };
const struct view view_shaders = { "shaders", "The source of its shaders", FILTER_TASKS,
				   LANETOP_ROLE_SNAPSHOT, run_shaders };
const struct view view_textures = { "textures", "Its textures' sizes, formats and levels",
				    FILTER_TASKS, LANETOP_ROLE_SNAPSHOT, run_textures };
const struct view view_arrays = { "arrays", "The indices and vertex attributes of its draws",
				  FILTER_TASKS, LANETOP_ROLE_SNAPSHOT, run_arrays };
