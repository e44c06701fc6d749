/* The hooks of EGL and GLX: swaps, and which context is current. */
#include "snapshot.h"

/* One swap function may call another. */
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
	if (--swaps_begun || !has_swapped)
		return;
	int saved_errno = errno;
	uint64_t frame = sender_count_frame();
	struct context *context = context_ready();
	bool had_snapshot = context && context->snapshot;
	if (had_snapshot)
		snapshot_finish(context, frame);
	sender_put(had_snapshot ? MESSAGE_SNAPSHOT_FRAME : MESSAGE_FRAME, (uintptr_t)surface, frame,
		   "", 0, 0);
	if (context && !context->in_pass)
		passes_on_swap(context, (uintptr_t)surface, frame);
	bool is_wanted = sender_takes_snapshot(true);
	if (is_wanted && context)
		snapshot_begin(context);
	else if (is_wanted)
		sender_put(MESSAGE_NOT_OPENGL, 0, 0, "", 0, 0);
	errno = saved_errno;
}

unsigned eglSwapBuffers(handle display, handle surface)
{
	before_swap();
	unsigned result = REAL(eglSwapBuffers)(display, surface);
	after_swap(surface, result);
	return result;
}

unsigned eglSwapBuffersWithDamageKHR(handle display, handle surface, const int *areas, int count)
{
	before_swap();
	unsigned result = REAL(eglSwapBuffersWithDamageKHR)(display, surface, areas, count);
	after_swap(surface, result);
	return result;
}

unsigned eglSwapBuffersWithDamageEXT(handle display, handle surface, const int *areas, int count)
{
	before_swap();
	unsigned result = REAL(eglSwapBuffersWithDamageEXT)(display, surface, areas, count);
	after_swap(surface, result);
	return result;
}

void glXSwapBuffers(handle display, handle surface)
{
	before_swap();
	REAL(glXSwapBuffers)(display, surface);
	after_swap(surface, true);
}

int64_t glXSwapBuffersMscOML(handle display, handle surface, int64_t target, int64_t divisor,
			     int64_t remainder)
{
	before_swap();
	int64_t result = REAL(glXSwapBuffersMscOML)(display, surface, target, divisor, remainder);
	after_swap(surface, result >= 0);
	return result;
}

unsigned eglMakeCurrent(handle display, handle draw, handle read, handle context)
{
	end_pass();
	unsigned result = REAL(eglMakeCurrent)(display, draw, read, context);
	if (result)
		context_enter(display, context, true);
	return result;
}

int glXMakeCurrent(handle display, handle surface, handle context)
{
	end_pass();
	int result = REAL(glXMakeCurrent)(display, surface, context);
	if (result)
		context_enter(display, context, false);
	return result;
}

int glXMakeContextCurrent(handle display, handle draw, handle read, handle context)
{
	end_pass();
	int result = REAL(glXMakeContextCurrent)(display, draw, read, context);
	if (result)
		context_enter(display, context, false);
	return result;
}

unsigned eglReleaseThread(void)
{
	end_pass();
	if (context_current() && context_current()->is_egl)
		context_leave();
	return REAL(eglReleaseThread)();
}

unsigned eglDestroyContext(handle display, handle context)
{
	if (context)
		context_destroy(display, context);
	return REAL(eglDestroyContext)(display, context);
}

unsigned eglTerminate(handle display)
{
	context_destroy(display, NULL);
	return REAL(eglTerminate)(display);
}

void glXDestroyContext(handle display, handle context)
{
	if (context)
		context_destroy(display, context);
	REAL(glXDestroyContext)(display, context);
}
