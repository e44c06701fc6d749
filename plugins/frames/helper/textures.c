/*
 * Describes each texture, and copies its top mipmap level when the snapshot first uses the texture.
 */
#include "textures.h"

#include "parts.h"

#define MOST_LEVELS 16
#define MOST_LISTED 64 /* textures for one draw */

/* The kind of texture that each type of sampler reads. */
#define KIND(sampler, target)                                                  \
	{                                                                      \
		GL_##sampler, GL_TEXTURE_##target, GL_TEXTURE_BINDING_##target \
	}
static const struct kind {
	GLenum sampler, target, binding;
} kinds[] = {
	KIND(SAMPLER_2D, 2D),
	KIND(SAMPLER_2D_SHADOW, 2D),
	KIND(INT_SAMPLER_2D, 2D),
	KIND(UNSIGNED_INT_SAMPLER_2D, 2D),
	KIND(SAMPLER_CUBE, CUBE_MAP),
	KIND(SAMPLER_CUBE_SHADOW, CUBE_MAP),
	KIND(SAMPLER_2D_RECT, RECTANGLE),
	KIND(SAMPLER_1D, 1D),
	KIND(SAMPLER_3D, 3D),
	KIND(SAMPLER_2D_ARRAY, 2D_ARRAY),
	KIND(SAMPLER_2D_ARRAY_SHADOW, 2D_ARRAY),
};

/* Returns the target to read from. For a cube map, that is its first face. */
static GLenum image_of(const struct kind *kind)
{
	return kind->target == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X : kind->target;
}

static GLint ask_level(const struct context *context, const struct kind *kind, GLint level,
		       GLenum name)
{
	GLint value = 0;
	if (!context->is_es || context->version >= 31)
		context->gl.GetTexLevelParameteriv(image_of(kind), level, name, &value);
	return value;
}

/* GLES can read a texture only by attaching it to a framebuffer. */
static bool read_through_framebuffer(const struct context *context, const struct kind *kind,
				     GLint texture, const GLint *size, void *pixels)
{
	GLint former = context_integer(context, GL_READ_FRAMEBUFFER_BINDING);
	GLuint framebuffer = 0;
	context->gl.GenFramebuffers(1, &framebuffer);
	context->gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
	context->gl.FramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, image_of(kind),
					 (GLuint)texture, 0);
	bool is_whole =
		context->gl.CheckFramebufferStatus(GL_READ_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
	if (is_whole)
		context->gl.ReadPixels(0, 0, size[0], size[1], GL_RGBA, GL_UNSIGNED_BYTE, pixels);
	context->gl.BindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)former);
	context->gl.DeleteFramebuffers(1, &framebuffer);
	return is_whole;
}

/* Depth values are converted to shades of grey. */
static void read_depth(const struct context *context, const struct kind *kind, size_t count,
		       uint8_t *pixels)
{
	context->gl.GetTexImage(image_of(kind), 0, GL_DEPTH_COMPONENT, GL_UNSIGNED_INT, pixels);
	for (uint8_t *pixel = pixels; count--; pixel += 4) {
		pixel[0] = pixel[1] = pixel[2] = pixel[3];
		pixel[3] = UINT8_MAX;
	}
}

