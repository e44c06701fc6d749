#include "target.h"

#include "readback.h"

#define EGL_HEIGHT 0x3056
#define EGL_WIDTH 0x3057
#define GLX_WIDTH 0x801d
#define GLX_HEIGHT 0x801e

struct attachment {
	GLint width, height, format;
};

static GLint ask(const struct context *context, GLenum attachment, GLenum name)
{
	GLint value = 0;
	context->gl.GetFramebufferAttachmentParameteriv(GL_DRAW_FRAMEBUFFER, attachment, name,
							&value);
	return value;
}

/* The two functions take the same arguments. */
static struct attachment measure_window(const struct context *context)
{
	struct attachment window = { 0 };
	void (*query)(handle, handle, int, GLint *) = hooks_load(
		context->is_egl, context->is_egl ? "eglQuerySurface" : "glXQueryDrawable");
	if (query && context->surface) {
		query(context->display, context->surface, context->is_egl ? EGL_WIDTH : GLX_WIDTH,
		      &window.width);
		query(context->display, context->surface, context->is_egl ? EGL_HEIGHT : GLX_HEIGHT,
		      &window.height);
	}
	return window;
}

static struct attachment measure_renderbuffer(const struct context *context, GLuint name)
{
	struct attachment found = { 0 };
	GLint former = context_integer(context, GL_RENDERBUFFER_BINDING);
	context->gl.BindRenderbuffer(GL_RENDERBUFFER, name);
	context->gl.GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_WIDTH,
					       &found.width);
	context->gl.GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_HEIGHT,
					       &found.height);
	context->gl.GetRenderbufferParameteriv(GL_RENDERBUFFER, GL_RENDERBUFFER_INTERNAL_FORMAT,
					       &found.format);
	context->gl.BindRenderbuffer(GL_RENDERBUFFER, (GLuint)former);
	return found;
}

/* Before GL 4.5, a texture's kind cannot be asked for, and we assume a plain one. */
static struct attachment measure_texture(struct context *context, GLuint name, GLint level)
{
	static const GLenum names[] = { GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT,
					GL_TEXTURE_INTERNAL_FORMAT };
	GLint values[COUNT_OF(names)] = { 0 };
	bool by_name = context_is_at_least(context, 45, NEVER);
	GLint former = context_integer(context, GL_TEXTURE_BINDING_2D);
	context_drop_error(context);
	if (!by_name)
		context->gl.BindTexture(GL_TEXTURE_2D, name);
	bool can_ask = !context_drop_error(context) && context_is_at_least(context, 30, 31);
	for (size_t i = 0; can_ask && i < COUNT_OF(names); i++)
		(by_name ? context->gl.GetTextureLevelParameteriv
			 : context->gl.GetTexLevelParameteriv)(by_name ? name : GL_TEXTURE_2D,
							       level, names[i], &values[i]);
	context->gl.BindTexture(GL_TEXTURE_2D, (GLuint)former);
	return (struct attachment){ values[0], values[1], values[2] };
}

