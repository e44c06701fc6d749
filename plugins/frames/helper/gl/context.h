/* Our state for each GL context. Only the thread on which a context is current uses its state. */
#pragma once

#include "frames/helper/parts.h"
#include "hooks.h"

#define MOST_PASSES 512 /* passes whose times the GPU has not reported yet */

/* The GL functions that we call. The second argument is the suffix that the name has in GLES. */
// clang-format off
#define GL_FUNCTIONS(X) \
	X(GetIntegerv, "") X(GetInteger64v, "") X(GetString, "") X(GetStringi, "") X(GetError, "") \
	X(GenQueries, "") X(DeleteQueries, "") X(BeginQuery, "") X(EndQuery, "") X(GetQueryiv, "") \
	X(GetQueryObjectuiv, "") X(QueryCounter, "EXT") X(GetQueryObjectui64v, "EXT") \
	X(IsProgram, "") X(GetProgramiv, "") X(GetAttachedShaders, "") X(GetShaderiv, "") \
	X(GetShaderSource, "") X(GetActiveUniform, "") X(GetUniformLocation, "") X(GetUniformiv, "") \
	X(GetActiveAttrib, "") X(GetAttribLocation, "") X(GetVertexAttribiv, "") \
	X(GetVertexAttribPointerv, "") X(GetIntegeri_v, "") X(GetInteger64i_v, "") X(IsEnabled, "") \
	X(ActiveTexture, "") X(GetTexLevelParameteriv, "") X(GetTexImage, "") X(PixelStorei, "") \
	X(BindBuffer, "") X(GetBufferParameteriv, "") X(GetBufferSubData, "") X(MapBufferRange, "") \
	X(UnmapBuffer, "") X(GenFramebuffers, "") X(DeleteFramebuffers, "") X(BindFramebuffer, "") \
	X(FramebufferTexture2D, "") X(CheckFramebufferStatus, "") X(ReadPixels, "") \
	X(ReadBuffer, "") X(GetFramebufferAttachmentParameteriv, "") X(BlitFramebuffer, "") \
	X(GenRenderbuffers, "") X(DeleteRenderbuffers, "") X(BindRenderbuffer, "") X(BindTexture, "") \
	X(RenderbufferStorage, "") X(FramebufferRenderbuffer, "") X(GetRenderbufferParameteriv, "") \
	X(GetTextureLevelParameteriv, "") X(Enable, "") X(Disable, "") X(Finish, "") X(GetFloatv, "") \
	X(GetActiveUniformsiv, "") X(GetActiveUniformBlockiv, "") X(GetActiveUniformBlockName, "") \
	X(GetUniformBlockIndex, "") X(UniformBlockBinding, "") X(GetUniformfv, "") X(GetUniformuiv, "") \
	X(CreateProgram, "") X(DeleteProgram, "") X(CreateShader, "") X(DeleteShader, "") \
	X(ShaderSource, "") X(CompileShader, "") X(GetShaderInfoLog, "") X(AttachShader, "") \
	X(BindAttribLocation, "") X(LinkProgram, "") X(GetProgramInfoLog, "") X(UseProgram, "") \
	X(GetProgramInterfaceiv, "") X(GetProgramResourceName, "") X(GetFragDataLocation, "") \
	X(BindFragDataLocation, "") X(GetPerfMonitorGroupsAMD, "") X(GetPerfMonitorCountersAMD, "") \
	X(GetPerfMonitorCounterStringAMD, "") X(GetPerfMonitorCounterInfoAMD, "") \
	X(GenPerfMonitorsAMD, "") X(DeletePerfMonitorsAMD, "") X(SelectPerfMonitorCountersAMD, "") \
	X(BeginPerfMonitorAMD, "") X(EndPerfMonitorAMD, "") X(GetPerfMonitorCounterDataAMD, "")
// clang-format on
#define GL_MEMBER(name, suffix) __typeof__(&gl##name) name; // NOLINT(bugprone-macro-parentheses)

struct pass {
	GLuint queries[2];
	GLint framebuffer, width, height;
	bool is_flush;
	uint64_t surface, frame; /* these are set at the swap */
};

struct context {
	struct context *next;
	handle display, name, surface;
	uint64_t serial;
	bool is_egl, is_current, is_destroyed;

	bool is_known; /* the members below are filled in at the first use */
	bool is_es, has_timer, has_statistics, has_query_buffers, has_counters;
	bool is_software;
	int version; /* 32 means 3.2; 0 means that the version is too old for us */
	struct {
		GL_FUNCTIONS(GL_MEMBER)
	} gl;

	bool in_primitive, in_list; /* inside glBegin or glNewList, where we must not call GL */
	GLenum error;               /* an error of the program's that we have taken from GL */

	struct pass passes[MOST_PASSES];
	size_t first_pass, pass_count;
	bool in_pass, is_timing, has_dropped;
	int64_t offset_ns, compared_ns; /* the offset converts the GPU's clock to ours */

	struct map variants; /* for each program, its copy with edited shaders */

	/* These are used while a snapshot is taken. */
	struct snapshot *snapshot;
	struct buffer line; /* the part of the draw that is running */
	GLuint queries[4], monitor;
	GLint last_framebuffer;
	bool counts_invocations;
};

/* Returns the current context if we may call GL now, and otherwise NULL. */
struct context *context_ready(void);
/* Returns the current context, or NULL if there is none. */
struct context *context_current(void);
void context_leave(void);
void context_enter(handle display, handle surface, handle name, bool is_egl);
/* Forgets a context. If `name` is NULL, forgets all the contexts of the display. */
void context_destroy(handle display, handle name);

/* Whether the version is at least the first one in GL, or the second one in GLES. */
static inline bool context_is_at_least(const struct context *context, int in_gl, int in_es)
{
	return context->version >= (context->is_es ? in_es : in_gl);
}
#define NEVER INT_MAX /* a version */

GLint context_integer(const struct context *context, GLenum name);
/*
 * Call context_keep_error before our own GL calls that can fail, to save the program's pending
 * error. Call context_drop_error after them; it returns whether any of our calls failed.
 */
void context_keep_error(struct context *context);
bool context_drop_error(struct context *context);
/* While a query buffer is bound, asking for a query's result would write into that buffer. */
bool context_may_read_queries(const struct context *context);
