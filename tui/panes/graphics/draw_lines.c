#include "tui/panes/graphics/draw_lines.h"

#include "base/text.h"
#include "views/graphics/resources.h"
#include "views/graphics/spirv_text.h"

#define HEADING (ACCENT | BOLD)

static void add_counts(const struct snapshot_row *shader, struct lines *lines)
{
	struct operations counts = shader->operations;
	lines_add(lines, PLAIN, "%s%s", shader->id ? shader->id : text_or_empty(shader->stage),
		  shader->replaced > 0 ? " (edited)" : "");
	if (counts.arithmetic != UNKNOWN)
		lines_add(lines, DIM,
			  "  static counts: %" PRId64 " arithmetic, %" PRId64 " special, %" PRId64
			  " texture",
			  counts.arithmetic, counts.special, counts.texture);
}

static void add_source(const struct snapshot_row *shader, struct lines *lines)
{
	const char *source = shader->source  ? shader->source
			     : shader->spirv ? NOTE_NO_SPIRV_TOOLS
					     : "The snapshot lacks its code.";
	lines_add(lines, HEADING, "The %s shader", text_or_empty(shader->stage));
	lines_add_text(lines, &(struct buffer){ (char *)source, .size = strlen(source) }, 4);
}

void draw_lines_of_shader(const struct snapshot_row *shader, struct lines *lines)
{
	add_counts(shader, lines);
	add_source(shader, lines);
}

static void add_textures(const struct snapshot *snapshot, const char *list, struct lines *lines)
{
	lines_add(lines, HEADING, "Textures");
	SNAPSHOT_EACH(index, snapshot, "texture") {
		const char *part = snapshot->parts.items[index];
		if (text_list_has(list, ",", part_text(part, "texture").text))
			lines_add(lines, PLAIN, "%s: %sx%s %s", part_text(part, "texture").text,
				  part_text(part, "width").text, part_text(part, "height").text,
				  part_text(part, "format").text);
	}
}

static void add_resources(const struct snapshot *snapshot, const struct snapshot_row *draw,
			  struct lines *lines)
{
	static const char *const kinds[][2] = {
		{ "counter", "The driver's counters" }, { "uniform", "Uniforms" },
		{ "descriptor", "Descriptors" },        { "array", "Vertices and indices" },
		{ "state", "Pipeline state" },
	};
	SCOPED(table_free) struct table table = { 0 };
	resources_list(snapshot, draw->draw, draw->program, &table);
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		size_t before = lines->all.count;
		EACH_ROW(struct resource_row, row, &table) {
			if (strcmp(row->kind, kinds[i][0]) != 0)
				continue;
			if (lines->all.count == before)
				lines_add(lines, HEADING, "%s", kinds[i][1]);
			lines_add(lines, PLAIN, "%s: %s", row->name, text_or_empty(row->value));
		}
	}
}

void draw_lines_of_draw(const struct snapshot *snapshot, const struct snapshot_row *draw,
			const struct table *shaders, const struct table *notes, struct lines *lines)
{
	lines_add(lines, BOLD, "Draw %" PRId64 ": %s%s%s", draw->draw, text_or_empty(draw->call),
		  draw->gpu_ns == UNKNOWN ? "" : ", ",
		  draw->gpu_ns == UNKNOWN ? "" : format_duration(draw->gpu_ns).text);
	if (draw->vertex_invocations != UNKNOWN && draw->fragment_invocations != UNKNOWN)
		lines_add(lines, PLAIN,
			  "%" PRId64 " vertices and %" PRId64 " fragments were shaded.",
			  draw->vertex_invocations, draw->fragment_invocations);
	size_t before = lines->all.count;
	EACH_ROW(struct snapshot_row, shader, shaders)
		if (shader->program == draw->program)
			add_counts(shader, lines);
	if (lines->all.count == before)
		lines_add(lines, DIM, "This call has no shaders, or they were loaded as a binary.");
	VEC_EACH(note, &notes->notes)
		lines_add(lines, WARNING, "%s", *note);
	if (draw->textures)
		add_textures(snapshot, draw->textures, lines);
	add_resources(snapshot, draw, lines);
	EACH_ROW(struct snapshot_row, shader, shaders)
		if (shader->program == draw->program)
			add_source(shader, lines);
}
