/* Copies a draw's indices, and the used range of each vertex attribute with its padding removed. */
#include "geometry.h"

#include <sys/uio.h>

#include "parts.h"

struct range {
	int64_t first, count;
};

static bool read_bound(const struct context *context, uint64_t offset, size_t size_bytes,
		       void *bytes)
{
	GLint all_bytes = 0;
	GLint is_mapped = 0;
	context->gl.GetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &all_bytes);
	context->gl.GetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_MAPPED, &is_mapped);
	if (offset > (uint64_t)all_bytes || size_bytes > (uint64_t)all_bytes - offset ||
	    (is_mapped && context->is_es))
		return false;
	if (!context->is_es) {
		context->gl.GetBufferSubData(GL_COPY_READ_BUFFER, (GLintptr)offset,
					     (GLsizeiptr)size_bytes, bytes);
		return true;
	}
	const void *mapped = context->gl.MapBufferRange(GL_COPY_READ_BUFFER, (GLintptr)offset,
							(GLsizeiptr)size_bytes, GL_MAP_READ_BIT);
	if (!mapped)
		return false;
	memcpy(bytes, mapped, size_bytes);
	context->gl.UnmapBuffer(GL_COPY_READ_BUFFER);
	return true;
}

/*
 * Returns a copy of the bytes, which the caller frees. If there is no buffer, `offset` is an
 * address in the program. That address may be invalid, so it is read with a system call.
 */
static char *read_bytes(struct context *context, GLint buffer, uint64_t offset, uint64_t size_bytes)
{
	bool is_wanted = size_bytes && parts_have_room(context->snapshot, size_bytes);
	char *bytes = is_wanted ? malloc(size_bytes) : NULL;
	bool is_read = false;
	if (bytes && buffer) {
		GLint former = context_integer(context, GL_COPY_READ_BUFFER_BINDING);
		context_drop_error(context);
		context->gl.BindBuffer(GL_COPY_READ_BUFFER, (GLuint)buffer);
		is_read = read_bound(context, offset, size_bytes, bytes);
		context->gl.BindBuffer(GL_COPY_READ_BUFFER, (GLuint)former);
		is_read &= !context_drop_error(context);
	} else if (bytes) {
		is_read = process_vm_readv(getpid(), &(struct iovec){ bytes, size_bytes }, 1,
					   &(struct iovec){ (void *)(uintptr_t)offset, size_bytes },
					   1, 0) == (ssize_t)size_bytes;
	}
	if (is_read)
		return bytes;
	free(bytes);
	return NULL;
}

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

static void write_data(struct snapshot *snapshot, const char *name, GLenum type, GLint components,
		       struct range range, const char *bytes)
{
	char room[16];
	text_add(&snapshot->parts,
		 "array\tdraw=%zu\tarray=%zu\tname=%s\ttype=%s\tcomponents=%d\tfirst=%" PRId64
		 "\tcount=%" PRId64,
		 snapshot->draws, ++snapshot->arrays, name, name_of_constant(type, room),
		 components, range.first, range.count);
	parts_end(snapshot, bytes, (size_t)range.count * size_of(type, components));
}

/*
 * Returns the range of vertices from the lowest index to the highest. The largest possible index is
 * not a vertex, because it restarts a strip.
 */
static struct range write_indices(struct context *context, const struct draw *draw)
{
	size_t width = size_of(draw->index_type, 1);
	uint64_t size_bytes = width <= 4 ? (uint64_t)draw->count * width : 0;
	GLint buffer = context_integer(context, GL_ELEMENT_ARRAY_BUFFER_BINDING);
	char *indices = read_bytes(context, buffer, (uintptr_t)draw->indices, size_bytes);
	bool restarts = context->is_es ? context->gl.IsEnabled(GL_PRIMITIVE_RESTART_FIXED_INDEX)
				       : width > 1;
	int64_t low = INT64_MAX;
	int64_t high = -1;
	for (size_t i = 0; indices && i < (size_t)draw->count; i++) {
		int64_t index = 0;
		memcpy(&index, indices + i * width, width);
		if (restarts && index == (INT64_C(1) << 8 * width) - 1)
			continue;
		low = MIN(index, low);
		high = MAX(index, high);
	}
	write_data(context->snapshot, "[indices]", draw->index_type, 1,
		   (struct range){ 0, draw->count }, indices);
	free(indices);
	if (high < 0)
		return (struct range){ 0 };
	text_add(&context->snapshot->line, "\tvertices=%" PRId64, high - low + 1);
	return (struct range){ low + draw->first, high - low + 1 };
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
	if (!buffer || context->version < (context->is_es ? 31 : 43)) {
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
	GLint divisor = context->is_es || context->version >= 33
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
	char *bytes = read_bytes(context, buffer, start + (uint64_t)range.first * step,
				 (uint64_t)(range.count - 1) * step + width);
	for (size_t i = 1; bytes && step > width && i < (size_t)range.count; i++)
		memmove(bytes + i * width, bytes + i * step, width);
	write_data(context->snapshot, name, type, components, range, bytes);
	free(bytes);
}

void geometry_write(struct context *context, GLint program, const struct draw *draw)
{
	GLint attributes = 0;
	if (draw->count <= 0 || (!context->is_es && context->version < 31))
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
