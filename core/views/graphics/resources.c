#include "views/graphics/resources.h"

#include "views/graphics/arrays.h"
#include "views/views.h"

#define ROW struct resource_row
#define MOST_LISTED_ITEMS 24 /* of an array; the exported folder has them all */

static void add_values(const struct snapshot *snapshot, size_t index, ROW row, struct table *table)
{
	SCOPED(buffer_free) struct buffer lines = { 0 };
	struct field_text kind = part_text(snapshot->parts.items[index], "kind");
	snapshot_content(snapshot, index, &lines);
	table->failed |= lines.failed;
	row.kind = kind.text;
	for (char *rest = lines.data, *line; rest && *(line = strsep(&rest, "\n"));) {
		row.name = strsep(&line, "\t");
		row.value = line;
		table_add_row(table, &row);
	}
}

static void add_array(const struct snapshot *snapshot, size_t index, ROW row, struct table *table)
{
	const char *part = snapshot->parts.items[index];
	SCOPED(array_free) struct array array = array_read(snapshot, index);
	SCOPED(buffer_free) struct buffer text = { 0 };
	struct field_text name = part_text(part, "name");
	buffer_printf(&text, "%s of %s x %s", part_text(part, "count").text,
		      part_text(part, "components").text, part_text(part, "type").text);
	for (size_t item = 0; item < MIN(array.count, MOST_LISTED_ITEMS); item++) {
		buffer_add_text(&text, item ? ", " : ": ");
		for (unsigned i = 0; i < array.components; i++)
			buffer_printf(&text, "%s%.*g", i ? " " : "",
				      array.first.letter == 'f' ? 6 : 10,
				      array_value(&array, item, i));
	}
	buffer_add_text(&text, array.count > MOST_LISTED_ITEMS ? ", ..." : "");
	TABLE_ADD(table, row.frame, row.draw, row.program, "array", name.text, buffer_text(&text));
}

void resources_list(const struct snapshot *snapshot, int64_t draw, int64_t program,
		    struct table *table)
{
	static const struct column columns[] = {
		COLUMN(frame, INTEGER),         COLUMN(draw, INTEGER),
		COLUMN(program, INTEGER),       COLUMN(kind, TEXT),
		COLUMN(name, TEXT, COLUMN_KEY), COLUMN(value, TEXT, COLUMN_WIDE),
	};
	TABLE_ADD_COLUMNS(table, columns);
	for (int is_array = 0; is_array < 2; is_array++)
		SNAPSHOT_EACH(index, snapshot, is_array ? "array" : "values") {
			const char *part = snapshot->parts.items[index];
			ROW row = { part_known(*VEC_LAST(&snapshot->parts), "frame"),
				    part_known(part, "draw"),
				    .program = part_known(part, "program") };
			if (!draw || row.draw == draw ||
			    (row.draw == UNKNOWN && row.program == program))
				(is_array ? add_array : add_values)(snapshot, index, row, table);
		}
	table_sort(table, AT(draw), false);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	SCOPED_VEC struct snapshot snapshot = { 0 };
	table->failed |= !snapshot_find(store, query, &snapshot, table);
	resources_list(&snapshot, 0, 0, table);
}

const struct view view_resources = {
	"resources", "The uniforms, descriptors, state and counters of a snapshot's draws",
	FILTER_TASKS, LANETOP_ROLE_SNAPSHOT, .run = run
};
