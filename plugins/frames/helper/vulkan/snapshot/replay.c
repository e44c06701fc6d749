#include "replay.h"

#include "base/text.h"
#include "geometry.h"
#include "splitting.h"
#include "variants.h"

struct replay {
	struct device *device;
	struct recorder recorder;
	struct queries *queries;
	struct timer *timer;
	struct arena memory;
	struct bound bound;
	struct split_pass split;
	bool in_pass, is_split;
	bool has_loose_pass; /* The last draw was outside a pass. Such draws count as one together.
			      */
	/* Something that has begun inside a pass, such as a query, must end in the same piece. */
	int open_in_pass, open_queries;
};

const char *replay_flatten(const struct device *device, VkCommandBuffer handle, command_list *list)
{
	const struct command_buffer *buffer = object_find(device, COMMAND_BUFFERS, handle);
	if (!buffer || device->has_unseen_commands)
		return "a kind of command buffer";
	const char *obstacle = buffer->obstacle;
	VEC_EACH(command, &buffer->commands) {
		const struct vkCmdExecuteCommands *execute =
			command->id == COMMAND_vkCmdExecuteCommands ? command->arguments : NULL;
		if (!execute && !VEC_PUSH(list, *command))
			return "too many commands";
		for (uint32_t i = 0; execute && i < execute->commandBufferCount; i++) {
			const char *inner =
				replay_flatten(device, execute->pCommandBuffers[i], list);
			obstacle = obstacle ? obstacle : inner;
		}
	}
	return obstacle;
}

static const char *name_of(struct command command)
{
	return command_types[command.id].name;
}

static uint64_t argument(struct command command, const char *name)
{
	return registry_read(command_types[command.id].arguments, command.arguments, name, 0);
}

/* Returns the image that a command clears or copies to, or NULL. */
static VkImage written_image(struct command command)
{
	bool clears = text_starts_with(name_of(command), "vkCmdClear");
	return strstr(name_of(command), "Image")
		       ? (VkImage)argument(command, clears ? "image" : "dstImage")
		       : NULL;
}

bool replay_is_draw(struct command command)
{
	const char *name = name_of(command);
	return text_starts_with(name, "vkCmdDraw") || text_starts_with(name, "vkCmdDispatch") ||
	       text_starts_with(name, "vkCmdTraceRays") ||
	       command.id == COMMAND_vkCmdClearAttachments || written_image(command);
}

static void record(struct replay *replay, enum command_id id, const void *arguments,
		   const struct pass *begun)
{
	if (replay->recorder.buffer)
		timer_record(replay->device, replay->timer, replay->recorder.buffer, id, arguments,
			     begun);
}

/* The commands of secondary buffers are recorded in line, so no pass may expect such buffers. */
static void begin_pass(struct replay *replay, struct command command)
{
	struct pass *pass = &replay->split.pass;
	replay->split = (struct split_pass){ pass_of(replay->device, command.id, command.arguments),
					     .begun_with = command.id };
	replay->in_pass = true;
	replay->has_loose_pass = false;
	replay->is_split = replay->recorder.capture && replay->recorder.buffer &&
			   splitting_begin(&replay->recorder, &replay->split);
	if (replay->recorder.capture)
		replay->recorder.capture->snapshot->passes++;
	if (replay->is_split)
		return;
	VkRenderingInfo rendering = pass->rendering ? *pass->rendering : (VkRenderingInfo){ 0 };
	rendering.flags &= ~VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
	if (pass->rendering)
		record(replay, command.id, &(struct vkCmdBeginRendering){ NULL, &rendering }, pass);
	else
		record(replay, COMMAND_vkCmdBeginRenderPass,
		       &(struct vkCmdBeginRenderPass){ NULL, pass->begin,
						       VK_SUBPASS_CONTENTS_INLINE },
		       pass);
}

static void end_pass(struct replay *replay, struct command command)
{
	const struct pass *pass = &replay->split.pass;
	if (replay->is_split)
		splitting_suspend(&replay->recorder, &replay->split);
	else
		record(replay, command.id, command.arguments, NULL);
	for (size_t i = 0; replay->recorder.capture && i < pass->attachment_count; i++)
		if (pass->attachments[i].view)
			parts_mark_changed(replay->recorder.capture->snapshot,
					   pass->attachments[i].view->image_number);
	replay->in_pass = replay->is_split = false;
}

