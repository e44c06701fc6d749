/* Lists the functions of EGL, GLX and GL that our library intercepts, and finds the real ones.
 * The folders linux and android each do that in their own way. */
#pragma once

#include "frames/helper/sender.h"

#define GLAPI extern EXPORTED
#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

/* Every display, surface and context is a pointer, or a number of the same size. */
typedef void *handle;

EXPORTED void *eglGetProcAddress(const char *name);
EXPORTED void *glXGetProcAddress(const char *name);
EXPORTED void *glXGetProcAddressARB(const char *name);
EXPORTED unsigned eglSwapBuffers(handle display, handle surface);
EXPORTED unsigned eglSwapBuffersWithDamageKHR(handle display, handle surface, const int *areas,
					      int count);
EXPORTED unsigned eglSwapBuffersWithDamageEXT(handle display, handle surface, const int *areas,
					      int count);
EXPORTED void glXSwapBuffers(handle display, handle surface);
EXPORTED int64_t glXSwapBuffersMscOML(handle display, handle surface, int64_t target,
				      int64_t divisor, int64_t remainder);
EXPORTED unsigned eglMakeCurrent(handle display, handle draw, handle read, handle context);
EXPORTED unsigned eglReleaseThread(void);
EXPORTED unsigned eglDestroyContext(handle display, handle context);
EXPORTED unsigned eglTerminate(handle display);
EXPORTED int glXMakeCurrent(handle display, handle surface, handle context);
EXPORTED int glXMakeContextCurrent(handle display, handle draw, handle read, handle context);
EXPORTED void glXDestroyContext(handle display, handle context);
EXPORTED void glBindFramebufferEXT(GLenum target, GLuint framebuffer);
EXPORTED void glBegin(GLenum mode);
EXPORTED void glEnd(void);
EXPORTED void glNewList(GLuint list, GLenum mode);
EXPORTED void glEndList(void);
EXPORTED void glCallList(GLuint list);
EXPORTED void glDrawElementsInstancedEXT(GLenum mode, GLsizei count, GLenum type,
					 const void *indices, GLsizei primcount);

// clang-format off
#define LOOKUP_HOOKS(X) X(eglGetProcAddress) X(glXGetProcAddress) X(glXGetProcAddressARB)
#define HOOKS(X) \
	X(eglSwapBuffers) X(eglSwapBuffersWithDamageKHR) X(eglSwapBuffersWithDamageEXT) \
	X(glXSwapBuffers) X(glXSwapBuffersMscOML) \
	X(eglMakeCurrent) X(eglReleaseThread) X(eglDestroyContext) X(eglTerminate) \
	X(glXMakeCurrent) X(glXMakeContextCurrent) X(glXDestroyContext) \
	X(glBindFramebuffer) X(glBindFramebufferEXT) X(glFlush) X(glFinish) X(glGetError) \
	X(glLinkProgram) X(glProgramBinary) X(glBegin) X(glEnd) X(glNewList) X(glEndList) X(glCallList) \
	X(glClear) X(glClearBufferfv) X(glClearBufferfi) X(glBlitFramebuffer) X(glDispatchCompute) \
	X(glDrawArrays) X(glDrawArraysInstanced) X(glDrawArraysInstancedARB) X(glDrawArraysInstancedEXT) \
	X(glDrawArraysInstancedBaseInstance) X(glDrawArraysIndirect) \
	X(glDrawElements) X(glDrawElementsInstanced) X(glDrawElementsInstancedARB) \
	X(glDrawElementsInstancedEXT) X(glDrawElementsBaseVertex) X(glDrawElementsInstancedBaseVertex) \
	X(glDrawElementsInstancedBaseInstance) X(glDrawElementsInstancedBaseVertexBaseInstance) \
	X(glDrawRangeElements) X(glDrawRangeElementsBaseVertex) X(glDrawElementsIndirect) \
	X(glMultiDrawArrays) X(glMultiDrawElements) X(glMultiDrawElementsBaseVertex) \
	X(glMultiDrawArraysIndirect) X(glMultiDrawElementsIndirect)
// clang-format on

#define HOOK_CONSTANT(name) HOOK_##name,
enum hook {
	HOOKS(HOOK_CONSTANT) LOOKUP_HOOKS(HOOK_CONSTANT) HOOK_COUNT
};

struct named_hook {
	const char *name;
	void *ours;
};
#define NAMED_HOOK(name) { #name, (void *)(name) },

/*
 * Returns the real function. If there is none, returns a function that does nothing and returns 0.
 */
void *hooks_real(enum hook hook);
#define REAL(name) ((__typeof__(&(name)))hooks_real(HOOK_##name))
/* Defines a hook that calls `action`, and then leaves the rest to the real function. */
#define BEFORE(type, name, parameters, arguments, action) \
	type name parameters                              \
	{                                                 \
		action;                                   \
		return REAL(name) arguments;              \
	}
/* Returns the real version of any GL function, or NULL if there is none. */
void *hooks_load(bool by_egl, const char *name);
