#include "views/graphics/draws.h"

#include "views/graphics/snapshot.h"

#define ROW struct snapshot_row

static void add_part(const struct snapshot *snapshot, size_t index, struct table *table)
{
	ROW row = { 0 };
	VEC_EACH(column, &table->columns) {
		/* Only the snapshot's last part has the frame's number. */
		const char *part = column->offset == AT(frame) ? *VEC_LAST(&snapshot->parts)
							       : snapshot->parts.items[index];
		void *member = (char *)&row + column->offset;
		SCOPED(buffer_free) struct buffer text = { 0 };
		if (column->offset == AT(source))
			snapshot_content(snapshot, index, &text);
		else if (column->type == COLUMN_TEXT)
			buffer_add_text(&text, part_text(part, column->name).text);
		else
			*(int64_t *)member = known_if(part_number(part, column->name) >= 0,
						      part_number(part, column->name));
		if (text.size)
			*(const char **)member = arena_copy_text(&table->memory, text.data);
		table->failed |= text.failed;
	}
	table_add_row(table, &row);
}

static void tabulate(const struct store *store, const struct query *query, const char *kind,
		     struct table *table)
{
	SCOPED_VEC struct snapshot snapshot = { 0 };
	table_add_columns(table, sizeof(ROW), &(struct column)COLUMN(frame, INTEGER), 1);
	table->failed |= !snapshot_find(store, query, &snapshot, table);
	SNAPSHOT_EACH(index, &snapshot, kind)
		add_part(&snapshot, index, table);
}

static void run_draws(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(draw, INTEGER),
		COLUMN(call, TEXT),
		COLUMN(mode, TEXT),
		COLUMN(vertices, INTEGER),
		COLUMN(indices, INTEGER),
		COLUMN(instances, INTEGER),
		COLUMN(program, INTEGER),
		COLUMN(textures, TEXT),
		COLUMN(framebuffer, INTEGER),
		COLUMN(gpu_ns, DURATION),
		COLUMN(vertex_invocations, INTEGER),
		COLUMN(fragment_invocations, INTEGER),
	};
	TABLE_ADD_COLUMNS(table, columns);
	tabulate(store, query, "draw", table);
}

static void run_shaders(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = { COLUMN(program, INTEGER), COLUMN(stage, TEXT),
						 COLUMN(source, TEXT, COLUMN_WIDE) };
	TABLE_ADD_COLUMNS(table, columns);
	tabulate(store, query, "shader", table);
}

static void run_textures(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(texture, INTEGER), COLUMN(target, TEXT), COLUMN(width, INTEGER),
		COLUMN(height, INTEGER),  COLUMN(format, TEXT), COLUMN(levels, INTEGER),
	};
	TABLE_ADD_COLUMNS(table, columns);
	tabulate(store, query, "texture", table);
}

static void run_arrays(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(draw, INTEGER),  COLUMN(array, INTEGER),      COLUMN(name, TEXT, COLUMN_KEY),
		COLUMN(type, TEXT),     COLUMN(components, INTEGER), COLUMN(first, INTEGER),
		COLUMN(count, INTEGER),
	};
	TABLE_ADD_COLUMNS(table, columns);
	tabulate(store, query, "array", table);
}

const struct view view_draws = { "draws", "A snapshot's draw calls, in order", FILTER_TASKS,
				 LANETOP_ROLE_SNAPSHOT, .run = run_draws };
const struct view view_shaders = { "shaders", "The source of a snapshot's shaders", FILTER_TASKS,
				   LANETOP_ROLE_SNAPSHOT, .run = run_shaders };
const struct view view_textures = { "textures",
				    "The sizes, formats and levels of a snapshot's textures",
				    FILTER_TASKS, LANETOP_ROLE_SNAPSHOT, .run = run_textures };
const struct view view_arrays = { "arrays",
				  "The indices and vertex attributes of a snapshot's draws",
				  FILTER_TASKS, LANETOP_ROLE_SNAPSHOT, .run = run_arrays };
