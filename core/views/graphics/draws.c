#include "views/graphics/draws.h"

#include "base/frames/spirv.h"
#include "views/graphics/snapshot.h"
#include "views/graphics/spirv_text.h"

#define ROW struct snapshot_row

#define STATIC_COLUMNS(prefix, member, ...)                                                     \
	NAMED_COLUMN("static_" prefix "arithmetic", member.arithmetic, INTEGER, __VA_ARGS__),   \
		NAMED_COLUMN("static_" prefix "special", member.special, INTEGER, __VA_ARGS__), \
		NAMED_COLUMN("static_" prefix "texture", member.texture, INTEGER, __VA_ARGS__)

static void add_code(const struct snapshot *snapshot, size_t index, struct table *table, ROW *row)
{
	SCOPED(buffer_free) struct buffer code = { 0 };
	snapshot_content(snapshot, index, &code);
	table->failed |= code.failed;
	if (!code.size)
		return;
	row->operations = operations_count(&code);
	if (spirv_open(code.data, code.size).count)
		row->spirv = arena_copy(&table->memory, code.data, row->spirv_bytes = code.size);
	else
		row->source = arena_copy_text(&table->memory, code.data);
}

static void add_part(const struct snapshot *snapshot, size_t index, struct table *table)
{
	ROW row = { 0 };
	VEC_EACH(column, &table->columns) {
		/* Only the snapshot's last part has the frame's number. */
		const char *part = column->offset == AT(frame) ? *VEC_LAST(&snapshot->parts)
							       : snapshot->parts.items[index];
		void *member = (char *)&row + column->offset;
		struct field_text text = part_text(part, column->name);
		if (column->type != COLUMN_TEXT)
			*(int64_t *)member = part_known(part, column->name);
		else if (*text.text)
			*(const char **)member = arena_copy_text(&table->memory, text.text);
	}
	if (table_column_at(table, AT(source)) >= 0)
		add_code(snapshot, index, table, &row);
	table_add_row(table, &row);
}

static void tabulate(const struct store *store, const struct query *query, const char *kind,
		     struct table *table)
{
	SCOPED_VEC struct snapshot snapshot = { 0 };
	table->failed |= !snapshot_find(store, query, &snapshot, table);
	SNAPSHOT_EACH(index, &snapshot, kind)
		add_part(&snapshot, index, table);
}

static void run_shaders(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = { COLUMN(program, INTEGER),
						 COLUMN(stage, TEXT),
						 COLUMN(source, TEXT, COLUMN_WIDE),
						 COLUMN(frame, INTEGER),
						 COLUMN(id, TEXT),
						 COLUMN(replaced, BOOLEAN),
						 STATIC_COLUMNS("", operations) };
	TABLE_ADD_COLUMNS(table, columns);
	tabulate(store, query, "shader", table);
}

static void translate_shaders(const struct query *query, struct table *table)
{
	EACH_ROW(ROW, row, table)
		if (row->spirv && !query_is_cancelled(query) &&
		    !(row->source = spirv_text(row->spirv, row->spirv_bytes)))
			table_note(table, NOTE_NO_SPIRV_TOOLS);
}

static void add_operations(const struct store *store, const struct query *query,
			   struct table *draws)
{
	SCOPED(table_free) struct table shaders = { 0 };
	SCOPED(map_free) struct map by_stage = { 0 };
	run_shaders(store, query, &shaders);
	EACH_ROW(ROW, shader, &shaders)
		map_set_pointer(&by_stage, hash_text((uint64_t)shader->program, shader->stage),
				shader);
	EACH_ROW(ROW, row, draws) {
		const ROW *vertex =
			map_pointer(&by_stage, hash_text((uint64_t)row->program, "vert"));
		const ROW *fragment =
			map_pointer(&by_stage, hash_text((uint64_t)row->program, "frag"));
		row->per_vertex = vertex ? vertex->operations : row->per_vertex;
		row->per_fragment = fragment ? fragment->operations : row->per_fragment;
		row->api = row->api ? row->api : "opengl"; /* Version 1.0 knew no other. */
	}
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
		COLUMN(frame, INTEGER),
		COLUMN(api, TEXT, COLUMN_FOR_SCRIPTS),
		COLUMN(pass, INTEGER),
		STATIC_COLUMNS("vertex_", per_vertex, COLUMN_FOR_SCRIPTS),
		STATIC_COLUMNS("fragment_", per_fragment, COLUMN_FOR_SCRIPTS),
	};
	TABLE_ADD_COLUMNS(table, columns);
	tabulate(store, query, "draw", table);
	add_operations(store, query, table);
}

