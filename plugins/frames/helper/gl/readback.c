#include "readback.h"

#include <sys/uio.h>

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

char *readback_bytes(struct context *context, GLint buffer, uint64_t offset, uint64_t size_bytes)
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
	} else if (bytes) { /* The address may be invalid, so it is read with a system call. */
		is_read = process_vm_readv(getpid(), &(struct iovec){ bytes, size_bytes }, 1,
					   &(struct iovec){ (void *)(uintptr_t)offset, size_bytes },
					   1, 0) == (ssize_t)size_bytes;
	}
	if (is_read)
		return bytes;
	free(bytes);
	return NULL;
}

struct pixel_type readback_choose(const struct context *context, GLint number_type, GLint bits,
				  bool is_depth)
{
	if (is_depth)
		return (struct pixel_type){ GL_DEPTH_COMPONENT, GL_FLOAT, "d32f", 4 };
	if (number_type == GL_INT)
		return (struct pixel_type){ GL_RGBA_INTEGER, GL_INT, "r32i,g32i,b32i,a32i", 16 };
	if (number_type == GL_UNSIGNED_INT)
		return (struct pixel_type){ GL_RGBA_INTEGER, GL_UNSIGNED_INT, "r32u,g32u,b32u,a32u",
					    16 };
	if (number_type == GL_FLOAT ||
	    (!context->is_es && (bits > 8 || number_type == GL_SIGNED_NORMALIZED)))
		return (struct pixel_type){ GL_RGBA, GL_FLOAT, "r32f,g32f,b32f,a32f", 16 };
	return (struct pixel_type){ GL_RGBA, GL_UNSIGNED_BYTE, LAYOUT_BYTES, 4 };
}

bool readback_picture(struct context *context, struct picture picture, struct pixel_type type,
		      GLenum image)
{
	static const GLenum settings[] = { GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS,
					   GL_PACK_SKIP_PIXELS };
	picture.draw = context->snapshot->draws;
	picture.layout = type.layout;
	picture.pixel_bytes = type.size_bytes;
	if (context->is_es && type.format == GL_DEPTH_COMPONENT)
		return false;
	void *pixels = pictures_may_fit(context->snapshot, &picture)
			       ? calloc(picture_bytes(&picture), 1)
			       : NULL;
	if (!pixels)
		return true;
	GLint former[COUNT_OF(settings)];
	GLint buffer = context_integer(context, GL_PIXEL_PACK_BUFFER_BINDING);
	context_drop_error(context);
	context->gl.BindBuffer(GL_PIXEL_PACK_BUFFER, 0);
	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		former[i] = context_integer(context, settings[i]);
		context->gl.PixelStorei(settings[i], i == 0);
	}
	if (image)
		context->gl.GetTexImage(image, (GLint)picture.level, type.format, type.type,
					pixels);
	else
		context->gl.ReadPixels(0, 0, (GLsizei)picture.width, (GLsizei)picture.height,
				       type.format, type.type, pixels);
	for (size_t i = 0; i < COUNT_OF(settings); i++)
		context->gl.PixelStorei(settings[i], former[i]);
	context->gl.BindBuffer(GL_PIXEL_PACK_BUFFER, (GLuint)buffer);
	bool is_read = !context_drop_error(context);
	if (is_read)
		pictures_write(context->snapshot, &picture, pixels);
	free(pixels);
	return is_read;
}
