/* Copies a draw's indices, and the used range of each vertex attribute with its padding removed. */
#include "geometry.h"

#include "constants.h"
#include "frames/helper/arrays.h"
#include "readback.h"

static size_t size_of(GLenum type, GLint components)
{
	if (type == GL_INT_2_10_10_10_REV || type == GL_UNSIGNED_INT_2_10_10_10_REV ||
	    type == GL_UNSIGNED_INT_10F_11F_11F_REV)
		return 4;
	if (type == GL_BYTE || type == GL_UNSIGNED_BYTE)
		return (size_t)components;
	bool is_half =
		type == GL_HALF_FLOAT || type == 0x8d61; /* the latter is GL_HALF_FLOAT_OES */
	bool is_short = type == GL_SHORT || type == GL_UNSIGNED_SHORT;
	return (size_t)components * (is_half || is_short ? 2 : type == GL_DOUBLE ? 8 : 4);
}

/* Returns the range of vertices that the indices refer to. */
static struct range write_indices(struct context *context, const struct draw *draw)
{
	size_t width = MIN(size_of(draw->index_type, 1), 4);
	GLint buffer = context_integer(context, GL_ELEMENT_ARRAY_BUFFER_BINDING);
	char *indices = readback_bytes(context, buffer, (uintptr_t)draw->indices,
				       (uint64_t)draw->count * width);
	bool restarts = context->is_es ? context->gl.IsEnabled(GL_PRIMITIVE_RESTART_FIXED_INDEX)
				       : width > 1;
	struct range range = arrays_write_indices(context->snapshot, context->snapshot->draws,
						  width, draw->count, indices, restarts);
	free(indices);
	if (range.count)
		buffer_printf(&context->line, "\tvertices=%" PRId64, range.count);
	return (struct range){ range.first + draw->first, range.count };
}

static GLint ask(const struct context *context, GLint location, GLenum name)
{
	GLint value = 0;
	context->gl.GetVertexAttribiv((GLuint)location, name, &value);
	return value;
}

/* In newer versions of GL, the offset and the stride belong to the attribute's binding. */
static uint64_t find_start(const struct context *context, GLint location, GLint buffer,
			   GLint *stride)
{
	void *pointer = NULL;
	GLint64 offset = 0;
	if (!buffer || !context_is_at_least(context, 43, 31)) {
		context->gl.GetVertexAttribPointerv((GLuint)location,
						    GL_VERTEX_ATTRIB_ARRAY_POINTER, &pointer);
		*stride = ask(context, location, GL_VERTEX_ATTRIB_ARRAY_STRIDE);
		return (uintptr_t)pointer;
	}
	GLuint binding = (GLuint)ask(context, location, GL_VERTEX_ATTRIB_BINDING);
	context->gl.GetInteger64i_v(GL_VERTEX_BINDING_OFFSET, binding, &offset);
	context->gl.GetIntegeri_v(GL_VERTEX_BINDING_STRIDE, binding, stride);
	return (uint64_t)offset +
	       (uint64_t)ask(context, location, GL_VERTEX_ATTRIB_RELATIVE_OFFSET);
}

static void write_attribute(struct context *context, const struct draw *draw, GLint location,
			    const char *name, struct range range)
{
	GLenum type = (GLenum)ask(context, location, GL_VERTEX_ATTRIB_ARRAY_TYPE);
	GLint components = ask(context, location, GL_VERTEX_ATTRIB_ARRAY_SIZE);
	GLint buffer = ask(context, location, GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING);
	GLint divisor = context_is_at_least(context, 33, 30)
				? ask(context, location, GL_VERTEX_ATTRIB_ARRAY_DIVISOR)
				: 0;
	GLint stride = 0;
	uint64_t start = find_start(context, location, buffer, &stride);
	components = MIN(components, 4); /* the size can also be the constant GL_BGRA */
	size_t width = size_of(type, components);
	size_t step = stride > 0 ? (size_t)stride : width;
	if (divisor > 0)
		range = (struct range){ draw->first_instance,
					(draw->instances + divisor - 1) / divisor };
	if (range.count <= 0 || range.first < 0 || step < width)
		return;
	char *bytes = readback_bytes(context, buffer, start + (uint64_t)range.first * step,
				     (uint64_t)(range.count - 1) * step + width);
	char room[CONSTANT_BYTES];
	struct array array = { context->snapshot->draws,
			       name,
			       name_of_constant(type, room),
			       components,
			       width,
			       location,
			       divisor > 0 };
	arrays_write(context->snapshot, &array, range, bytes, step);
	free(bytes);
}

void geometry_write(struct context *context, GLint program, const struct draw *draw)
{
	GLint attributes = 0;
	if (draw->count <= 0 || !context_is_at_least(context, 31, 30))
		return;
	struct range range = draw->kind == DRAW_ELEMENTS
				     ? write_indices(context, draw)
				     : (struct range){ draw->first, draw->count };
	if (program)
		context->gl.GetProgramiv((GLuint)program, GL_ACTIVE_ATTRIBUTES, &attributes);
	for (GLint i = 0; i < attributes; i++) {
		char name[128] = "";
		context->gl.GetActiveAttrib((GLuint)program, (GLuint)i, sizeof(name), NULL,
					    &(GLint){ 0 }, &(GLenum){ 0 }, name);
		GLint location = context->gl.GetAttribLocation((GLuint)program, name);
		if (location >= 0 && ask(context, location, GL_VERTEX_ATTRIB_ARRAY_ENABLED))
			write_attribute(context, draw, location, name, range);
	}
}
