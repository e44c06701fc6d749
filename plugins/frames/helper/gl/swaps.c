/* The hooks for EGL and GLX calls. They follow buffer swaps, and changes of the current context. */
#include "frames/helper/frames.h"
#include "passes.h"
#include "snapshot.h"

/* One swap function may call another, and only the outermost call counts as a frame. */
static _Thread_local unsigned swaps_begun;

static void end_pass(void)
{
	struct context *context =
		context_current() && context_current()->in_pass ? context_ready() : NULL;
	if (context)
		passes_end(context);
}

static void before_swap(void)
{
	if (!swaps_begun++)
		end_pass();
}

static void after_swap(handle surface, bool has_swapped)
{
	if (--swaps_begun || !has_swapped || !frames_follow(API_OPENGL))
		return;
	int saved_errno = errno;
	uint64_t frame = frames_count();
	struct context *context = context_ready();
	bool had_snapshot = context && context->snapshot;
	if (had_snapshot)
		snapshot_finish(context, frame);
	frames_end((uintptr_t)surface, frame, had_snapshot);
	if (context && !context->in_pass)
		passes_on_swap(context, (uintptr_t)surface, frame);
	struct snapshot *next = frames_begin_snapshot(true);
	if (next && context) {
		snapshot_begin(context, next);
	} else if (next) {
		sender_put(MESSAGE_OLD_OPENGL, 0, 0, "", 0, 0);
		parts_free(next);
	}
	errno = saved_errno;
}

/*
 * Defines a hook that calls `before`, then the real function, and then `after`, which can use
 * `result`.
 */
#define WRAP(type, name, parameters, arguments, before, after) \
	type name parameters                                   \
	{                                                      \
		before();                                      \
		type result = REAL(name) arguments;            \
		after;                                         \
		return result;                                 \
	}

static void after_make_current(bool has_worked, handle display, handle surface, handle context,
			       bool is_egl)
{
	if (has_worked)
		context_enter(display, surface, context, is_egl);
}

WRAP(unsigned, eglSwapBuffers, (handle display, handle surface), (display, surface), before_swap,
     after_swap(surface, result))
WRAP(unsigned, eglSwapBuffersWithDamageKHR,
     (handle display, handle surface, const int *areas, int count),
     (display, surface, areas, count), before_swap, after_swap(surface, result))
WRAP(unsigned, eglSwapBuffersWithDamageEXT,
     (handle display, handle surface, const int *areas, int count),
     (display, surface, areas, count), before_swap, after_swap(surface, result))
WRAP(int64_t, glXSwapBuffersMscOML,
     (handle display, handle surface, int64_t target, int64_t divisor, int64_t remainder),
     (display, surface, target, divisor, remainder), before_swap, after_swap(surface, result >= 0))
WRAP(unsigned, eglMakeCurrent, (handle display, handle draw, handle read, handle context),
     (display, draw, read, context), end_pass,
     after_make_current(result, display, draw, context, true))
WRAP(int, glXMakeCurrent, (handle display, handle surface, handle context),
     (display, surface, context), end_pass,
     after_make_current(result, display, surface, context, false))
WRAP(int, glXMakeContextCurrent, (handle display, handle draw, handle read, handle context),
     (display, draw, read, context), end_pass,
     after_make_current(result, display, draw, context, false))

void glXSwapBuffers(handle display, handle surface)
{
	before_swap();
	REAL(glXSwapBuffers)(display, surface);
	after_swap(surface, true);
}

unsigned eglReleaseThread(void)
{
	end_pass();
	if (context_current() && context_current()->is_egl)
		context_leave();
	return REAL(eglReleaseThread)();
}

static void before_destroy(handle display, handle context)
{
	if (context)
		context_destroy(display, context);
}

BEFORE(unsigned, eglDestroyContext, (handle display, handle context), (display, context),
       before_destroy(display, context))
BEFORE(void, glXDestroyContext, (handle display, handle context), (display, context),
       before_destroy(display, context))
BEFORE(unsigned, eglTerminate, (handle display), (display), context_destroy(display, NULL))