/* Returns 0 if the attachment is empty. */
static GLuint name_in(const struct context *context, GLenum attachment, GLint kind)
{
	bool has_kind = attachment &&
			ask(context, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == kind;
	return has_kind ? (GLuint)ask(context, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME)
			: 0;
}

/* If the size cannot be found, the picture reaches as far as the viewport. */
static struct attachment measure(struct context *context, GLint framebuffer, GLenum attachment)
{
	GLuint renderbuffer = framebuffer ? name_in(context, attachment, GL_RENDERBUFFER) : 0;
	struct attachment found =
		!framebuffer   ? measure_window(context)
		: renderbuffer ? measure_renderbuffer(context, renderbuffer)
			       : measure_texture(context, name_in(context, attachment, GL_TEXTURE),
						 ask(context, attachment,
						     GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL));
	GLint viewport[4] = { 0 };
	context->gl.GetIntegerv(GL_VIEWPORT, viewport);
	if (found.width <= 0)
		found = (struct attachment){ MAX(viewport[0] + viewport[2], 0),
					     MAX(viewport[1] + viewport[3], 0), 0 };
	return found;
}

static void set_enabled(const struct context *context, GLenum setting, bool is_on)
{
	(is_on ? context->gl.Enable : context->gl.Disable)(setting);
}

/* A buffer with several samples for each pixel cannot be read, so it is resolved into one of ours.
 */
static bool read_resolved(struct context *context, struct picture picture, struct pixel_type type,
			  struct attachment source)
{
	bool is_depth = type.format == GL_DEPTH_COMPONENT;
	GLuint framebuffer = 0;
	GLuint renderbuffer = 0;
	GLint former = context_integer(context, GL_RENDERBUFFER_BINDING);
	bool had_scissors = context->gl.IsEnabled(GL_SCISSOR_TEST);
	context->gl.GenRenderbuffers(1, &renderbuffer);
	context->gl.BindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
	context->gl.RenderbufferStorage(GL_RENDERBUFFER, (GLenum)source.format, source.width,
					source.height);
	context->gl.BindRenderbuffer(GL_RENDERBUFFER, (GLuint)former);
	context->gl.GenFramebuffers(1, &framebuffer);
	context->gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
	context->gl.FramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER,
					    is_depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0,
					    GL_RENDERBUFFER, renderbuffer);
	set_enabled(context, GL_SCISSOR_TEST, false);
	context->gl.BlitFramebuffer(
		0, 0, source.width, source.height, 0, 0, source.width, source.height,
		is_depth ? GL_DEPTH_BUFFER_BIT : GL_COLOR_BUFFER_BIT, GL_NEAREST);
	set_enabled(context, GL_SCISSOR_TEST, had_scissors);
	context->gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
	bool is_read = !context_drop_error(context) && readback_picture(context, picture, type, 0);
	context->gl.BindFramebuffer(GL_FRAMEBUFFER, (GLuint)picture.name);
	context->gl.DeleteFramebuffers(1, &framebuffer);
	context->gl.DeleteRenderbuffers(1, &renderbuffer);
	return is_read;
}

static bool is_attached(const struct context *context, GLenum attachment)
{
	return name_in(context, attachment, GL_TEXTURE) ||
	       name_in(context, attachment, GL_RENDERBUFFER);
}

static bool read_target(struct context *context, GLint framebuffer)
{
	GLenum attachment = (GLenum)context_integer(context, GL_DRAW_BUFFER0);
	bool is_depth = framebuffer && !is_attached(context, attachment);
	if (is_depth)
		attachment = GL_DEPTH_ATTACHMENT;
	if (!attachment || (is_depth && !is_attached(context, attachment)))
		return false;
	struct attachment source = measure(context, framebuffer, attachment);
	struct pixel_type type = readback_choose(
		context,
		framebuffer ? ask(context, attachment, GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE)
			    : 0,
		framebuffer ? ask(context, attachment, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE) : 0,
		is_depth);
	struct picture picture = { true, (GLuint)framebuffer, .width = (uint32_t)source.width,
				   (uint32_t)source.height };
	GLint former = context_integer(context, GL_READ_BUFFER);
	context->gl.ReadBuffer(is_depth ? GL_NONE : attachment);
	bool is_read = framebuffer && context_integer(context, GL_SAMPLE_BUFFERS)
			       ? source.format && read_resolved(context, picture, type, source)
			       : readback_picture(context, picture, type, 0);
	context->gl.ReadBuffer((GLenum)former);
	return is_read;
}

void target_write(struct context *context)
{
	GLint framebuffer = context_integer(context, GL_DRAW_FRAMEBUFFER_BINDING);
	GLint former = context_integer(context, GL_READ_FRAMEBUFFER_BINDING);
	context->gl.BindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)framebuffer);
	if (!read_target(context, framebuffer))
		parts_note(
			context->snapshot,
			"Framebuffer %d has no pictures, because GL does not let lanetop read it.",
			framebuffer);
	context->gl.BindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)former);
	GLint count = framebuffer ? context_integer(context, GL_MAX_DRAW_BUFFERS) : -1;
	for (GLint i = 0; i <= count; i++) {
		GLenum attachment =
			i < count ? (GLenum)context_integer(context, GL_DRAW_BUFFER0 + (GLenum)i)
				  : GL_DEPTH_ATTACHMENT;
		parts_mark_changed(context->snapshot, name_in(context, attachment, GL_TEXTURE));
	}
}