static void add_known(int64_t *sum, int64_t value)
{
	if (value != UNKNOWN)
		*sum = MAX(*sum, 0) + MIN(value, INT64_MAX - MAX(*sum, 0));
}

/* A pass of version 1.0 has no number, and ends where the framebuffer changes. */
static void run_passes(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(frame, INTEGER),
		COLUMN(pass, INTEGER),
		COLUMN(framebuffer, INTEGER),
		NAMED_COLUMN("first_draw", draw, INTEGER),
		COLUMN(draws, INTEGER),
		COLUMN(gpu_ns, DURATION),
		COLUMN(vertex_invocations, INTEGER),
		COLUMN(fragment_invocations, INTEGER),
	};
	SCOPED(table_free) struct table draws = { 0 };
	TABLE_ADD_COLUMNS(table, columns);
	run_draws(store, query, &draws);
	table_copy_notes(table, &draws);
	table->unmeasured = draws.unmeasured;
	table->failed |= table_failed(&draws);
	EACH_ROW(ROW, row, &draws) {
		ROW *pass = (ROW *)table_row(table, table->row_count - 1);
		if (!pass || (row->pass == UNKNOWN ? row->framebuffer != pass->framebuffer
						   : row->pass != pass->pass)) {
			TABLE_ADD(table, row->frame, row->draw,
				  .pass = row->pass == UNKNOWN ? (int64_t)table->row_count + 1
							       : row->pass,
				  .draws = 1, .framebuffer = row->framebuffer, row->gpu_ns,
				  row->vertex_invocations, row->fragment_invocations);
			continue;
		}
		pass->draws++;
		add_known(&pass->gpu_ns, row->gpu_ns);
		add_known(&pass->vertex_invocations, row->vertex_invocations);
		add_known(&pass->fragment_invocations, row->fragment_invocations);
	}
}

static void run_textures(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(texture, INTEGER), COLUMN(target, TEXT), COLUMN(width, INTEGER),
		COLUMN(height, INTEGER),  COLUMN(format, TEXT), COLUMN(levels, INTEGER),
		COLUMN(frame, INTEGER),
	};
	TABLE_ADD_COLUMNS(table, columns);
	tabulate(store, query, "texture", table);
}

static void run_arrays(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(draw, INTEGER),  COLUMN(array, INTEGER),      COLUMN(name, TEXT, COLUMN_KEY),
		COLUMN(type, TEXT),     COLUMN(components, INTEGER), COLUMN(first, INTEGER),
		COLUMN(count, INTEGER), COLUMN(frame, INTEGER),
	};
	TABLE_ADD_COLUMNS(table, columns);
	tabulate(store, query, "array", table);
}

const struct view view_draws = { "draws", "A snapshot's draw calls, in order", FILTER_TASKS,
				 LANETOP_ROLE_SNAPSHOT, .run = run_draws };
const struct view view_shaders = { "shaders",          "The source of a snapshot's shaders",
				   FILTER_TASKS,       LANETOP_ROLE_SNAPSHOT,
				   .run = run_shaders, .finish = translate_shaders };
const struct view view_snapshot_passes = { "snapshot_passes",
					   "A snapshot's draws, added up for each render pass",
					   FILTER_TASKS, LANETOP_ROLE_SNAPSHOT, .run = run_passes };
const struct view view_textures = { "textures",
				    "The sizes, formats and levels of a snapshot's textures",
				    FILTER_TASKS, LANETOP_ROLE_SNAPSHOT, .run = run_textures };
const struct view view_arrays = { "arrays",
				  "The indices and vertex attributes of a snapshot's draws",
				  FILTER_TASKS, LANETOP_ROLE_SNAPSHOT, .run = run_arrays };
