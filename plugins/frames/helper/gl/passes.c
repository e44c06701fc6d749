/*
 * A pass lasts from its first draw until another framebuffer is bound, and is timed with two
 * timestamp queries. The results are fetched some frames later, so the program never waits for
 * them.
 */
#include "passes.h"

#include "frames/helper/frames.h"

static struct pass *pass_at(struct context *context, size_t index)
{
	return &context->passes[(context->first_pass + index) % MOST_PASSES];
}

static struct pass *add_pass(struct context *context)
{
	if (!context->has_timer || !sender_is_on() || !frames_follow(API_OPENGL) ||
	    context->snapshot)
		return NULL;
	context->has_dropped |= context->pass_count == MOST_PASSES;
	if (context->pass_count == MOST_PASSES)
		return NULL;
	struct pass *pass = pass_at(context, context->pass_count++);
	*pass = (struct pass){ .queries = { pass->queries[0], pass->queries[1] } };
	if (!pass->queries[0])
		context->gl.GenQueries(2, pass->queries);
	context->gl.QueryCounter(pass->queries[0], GL_TIMESTAMP);
	return pass;
}

void passes_on_draw(struct context *context)
{
	context->in_pass = true;
	struct pass *pass = add_pass(context);
	GLint viewport[4] = { 0 };
	context->is_timing = pass != NULL;
	if (!pass)
		return;
	context->gl.GetIntegerv(GL_VIEWPORT, viewport);
	pass->framebuffer = context_integer(context, GL_DRAW_FRAMEBUFFER_BINDING);
	pass->width = viewport[2];
	pass->height = viewport[3];
}

bool passes_is_on(struct context *context, GLuint framebuffer)
{
	return context->is_timing &&
	       (GLuint)pass_at(context, context->pass_count - 1)->framebuffer == framebuffer;
}

void passes_end(struct context *context)
{
	if (context->is_timing)
		context->gl.QueryCounter(pass_at(context, context->pass_count - 1)->queries[1],
					 GL_TIMESTAMP);
	context->in_pass = context->is_timing = false;
}

void passes_on_flush(struct context *context)
{
	passes_end(context);
	struct pass *pass = add_pass(context);
	if (pass)
		pass->is_flush = true;
}

static void compare_clocks(struct context *context)
{
	GLint64 gpu_ns = 0;
	if (lanetop_now_ns() - context->compared_ns < SECOND)
		return;
	context->gl.GetInteger64v(GL_TIMESTAMP, &gpu_ns);
	context->compared_ns = lanetop_now_ns();
	context->offset_ns = context->compared_ns - gpu_ns;
}

static bool send_if_finished(struct context *context, const struct pass *pass)
{
	GLuint is_finished = 0;
	GLuint64 times[2] = { 0 };
	char label[64] = "flush";
	context->gl.GetQueryObjectuiv(pass->queries[!pass->is_flush], GL_QUERY_RESULT_AVAILABLE,
				      &is_finished);
	if (!is_finished)
		return false;
	context->gl.GetQueryObjectui64v(pass->queries[0], GL_QUERY_RESULT, &times[0]);
	context->gl.GetQueryObjectui64v(pass->queries[!pass->is_flush], GL_QUERY_RESULT, &times[1]);
	if (!pass->is_flush)
		snprintf(label, sizeof(label), "framebuffer %d, %dx%d", pass->framebuffer,
			 pass->width, pass->height);
	sender_put(MESSAGE_PASS, pass->surface, pass->frame, label,
		   (double)(int64_t)(times[1] - times[0]), (int64_t)times[0] + context->offset_ns);
	return true;
}

void passes_on_swap(struct context *context, uint64_t surface, uint64_t frame)
{
	for (size_t i = context->pass_count; i-- && !pass_at(context, i)->frame;) {
		pass_at(context, i)->surface = surface;
		pass_at(context, i)->frame = frame;
	}
	if (context->has_dropped)
		sender_put(MESSAGE_PASSES_DROPPED, surface, frame, "", 0, 0);
	context->has_dropped = false;
	if (!context->pass_count || !context_may_read_queries(context))
		return;
	compare_clocks(context);
	for (; context->pass_count && send_if_finished(context, pass_at(context, 0));
	     context->pass_count--)
		context->first_pass++;
}