/* Binds the pipeline's variant if it has one, and otherwise the pipeline itself. */
static struct draw prepare_draw(struct replay *replay, struct command command)
{
	struct draw draw = { command, &replay->bound,
			     .pass = replay->in_pass ? &replay->split.pass : NULL };
	VkPipelineBindPoint kind = text_starts_with(name_of(command), "vkCmdDraw")
					   ? VK_PIPELINE_BIND_POINT_GRAPHICS
					   : VK_PIPELINE_BIND_POINT_COMPUTE;
	struct bind_point *point = &replay->bound.points[kind];
	if (!point->pipeline || (kind == VK_PIPELINE_BIND_POINT_COMPUTE &&
				 !text_starts_with(name_of(command), "vkCmdDispatch")))
		return draw;
	draw.point = point;
	if (replay->recorder.buffer && replacements_exist())
		draw.variant = variants_choose(
			replay->device, point->pipeline,
			draw.pass && draw.pass->begin ? draw.pass->begin->renderPass : NULL);
	VkPipeline wanted = draw.variant ? draw.variant->handle : point->pipeline->object.handle;
	if (wanted != point->really_bound)
		record(replay, COMMAND_vkCmdBindPipeline,
		       &(struct vkCmdBindPipeline){ NULL, kind, wanted }, NULL);
	point->really_bound = wanted;
	return draw;
}

/* A command may write any part of an image, so there is a picture only if the image has one part.
 */
static void find_target(struct replay *replay, struct draw *draw)
{
	const struct image *image =
		object_find(replay->device, IMAGES, written_image(draw->command));
	if (draw->pass)
		draw->target = pass_target(draw->pass);
	if (!image)
		return;
	parts_mark_changed(replay->recorder.capture->snapshot, image->object.number);
	struct view whole = { .image = image->object.handle,
			      image->object.number,
			      .format = image->format,
			      { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 } };
	bool is_whole = image->levels == 1 && image->layers == 1;
	draw->target = (struct attachment){
		arena_copy(&replay->memory, &whole, sizeof(whole)),
		is_whole ? (VkImageLayout)(argument(draw->command, "dstImageLayout") |
					   argument(draw->command, "imageLayout"))
			 : VK_IMAGE_LAYOUT_UNDEFINED
	};
}

struct draw_job {
	size_t number;
	const char *line;
	const struct geometry *geometry;
	struct measurement measurement;
	struct shader_id shaders[MOST_STAGES];
};

static void write_draw(struct capture *capture, const void *data)
{
	const struct draw_job *job = data;
	SCOPED(buffer_free) struct buffer line = { 0 };
	buffer_add_text(&line, job->line ? job->line : "");
	if (job->geometry)
		geometry_finish(capture->snapshot, job->geometry, &line);
	uint64_t gpu_ns = queries_write(capture, job->measurement, job->number, &line);
	for (size_t i = 0; i < MOST_STAGES; i++)
		replacements_add_time(&job->shaders[i], gpu_ns);
	buffer_add_text(&capture->snapshot->parts, buffer_text(&line));
	parts_end(capture->snapshot, NULL, 0);
}

static void describe(struct replay *replay, const struct recorder *recorder, struct draw *draw,
		     struct draw_job *job)
{
	struct snapshot *snapshot = recorder->capture->snapshot;
	const struct pipeline *pipeline = draw->point ? draw->point->pipeline : NULL;
	snapshot->passes += !draw->pass && !replay->has_loose_pass;
	replay->has_loose_pass = !draw->pass;
	buffer_printf(&draw->line, "draw\tdraw=%zu\tapi=vulkan\tpass=%zu\tcall=%s", job->number,
		      snapshot->passes, name_of(draw->command));
	find_target(replay, draw);
	for (uint32_t i = 0; pipeline && i < pipeline->stage_count; i++)
		job->shaders[i] = pipeline->stages[i].id;
	if (pipeline && !snapshot->is_brief) {
		buffer_printf(&draw->line, "\tprogram=%" PRIu64, pipeline->object.number);
		inputs_write(recorder, draw);
		job->geometry = pipeline->graphics ? geometry_copy(recorder, draw) : NULL;
	}
	if (draw->target.view)
		buffer_printf(&draw->line, "\tframebuffer=%" PRIu64,
			      draw->target.view->image_number);
	job->line = arena_copy_text(&recorder->capture->memory, buffer_text(&draw->line));
	buffer_free(&draw->line);
}

