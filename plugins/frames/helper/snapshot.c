/* Describes each draw call, and measures its GPU time and its shader invocations. */
#include "snapshot.h"

#include <inttypes.h>

#include "parts.h"
#include "shaders.h"
#include "textures.h"

#define MOST_DRAWS 50000

static const GLenum statistics[] = { GL_VERTEX_SHADER_INVOCATIONS, GL_FRAGMENT_SHADER_INVOCATIONS };

void snapshot_begin(struct context *context)
{
	if (context->snapshot || !(context->snapshot = calloc(1, sizeof(struct snapshot))))
		return;
	context->gl.GenQueries(4, context->snapshot->queries);
	text_add(&context->snapshot->parts, "begin");
	parts_end(context->snapshot, NULL, 0);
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

/* Queries of one kind cannot nest. If the program has such a query active, ours is left out. */
static void start_measuring(struct context *context)
{
	struct snapshot *snapshot = context->snapshot;
	snapshot->has_statistics = context->has_statistics;
	for (size_t i = 0; i < 2 && snapshot->has_statistics; i++) {
		GLint active = 0;
		context->gl.GetQueryiv(statistics[i], GL_CURRENT_QUERY, &active);
		snapshot->has_statistics = !active;
	}
	for (size_t i = 0; i < 2 && snapshot->has_statistics; i++)
		context->gl.BeginQuery(statistics[i], snapshot->queries[2 + i]);
	if (context->has_timer)
		context->gl.QueryCounter(snapshot->queries[0], GL_TIMESTAMP);
}

bool snapshot_before_draw(struct context *context, const struct draw *draw)
{
	struct snapshot *snapshot = context->snapshot;
	struct text *line = &snapshot->line;
	snapshot->omitted_draws += snapshot->draws == MOST_DRAWS;
	if (snapshot->draws == MOST_DRAWS)
		return false;
	int saved_errno = errno;
	context_keep_error(context);
	GLint program =
		draw->kind == DRAW_NO_PROGRAM ? 0 : context_integer(context, GL_CURRENT_PROGRAM);
	line->size_bytes = snapshot->arrays = 0;
	text_add(line, "draw\tdraw=%zu\tcall=%s\tframebuffer=%d", ++snapshot->draws, draw->call,
		 context_integer(context, GL_DRAW_FRAMEBUFFER_BINDING));
	if (draw->kind >= DRAW_UNCOUNTED)
		text_add(line, "\tmode=%s", name_of_mode(draw->mode));
	if (draw->kind >= DRAW_ARRAYS)
		text_add(line, "\t%s=%" PRId64 "\tinstances=%" PRId64,
			 draw->kind >= DRAW_ELEMENTS ? "indices" : "vertices", draw->count,
			 draw->instances);
	if (draw->kind != DRAW_NO_PROGRAM) {
		text_add(line, "\tprogram=%d", program);
		shaders_write(context, program);
		textures_write(context, program);
	}
	if (draw->kind == DRAW_ARRAYS || draw->kind == DRAW_ELEMENTS)
		geometry_write(context, program, draw);
	start_measuring(context);
	context_drop_error(context);
	errno = saved_errno;
	return true;
}

static uint64_t result_of(const struct context *context, size_t query)
{
	GLuint64 result = 0;
	context->gl.GetQueryObjectui64v(context->snapshot->queries[query], GL_QUERY_RESULT,
					&result);
	return result;
}

void snapshot_after_draw(struct context *context)
{
	struct snapshot *snapshot = context->snapshot;
	context_keep_error(context);
	if (context->has_timer)
		context->gl.QueryCounter(snapshot->queries[1], GL_TIMESTAMP);
	for (size_t i = 0; i < 2 && snapshot->has_statistics; i++)
		context->gl.EndQuery(statistics[i]);
	bool may_read = context_may_read_queries(context);
	if (may_read && context->has_timer)
		text_add(&snapshot->line, "\tgpu_ns=%" PRIu64,
			 result_of(context, 1) - result_of(context, 0));
	if (may_read && snapshot->has_statistics)
		text_add(&snapshot->line,
			 "\tvertex_invocations=%" PRIu64 "\tfragment_invocations=%" PRIu64,
			 result_of(context, 2), result_of(context, 3));
	context_drop_error(context);
	text_add(&snapshot->parts, "%s", snapshot->line.failed ? "" : snapshot->line.bytes);
	parts_end(snapshot, NULL, 0);
}

void snapshot_finish(struct context *context, uint64_t frame)
{
	struct snapshot *snapshot = context->snapshot;
	const char *renderer = (const char *)context->gl.GetString(GL_RENDERER);
	text_add(&snapshot->parts,
		 "end\tframe=%" PRIu64 "\tomitted_draws=%zu\tomitted_contents=%zu\trenderer=%.200s",
		 frame, snapshot->omitted_draws, snapshot->omitted_contents,
		 renderer ? renderer : "");
	parts_end(snapshot, NULL, 0);
	if (!snapshot->parts.failed)
		sender_put_file(snapshot->parts.bytes, snapshot->parts.size_bytes);
	context->gl.DeleteQueries(4, snapshot->queries);
	parts_free(snapshot);
	context->snapshot = NULL;
}
