#include "export/mesh.h"

#include "base/text.h"
#include "views/graphics/arrays.h"

void mesh_add_array(struct mesh *mesh, const struct snapshot *snapshot, size_t index)
{
	const char *part = snapshot->parts.items[index];
	struct field_text name = part_text(part, "name");
	if (!snapshot_has_content(snapshot, index) || part_number(part, "per_instance") > 0)
		return;
	if (strcmp(name.text, "[indices]") == 0)
		mesh->indices = index;
	else if (strcasestr(name.text, "norm"))
		mesh->normals = index;
	else if (strcasestr(name.text, "texc") || strcasestr(name.text, "uv"))
		mesh->coordinates = index;
	else if (strcasestr(name.text, "pos") ||
		 (!mesh->positions && strstr(part_text(part, "type").text, "FLOAT") &&
		  part_number(part, "components") > 1))
		mesh->positions = index;
}

/* Returns the number of items, which is 0 if the array is missing. */
static size_t write_items(FILE *out, const struct snapshot *snapshot, size_t index,
			  const char *keyword, unsigned components)
{
	SCOPED(array_free)
	struct array array = index ? array_read(snapshot, index) : (struct array){ 0 };
	for (size_t item = 0; item < array.count; item++) {
		fputs(keyword, out);
		for (unsigned i = 0; i < components; i++)
			fprintf(out, " %.9g", array_value(&array, item, i));
		fputc('\n', out);
	}
	return array.count;
}

struct shape {
	const char *mode, *keyword;
	size_t corners, step;
};

static const struct shape shapes[] = {
	{ "triangles", "f", 3, 3 },  { "triangle_strip", "f", 3, 1 }, { "triangle_fan", "f", 3, 1 },
	{ "polygon", "f", 3, 1 },    { "quads", "f", 4, 4 },          { "lines", "l", 2, 2 },
	{ "line_strip", "l", 2, 1 }, { "line_loop", "l", 2, 1 },      { "points", "p", 1, 1 },
};

typedef VEC(size_t) vertex_list;

/* `corner` is the format of one corner of a face, and may use its number three times. */
static void write_run(FILE *out, const struct shape *shape, const char *corner,
		      const vertex_list *run)
{
	bool is_fan = text_list_has("triangle_fan polygon", " ", shape->mode);
	size_t count = run->count + (run->count > 2 && strcmp(shape->mode, "line_loop") == 0);
	for (size_t first = 0; first + shape->corners <= count; first += shape->step) {
		/* Every second triangle of a strip has its first two corners swapped. */
		bool swaps = first % 2 && strcmp(shape->mode, "triangle_strip") == 0;
		fputs(shape->keyword, out);
		for (size_t i = 0; i < shape->corners; i++) {
			size_t number =
				run->items[is_fan && !i ? 0
							: (first + (swaps && i < 2 ? !i : i)) %
								  run->count];
			fprintf(out, shape->corners > 2 ? corner : " %zu", number, number, number);
		}
		fputc('\n', out);
	}
}

/* The arrays start at the lowest index. An index past their end starts a new strip. */
void mesh_write(FILE *out, const struct snapshot *snapshot, const struct mesh *mesh,
		const char *mode)
{
	static const char *const corners[] = { " %zu", " %zu/%zu", " %zu//%zu", " %zu/%zu/%zu" };
	size_t vertices = write_items(out, snapshot, mesh->positions, "v", 3);
	bool has_coordinates = write_items(out, snapshot, mesh->coordinates, "vt", 2) == vertices;
	bool has_normals = write_items(out, snapshot, mesh->normals, "vn", 3) == vertices;
	const struct shape *shape = shapes;
	while (shape + 1 < shapes + COUNT_OF(shapes) && strcmp(shape->mode, mode) != 0)
		shape++;
	SCOPED(array_free)
	struct array indices =
		mesh->indices ? array_read(snapshot, mesh->indices) : (struct array){ 0 };
	SCOPED_VEC vertex_list run = { 0 };
	double lowest = INFINITY;
	for (size_t i = 0; i < indices.count; i++)
		lowest = fmin(lowest, array_value(&indices, i, 0));
	size_t count = mesh->indices ? indices.count : vertices;
	for (size_t i = 0; i <= count; i++) {
		double vertex = i == count      ? INFINITY
				: mesh->indices ? array_value(&indices, i, 0) - lowest
						: (double)i;
		if (vertex < (double)vertices && VEC_PUSH(&run, (size_t)vertex + 1))
			continue;
		write_run(out, shape, corners[has_coordinates + 2 * has_normals], &run);
		run.count = 0;
	}
}