static void run_measured(struct replay *replay, const struct draw *draw, struct draw_job *job)
{
	const struct recorder *recorder = &replay->recorder;
	recorder_wait(recorder);
	job->measurement = queries_start(recorder, replay->queries, !replay->open_queries);
	if (draw->pass)
		splitting_resume(recorder, &replay->split);
	record(replay, draw->command.id, draw->command.arguments, NULL);
	if (draw->pass)
		splitting_suspend(recorder, &replay->split);
	queries_stop(recorder, job->measurement);
	if (draw->target.view && !recorder->capture->snapshot->is_brief)
		copy_target(recorder, draw->target.view, draw->target.layout);
	recorder_wait(recorder);
	if (draw->pass)
		splitting_resume(recorder, &replay->split);
}

static void run_draw(struct replay *replay, struct command command)
{
	struct capture *capture = replay->recorder.capture;
	struct draw draw = prepare_draw(replay, command);
	struct draw_job job = { .number = capture ? parts_count_draw(capture->snapshot) : 0 };
	struct recorder recorder = replay->recorder;
	if (job.number && recorder.buffer && draw.pass &&
	    (!replay->is_split || replay->open_in_pass)) {
		parts_note(capture->snapshot,
			   "Some draws have no time, picture or data, because their pass cannot be "
			   "interrupted: it resolves before its last subpass, or has a query or "
			   "transform feedback running.");
		recorder.buffer = NULL;
	}
	bool is_measured = job.number && recorder.buffer;
	if (is_measured && draw.pass)
		splitting_suspend(&recorder, &replay->split);
	else if (is_measured)
		recorder_wait(&recorder);
	if (job.number)
		describe(replay, &recorder, &draw, &job);
	if (is_measured)
		run_measured(replay, &draw, &job);
	else
		record(replay, command.id, command.arguments, NULL);
	if (job.number)
		CAPTURE_LATER(capture, write_draw, job);
}

static void follow_scopes(struct replay *replay, const char *name)
{
	int step = text_starts_with(name, "vkCmdBegin") ? 1
		   : text_starts_with(name, "vkCmdEnd") ? -1
							: 0;
	replay->open_queries += strstr(name, "Query") ? step : 0;
	replay->open_in_pass += replay->in_pass && !strstr(name, "Label") ? step : 0;
}

static void run_command(struct replay *replay, struct command command)
{
	const char *name = name_of(command);
	if (pass_begins_with(command.id)) {
		begin_pass(replay, command);
	} else if (pass_ends_with(command.id)) {
		end_pass(replay, command);
	} else if (text_starts_with(name, "vkCmdNextSubpass")) {
		replay->split.pass.subpass++;
		record(replay, COMMAND_vkCmdNextSubpass,
		       &(struct vkCmdNextSubpass){ NULL, VK_SUBPASS_CONTENTS_INLINE }, NULL);
	} else if (replay_is_draw(command)) {
		run_draw(replay, command);
	} else {
		follow_scopes(replay, name);
		bound_follow(&replay->bound, replay->device, command, &replay->memory);
		record(replay, command.id, command.arguments, NULL);
	}
	/* No buffer may change and then be read without a barrier or a wait in between. */
	if (replay->recorder.capture &&
	    (strstr(name, "Barrier") || strstr(name, "WaitEvents") ||
	     pass_begins_with(command.id) || text_starts_with(name, "vkCmdDispatch")))
		map_free(&replay->recorder.capture->buffer_copies);
}

void replay_run(struct device *device, const struct recorder *recorder, struct queries *queries,
		struct timer *timer, const command_list *list)
{
	struct replay replay = { device, *recorder, queries, .timer = timer };
	if (recorder->capture)
		map_free(&recorder->capture->buffer_copies);
	VEC_EACH(command, list)
		run_command(&replay, *command);
	arena_free(&replay.memory);
}