static bool read_pixels(struct context *context, const struct kind *kind, GLint texture,
			const GLint *size, uint8_t *pixels)
{
	static const GLenum settings[] = { GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_ROWS,
					   GL_PACK_SKIP_PIXELS };
	GLint former[4];
	GLint buffer = context_integer(context, GL_PIXEL_PACK_BUFFER_BINDING);
	bool is_read = true;
	context_drop_error(context);
	context->gl.BindBuffer(GL_PIXEL_PACK_BUFFER, 0);
	for (size_t i = 0; i < 4; i++) {
		former[i] = context_integer(context, settings[i]);
		context->gl.PixelStorei(settings[i], i == 0);
	}
	if (context->is_es)
		is_read = read_through_framebuffer(context, kind, texture, size, pixels);
	else if (ask_level(context, kind, 0, GL_TEXTURE_DEPTH_SIZE))
		read_depth(context, kind, (size_t)size[0] * (size_t)size[1], pixels);
	else
		context->gl.GetTexImage(image_of(kind), 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
	for (size_t i = 0; i < 4; i++)
		context->gl.PixelStorei(settings[i], former[i]);
	context->gl.BindBuffer(GL_PIXEL_PACK_BUFFER, (GLuint)buffer);
	return !context_drop_error(context) && is_read;
}

static void write_texture(struct context *context, const struct kind *kind, GLint texture)
{
	struct snapshot *snapshot = context->snapshot;
	const GLint size[] = { ask_level(context, kind, 0, GL_TEXTURE_WIDTH),
			       ask_level(context, kind, 0, GL_TEXTURE_HEIGHT) };
	char room[16];
	GLint levels = size[0] > 0;
	while (levels && levels < MOST_LEVELS && kind->target != GL_TEXTURE_RECTANGLE &&
	       (size[0] | size[1]) >> levels && ask_level(context, kind, levels, GL_TEXTURE_WIDTH))
		levels++;
	text_add(&snapshot->parts, "texture\ttexture=%d\ttarget=%s", texture,
		 name_of_constant(kind->target, room));
	GLenum format = (GLenum)ask_level(context, kind, 0, GL_TEXTURE_INTERNAL_FORMAT);
	if (levels)
		text_add(&snapshot->parts, "\twidth=%d\theight=%d\tlevels=%d\tformat=%s", size[0],
			 size[1], levels, name_of_constant(format, room));
	size_t size_bytes = 4 * (size_t)size[0] * (size_t)size[1];
	bool is_flat = kind->target != GL_TEXTURE_3D && kind->target != GL_TEXTURE_2D_ARRAY;
	bool is_wanted = size_bytes && is_flat && parts_have_room(snapshot, size_bytes);
	uint8_t *pixels = is_wanted ? calloc(size_bytes, 1) : NULL;
	bool is_read = pixels && read_pixels(context, kind, texture, size, pixels);
	parts_end(snapshot, is_read ? pixels : NULL, size_bytes);
	free(pixels);
}

static void add_unit(struct context *context, const struct kind *kind, GLint unit, size_t *listed)
{
	context->gl.ActiveTexture(GL_TEXTURE0 + (GLenum)unit);
	GLint texture = context_integer(context, kind->binding);
	if (!texture || *listed == MOST_LISTED)
		return;
	text_add(&context->snapshot->line, "%s%d", (*listed)++ ? "," : "\ttextures=", texture);
	if (parts_is_new(context->snapshot, 't', texture))
		write_texture(context, kind, texture);
}

static void add_sampler(struct context *context, GLuint program, GLuint uniform, size_t *listed)
{
	char name[256] = "";
	GLint count = 0;
	GLenum type = 0;
	context->gl.GetActiveUniform(program, uniform, sizeof(name), NULL, &count, &type, name);
	for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
		GLint location =
			kind->sampler == type ? context->gl.GetUniformLocation(program, name) : -1;
		for (GLint element = 0; location >= 0 && element < count; element++) {
			GLint unit[16] = { 0 };
			context->gl.GetUniformiv(program, location + element, unit);
			add_unit(context, kind, unit[0], listed);
		}
	}
}

void textures_write(struct context *context, GLint program)
{
	GLint active = context_integer(context, GL_ACTIVE_TEXTURE);
	GLint uniforms = 0;
	size_t listed = 0;
	if (program)
		context->gl.GetProgramiv((GLuint)program, GL_ACTIVE_UNIFORMS, &uniforms);
	else if (!context->is_es &&
		 context->gl.IsEnabled(GL_TEXTURE_2D)) /* the fixed-function pipeline */
		add_unit(context, &kinds[0], active - GL_TEXTURE0, &listed);
	for (GLint i = 0; i < uniforms; i++)
		add_sampler(context, (GLuint)program, (GLuint)i, &listed);
	context->gl.ActiveTexture((GLenum)active);
}
