/* The hooks for GL calls. Outside a snapshot, only the first draw of a pass does any real work. */
#include "frames/helper/frames.h"
#include "passes.h"
#include "snapshot.h"
#include "variants.h"

/* What is left to do after the real draw. */
struct running_draw {
	struct context *context;
	struct swapped_program program;
	bool is_in_snapshot;
};

static struct running_draw before_draw(const struct draw *draw)
{
	struct context *context = context_ready();
	struct running_draw running = { .context = context };
	if (!context)
		return running;
	if (!context->in_pass) {
		/* No swap comes before the first frame, so its snapshot has to begin here. */
		if (!context->snapshot && frames_follow(API_OPENGL))
			snapshot_begin(context, frames_begin_snapshot(false));
		passes_on_draw(context);
	}
	if (draw->kind != DRAW_NO_PROGRAM && replacements_exist())
		running.program = variants_swap_in(context);
	running.is_in_snapshot =
		context->snapshot && snapshot_before_draw(context, draw, running.program);
	return running;
}

static void after_draw(struct running_draw running)
{
	if (running.is_in_snapshot && running.context->snapshot)
		snapshot_after_draw(running.context, running.program);
	if (running.program.variant)
		running.context->gl.UseProgram(running.program.own);
}

#define DRAW(name, parameters, arguments, ...)                                                   \
	void name parameters                                                                     \
	{                                                                                        \
		struct running_draw running = before_draw(&(struct draw){ #name, __VA_ARGS__ }); \
		REAL(name) arguments; /* NOLINT(bugprone-macro-parentheses) */                   \
		after_draw(running);                                                             \
	}
#define ARRAYS(many) DRAW_ARRAYS, mode, count, many, .first = first
#define ELEMENTS(many, base) DRAW_ELEMENTS, mode, count, many, base, type, .indices = indices
#define ARRAYS_ARE GLenum mode, GLint first, GLsizei count
#define ELEMENTS_ARE GLenum mode, GLsizei count, GLenum type, const void *indices
#define RANGE_IS \
	GLenum mode, GLuint start, GLuint end, GLsizei count, GLenum type, const void *indices

static int64_t sum(const GLsizei *counts, GLsizei count)
{
	const struct context *context = context_current();
	int64_t total = 0;
	for (GLsizei i = 0; context && context->snapshot && counts && i < count; i++)
		total += counts[i];
	return total;
}

// clang-format off
DRAW(glClear, (GLbitfield mask), (mask), .kind = DRAW_NO_PROGRAM)
DRAW(glClearBufferfv, (GLenum buffer, GLint drawbuffer, const GLfloat *value), (buffer, drawbuffer, value),
     .kind = DRAW_NO_PROGRAM)
DRAW(glClearBufferfi, (GLenum buffer, GLint drawbuffer, GLfloat depth, GLint stencil),
     (buffer, drawbuffer, depth, stencil), .kind = DRAW_NO_PROGRAM)
DRAW(glBlitFramebuffer, (GLint srcX0, GLint srcY0, GLint srcX1, GLint srcY1, GLint dstX0, GLint dstY0,
			 GLint dstX1, GLint dstY1, GLbitfield mask, GLenum filter),
     (srcX0, srcY0, srcX1, srcY1, dstX0, dstY0, dstX1, dstY1, mask, filter), .kind = DRAW_NO_PROGRAM)
DRAW(glDispatchCompute, (GLuint num_groups_x, GLuint num_groups_y, GLuint num_groups_z),
     (num_groups_x, num_groups_y, num_groups_z), .kind = DRAW_NO_MODE)
DRAW(glCallList, (GLuint list), (list), .kind = DRAW_NO_MODE)

DRAW(glDrawArrays, (ARRAYS_ARE), (mode, first, count), ARRAYS(1))
DRAW(glDrawArraysInstanced, (ARRAYS_ARE, GLsizei instancecount), (mode, first, count, instancecount),
     ARRAYS(instancecount))
DRAW(glDrawArraysInstancedARB, (ARRAYS_ARE, GLsizei primcount), (mode, first, count, primcount),
     ARRAYS(primcount))
DRAW(glDrawArraysInstancedEXT, (ARRAYS_ARE, GLsizei primcount), (mode, first, count, primcount),
     ARRAYS(primcount))
DRAW(glDrawArraysInstancedBaseInstance, (ARRAYS_ARE, GLsizei instancecount, GLuint baseinstance),
     (mode, first, count, instancecount, baseinstance), ARRAYS(instancecount),
     .first_instance = baseinstance)

DRAW(glDrawElements, (ELEMENTS_ARE), (mode, count, type, indices), ELEMENTS(1, 0))
DRAW(glDrawElementsInstanced, (ELEMENTS_ARE, GLsizei instancecount),
     (mode, count, type, indices, instancecount), ELEMENTS(instancecount, 0))
DRAW(glDrawElementsInstancedARB, (ELEMENTS_ARE, GLsizei primcount),
     (mode, count, type, indices, primcount), ELEMENTS(primcount, 0))
DRAW(glDrawElementsInstancedEXT, (ELEMENTS_ARE, GLsizei primcount),
     (mode, count, type, indices, primcount), ELEMENTS(primcount, 0))
DRAW(glDrawElementsBaseVertex, (ELEMENTS_ARE, GLint basevertex),
     (mode, count, type, indices, basevertex), ELEMENTS(1, basevertex))
DRAW(glDrawElementsInstancedBaseVertex, (ELEMENTS_ARE, GLsizei instancecount, GLint basevertex),
     (mode, count, type, indices, instancecount, basevertex), ELEMENTS(instancecount, basevertex))
DRAW(glDrawElementsInstancedBaseInstance, (ELEMENTS_ARE, GLsizei instancecount, GLuint baseinstance),
     (mode, count, type, indices, instancecount, baseinstance), ELEMENTS(instancecount, 0),
     .first_instance = baseinstance)
DRAW(glDrawElementsInstancedBaseVertexBaseInstance,
     (ELEMENTS_ARE, GLsizei instancecount, GLint basevertex, GLuint baseinstance),
     (mode, count, type, indices, instancecount, basevertex, baseinstance),
     ELEMENTS(instancecount, basevertex), .first_instance = baseinstance)
DRAW(glDrawRangeElements, (RANGE_IS), (mode, start, end, count, type, indices), ELEMENTS(1, 0))
DRAW(glDrawRangeElementsBaseVertex, (RANGE_IS, GLint basevertex),
     (mode, start, end, count, type, indices, basevertex), ELEMENTS(1, basevertex))

DRAW(glMultiDrawArrays, (GLenum mode, const GLint *first, const GLsizei *count, GLsizei drawcount),
     (mode, first, count, drawcount), DRAW_MANY_ARRAYS, mode, sum(count, drawcount), .instances = 1)
DRAW(glMultiDrawElements,
     (GLenum mode, const GLsizei *count, GLenum type, const void *const *indices, GLsizei drawcount),
     (mode, count, type, indices, drawcount), DRAW_MANY_ELEMENTS, mode, sum(count, drawcount),
     .instances = 1)
DRAW(glMultiDrawElementsBaseVertex, (GLenum mode, const GLsizei *count, GLenum type,
				     const void *const *indices, GLsizei drawcount, const GLint *basevertex),
     (mode, count, type, indices, drawcount, basevertex), DRAW_MANY_ELEMENTS, mode,
     sum(count, drawcount), .instances = 1)
DRAW(glDrawArraysIndirect, (GLenum mode, const void *indirect), (mode, indirect), DRAW_UNCOUNTED,
     .mode = mode)
DRAW(glDrawElementsIndirect, (GLenum mode, GLenum type, const void *indirect), (mode, type, indirect),
     DRAW_UNCOUNTED, .mode = mode)
DRAW(glMultiDrawArraysIndirect, (GLenum mode, const void *indirect, GLsizei drawcount, GLsizei stride),
     (mode, indirect, drawcount, stride), DRAW_UNCOUNTED, .mode = mode)
DRAW(glMultiDrawElementsIndirect,
     (GLenum mode, GLenum type, const void *indirect, GLsizei drawcount, GLsizei stride),
     (mode, type, indirect, drawcount, stride), DRAW_UNCOUNTED, .mode = mode)
// clang-format on

static _Thread_local struct running_draw drawing;

void glBegin(GLenum mode)
{
	struct running_draw running =
		before_draw(&(struct draw){ "glBegin", DRAW_UNCOUNTED, .mode = mode });
	drawing = running.context ? running : drawing;
	REAL(glBegin)(mode);
	if (context_current())
		context_current()->in_primitive = true;
}

void glEnd(void)
{
	REAL(glEnd)();
	if (context_current())
		context_current()->in_primitive = false;
	if (drawing.context == context_current())
		after_draw(drawing);
	drawing = (struct running_draw){ 0 };
}

void glNewList(GLuint list, GLenum mode)
{
	REAL(glNewList)(list, mode);
	if (context_current())
		context_current()->in_list = true;
}

void glEndList(void)
{
	REAL(glEndList)();
	if (context_current())
		context_current()->in_list = false;
}

static void before_binding(GLenum target, GLuint framebuffer)
{
	struct context *context = context_ready();
	if (context && context->in_pass && target != GL_READ_FRAMEBUFFER &&
	    !passes_is_on(context, framebuffer))
		passes_end(context);
}

static void before_flush(void)
{
	if (context_ready())
		passes_on_flush(context_current());
}

BEFORE(void, glBindFramebuffer, (GLenum target, GLuint framebuffer), (target, framebuffer),
       before_binding(target, framebuffer))
BEFORE(void, glBindFramebufferEXT, (GLenum target, GLuint framebuffer), (target, framebuffer),
       before_binding(target, framebuffer))
BEFORE(void, glFlush, (void), (), before_flush())
BEFORE(void, glFinish, (void), (), before_flush())
