/* Describes each draw call, and measures its GPU time and its shader invocations. */
#include "snapshot.h"

#include "counters.h"
#include "state.h"
#include "target.h"
#include "textures.h"
#include "uniforms.h"

static const GLenum statistics[] = { GL_VERTEX_SHADER_INVOCATIONS, GL_FRAGMENT_SHADER_INVOCATIONS };

void snapshot_begin(struct context *context, struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	context->snapshot = snapshot;
	context->last_framebuffer = -1;
	context_keep_error(context);
	context->gl.GenQueries(COUNT_OF(context->queries), context->queries);
	if (!snapshot->is_brief)
		counters_open(context);
	context_drop_error(context);
}

static const char *name_of_mode(GLenum mode)
{
	static const char *const names[] = { "points",
					     "lines",
					     "line_loop",
					     "line_strip",
					     "triangles",
					     "triangle_strip",
					     "triangle_fan",
					     "quads",
					     "quad_strip",
					     "polygon",
					     "lines_adjacency",
					     "line_strip_adjacency",
					     "triangles_adjacency",
					     "triangle_strip_adjacency",
					     "patches" };
	return mode < COUNT_OF(names) ? names[mode] : "invalid";
}

/*
 * llvmpipe takes a timestamp again for each tile that it draws, so a timestamp must run on its own
 * there. On a GPU, waiting like that would add the CPU's delay to the draw's time.
 */
static void take_time(const struct context *context, size_t query)
{
	if (context->is_software)
		context->gl.Finish();
	if (context->has_timer)
		context->gl.QueryCounter(context->queries[query], GL_TIMESTAMP);
	if (context->is_software)
		context->gl.Finish();
}

/*
 * Many drivers collect draws and run them together, so each draw is finished on its own. Queries of
 * one kind cannot nest. If the program has such a query active, ours is left out.
 */
static void start_measuring(struct context *context)
{
	context->gl.Finish();
	context->counts_invocations = context->has_statistics;
	for (size_t i = 0; i < 2 && context->counts_invocations; i++) {
		GLint active = 0;
		context->gl.GetQueryiv(statistics[i], GL_CURRENT_QUERY, &active);
		context->counts_invocations = !active;
	}
	counters_start(context);
	for (size_t i = 0; i < 2 && context->counts_invocations; i++)
		context->gl.BeginQuery(statistics[i], context->queries[2 + i]);
	take_time(context, 0);
}

/* A replaced shader keeps its id, and has the edit's code. */
static void write_shaders(struct context *context, GLuint program, const struct variant *variant)
{
	struct program_shaders shaders = shaders_of(context, program);
	for (size_t i = 0; i < shaders.count; i++) {
		const struct shader *shader = &shaders.all[i];
		const struct edit *edit = variant ? variant->edits[i] : NULL;
		const char *source = edit ? (const char *)edit->code : shader->source;
		parts_add_shader(context->snapshot, program, name_of_stage(shader->stage),
				 &shader->id, edit, source, strlen(source));
	}
}

static void write_resources(struct context *context, const struct draw *draw,
			    struct swapped_program swapped)
{
	GLint program = context_integer(context, GL_CURRENT_PROGRAM);
	GLuint own = swapped.variant ? swapped.own : (GLuint)program;
	buffer_printf(&context->line, "\tprogram=%u", own);
	if (parts_is_new(context->snapshot, 'p', own))
		write_shaders(context, own, swapped.variant);
	textures_write(context, program);
	uniforms_write(context, (GLuint)program);
	state_write(context);
	if (draw->kind == DRAW_ARRAYS || draw->kind == DRAW_ELEMENTS)
		geometry_write(context, program, draw);
}

bool snapshot_before_draw(struct context *context, const struct draw *draw,
			  struct swapped_program swapped)
{
	struct snapshot *snapshot = context->snapshot;
	struct buffer *line = &context->line;
	if (!parts_count_draw(snapshot))
		return false;
	int saved_errno = errno;
	context_keep_error(context);
	GLint framebuffer = context_integer(context, GL_DRAW_FRAMEBUFFER_BINDING);
	snapshot->passes += framebuffer != context->last_framebuffer;
	context->last_framebuffer = framebuffer;
	buffer_truncate(line, 0);
	buffer_printf(line, "draw\tdraw=%zu\tapi=opengl\tpass=%zu\tcall=%s\tframebuffer=%d",
		      snapshot->draws, snapshot->passes, draw->call, framebuffer);
	if (draw->kind >= DRAW_UNCOUNTED)
		buffer_printf(line, "\tmode=%s", name_of_mode(draw->mode));
	if (draw->kind >= DRAW_ARRAYS)
		buffer_printf(line, "\t%s=%" PRId64 "\tinstances=%" PRId64,
			      draw->kind >= DRAW_ELEMENTS ? "indices" : "vertices", draw->count,
			      draw->instances);
	if (draw->kind != DRAW_NO_PROGRAM && !snapshot->is_brief)
		write_resources(context, draw, swapped);
	start_measuring(context);
	context_drop_error(context);
	errno = saved_errno;
	return true;
}

static uint64_t result_of(const struct context *context, size_t query)
{
	GLuint64 result = 0;
	context->gl.GetQueryObjectui64v(context->queries[query], GL_QUERY_RESULT, &result);
	return result;
}

static void write_time(struct context *context, GLuint program)
{
	uint64_t gpu_ns = result_of(context, 1) - result_of(context, 0);
	struct program_shaders shaders = shaders_of(context, program);
	buffer_printf(&context->line, "\tgpu_ns=%" PRIu64, gpu_ns);
	for (size_t i = 0; i < shaders.count; i++)
		replacements_add_time(&shaders.all[i].id, gpu_ns);
}

void snapshot_after_draw(struct context *context, struct swapped_program swapped)
{
	int saved_errno = errno;
	context_keep_error(context);
	take_time(context, 1);
	for (size_t i = 0; i < 2 && context->counts_invocations; i++)
		context->gl.EndQuery(statistics[i]);
	counters_stop(context);
	bool may_read = context_may_read_queries(context);
	if (may_read && context->has_timer)
		write_time(context, swapped.own);
	if (may_read && context->counts_invocations)
		buffer_printf(&context->line,
			      "\tvertex_invocations=%" PRIu64 "\tfragment_invocations=%" PRIu64,
			      result_of(context, 2), result_of(context, 3));
	buffer_add_text(&context->snapshot->parts, buffer_text(&context->line));
	parts_end(context->snapshot, NULL, 0);
	counters_write(context);
	if (!context->snapshot->is_brief)
		target_write(context);
	context_drop_error(context);
	errno = saved_errno;
}

void snapshot_finish(struct context *context, uint64_t frame)
{
	const char *renderer = (const char *)context->gl.GetString(GL_RENDERER);
	parts_send(context->snapshot, frame, renderer ? renderer : "");
	context->gl.DeleteQueries(COUNT_OF(context->queries), context->queries);
	counters_close(context);
	context->snapshot = NULL;
}
