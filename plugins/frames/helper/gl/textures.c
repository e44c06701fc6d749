/*
 * Describes each texture. Its pixels are copied when the snapshot first uses it, and again after
 * the frame has drawn into it.
 */
#include "textures.h"

#include "constants.h"
#include "readback.h"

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
	if (context_is_at_least(context, 30, 31))
		context->gl.GetTexLevelParameteriv(image_of(kind), level, name, &value);
	return value;
}

/* GLES can read a texture only by attaching it to a framebuffer. */
static bool read_through_framebuffer(struct context *context, const struct kind *kind,
				     struct picture picture, struct pixel_type type)
{
	GLint former = context_integer(context, GL_READ_FRAMEBUFFER_BINDING);
	GLuint framebuffer = 0;
	context->gl.GenFramebuffers(1, &framebuffer);
	context->gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
	context->gl.FramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, image_of(kind),
					 (GLuint)picture.name, (GLint)picture.level);
	bool is_read = context->gl.CheckFramebufferStatus(GL_READ_FRAMEBUFFER) ==
			       GL_FRAMEBUFFER_COMPLETE &&
		       readback_picture(context, picture, type, 0);
	context->gl.BindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)former);
	context->gl.DeleteFramebuffers(1, &framebuffer);
	return is_read;
}

static GLint count_levels(const struct context *context, const struct kind *kind)
{
	GLint longest = ask_level(context, kind, 0, GL_TEXTURE_WIDTH) |
			ask_level(context, kind, 0, GL_TEXTURE_HEIGHT);
	GLint levels = longest > 0;
	while (levels && levels < MOST_LEVELS && kind->target != GL_TEXTURE_RECTANGLE &&
	       longest >> levels && ask_level(context, kind, levels, GL_TEXTURE_WIDTH))
		levels++;
	return levels;
}

static void write_pixels(struct context *context, const struct kind *kind, GLint texture)
{
	struct pixel_type type =
		readback_choose(context, ask_level(context, kind, 0, GL_TEXTURE_RED_TYPE),
				ask_level(context, kind, 0, GL_TEXTURE_RED_SIZE),
				ask_level(context, kind, 0, GL_TEXTURE_DEPTH_SIZE));
	GLint levels = count_levels(context, kind);
	bool is_read =
		levels && kind->target != GL_TEXTURE_3D && kind->target != GL_TEXTURE_2D_ARRAY;
	for (GLint level = 0; is_read && level < levels; level++) {
		struct picture picture = {
			.name = (GLuint)texture,
			.level = (uint32_t)level,
			(uint32_t)ask_level(context, kind, level, GL_TEXTURE_WIDTH),
			(uint32_t)ask_level(context, kind, level, GL_TEXTURE_HEIGHT)
		};
		is_read = context->is_es ? read_through_framebuffer(context, kind, picture, type)
					 : readback_picture(context, picture, type, image_of(kind));
	}
	if (!is_read)
		parts_note(context->snapshot,
			   "The pixels of texture %d are missing, because lanetop cannot read a "
			   "texture of its kind or format.",
			   texture);
}

static void describe(struct context *context, const struct kind *kind, GLint texture)
{
	struct buffer *parts = &context->snapshot->parts;
	char room[CONSTANT_BYTES];
	GLint levels = count_levels(context, kind);
	buffer_printf(parts, "texture\ttexture=%d\ttarget=%s", texture,
		      name_of_constant(kind->target, room));
	if (levels)
		buffer_printf(parts, "\twidth=%d\theight=%d\tlevels=%d\tformat=%s",
			      ask_level(context, kind, 0, GL_TEXTURE_WIDTH),
			      ask_level(context, kind, 0, GL_TEXTURE_HEIGHT), levels,
			      name_of_constant((GLenum)ask_level(context, kind, 0,
								 GL_TEXTURE_INTERNAL_FORMAT),
					       room));
	parts_end(context->snapshot, NULL, 0);
}

static void add_unit(struct context *context, const struct kind *kind, GLint unit, size_t *listed)
{
	context->gl.ActiveTexture(GL_TEXTURE0 + (GLenum)unit);
	GLint texture = context_integer(context, kind->binding);
	if (!texture || *listed == MOST_LISTED)
		return;
	buffer_printf(&context->line, "%s%d", (*listed)++ ? "," : "\ttextures=", texture);
	if (parts_is_new(context->snapshot, 't', texture))
		describe(context, kind, texture);
	if (parts_is_new(context->snapshot, NEW_CONTENT, texture))
		write_pixels(context, kind, texture);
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
