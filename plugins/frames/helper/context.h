/* What we keep for each GL context. Only the thread that it is current on uses it. */
#ifndef HELPER_CONTEXT_H
#define HELPER_CONTEXT_H

#include "hooks.h"

#define MOST_PASSES 512 /* whose times the GPU has yet to give */

/* The second name is that of GLES, where it differs. */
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
	X(FramebufferTexture2D, "") X(CheckFramebufferStatus, "") X(ReadPixels, "")
// clang-format on
#define GL_MEMBER(name, suffix) __typeof__(&gl##name) name; // NOLINT(bugprone-macro-parentheses)

struct pass {
	GLuint queries[2];
	GLint framebuffer, width, height;
	bool is_flush;
	uint64_t surface, frame; /* from its swap on */
};

struct context {
	struct context *next;
	handle display, name;
	uint64_t serial;
	bool is_egl, is_current, is_destroyed;

	bool is_known; /* from its first use on */
	bool is_es, has_timer, has_statistics, has_query_buffers;
	int version; /* 32 for 3.2; 0 if it is too old for us */
	struct {
		GL_FUNCTIONS(GL_MEMBER)
	} gl;

	bool in_primitive, in_list; /* where most calls are errors, or would be compiled */
	GLenum error;               /* the program's, which we have taken from GL */

	struct pass passes[MOST_PASSES];
	size_t first_pass, pass_count;
	bool in_pass, is_timing, has_dropped;
	int64_t offset_ns, compared_ns; /* from the GPU's clock to ours */

	struct snapshot *snapshot;
};

/* The current one, if we may call GL now. */
struct context *context_ready(void);
/* The current one in any case, or NULL. */
struct context *context_current(void);
void context_leave(void);
void context_enter(handle display, handle name, bool is_egl);
/* With no name, all of that display. */
void context_destroy(handle display, handle name);

GLint context_integer(const struct context *context, GLenum name);
/* Call before calls of ours that can fail, and the second after them. It says whether any did. */
void context_keep_error(struct context *context);
bool context_drop_error(struct context *context);
/* With a query buffer bound, asking for a result would write into that. */
bool context_may_read_queries(const struct context *context);

/* passes.c */
void passes_on_draw(struct context *context);
bool passes_is_on(struct context *context, GLuint framebuffer);
void passes_end(struct context *context);
void passes_on_flush(struct context *context);
/* Gives the passes so far to a frame, and sends those that the GPU has finished. */
void passes_on_swap(struct context *context, uint64_t surface, uint64_t frame);

#endif
