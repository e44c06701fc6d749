/*
 * Results are read when the program uses a command buffer again or frees it, because it has then
 * waited for that buffer, and so for everything that it submitted to the queue before.
 */
#include "timing.h"

#define MOST_PASSES_IN_BUFFER 256
#define MOST_WAITING_PASSES 4096

struct submitted_pass {
	struct timed_pass pass;
	struct timer *timer; /* NULL once it has been read */
	uint32_t index;
	VkQueue queue;
	int64_t submitted_ns, start_ns, gpu_ns; /* gpu_ns is -1 if the result was not available */
	uint64_t surface, frame;
};

struct pass_times {
	VEC(struct submitted_pass) waiting;
	bool has_dropped, has_offset;
	int64_t offset_ns; /* converts the GPU's clock to ours */
};

/*
 * The barrier keeps lavapipe from putting the timestamp
 * into the tiles of the next draw, where it would be taken again for each tile.
 */
void timing_write(const struct device *device, VkCommandBuffer buffer, VkQueryPool pool,
		  uint32_t query)
{
	device->vk.CmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
	if (device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
		device->vk.CmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
					      VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, NULL, 0,
					      NULL, 0, NULL);
}

/* Nothing may come between a pass that is suspended and the one that resumes it. */
static bool can_time(const struct timer *timer, const struct pass *pass)
{
	return timer->valid_bits &&
	       !(pass->rendering && pass->rendering->flags & (VK_RENDERING_SUSPENDING_BIT |
							      VK_RENDERING_RESUMING_BIT));
}

static void begin_pass(struct device *device, struct timer *timer, VkCommandBuffer buffer,
		       const struct pass *pass)
{
	const VkQueryPoolCreateInfo info = { VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
					     .queryType = VK_QUERY_TYPE_TIMESTAMP,
					     2 * MOST_PASSES_IN_BUFFER };
	if (!timer->pool &&
	    device->vk.CreateQueryPool(device->handle, &info, NULL, &timer->pool) != VK_SUCCESS)
		timer->pool = NULL;
	const struct view *view = pass_target(pass).view;
	uint32_t query = 2 * (uint32_t)timer->passes.count;
	timer->is_timing =
		timer->pool && timer->passes.count < MOST_PASSES_IN_BUFFER &&
		VEC_PUSH(&timer->passes,
			 (struct timed_pass){ view ? view->image_number : 0, pass->area.extent });
	timer->has_dropped |= !timer->is_timing;
	if (!timer->is_timing)
		return;
	device->vk.CmdResetQueryPool(buffer, timer->pool, query, 2);
	timing_write(device, buffer, timer->pool, query);
}

VkResult timer_record(struct device *device, struct timer *timer, VkCommandBuffer buffer,
		      enum command_id id, const void *arguments, const struct pass *begun)
{
	if (begun && can_time(timer, begun))
		begin_pass(device, timer, buffer, begun);
	VkResult result = command_types[id].call(device->commands[id], buffer, arguments);
	if (timer->is_timing && pass_ends_with(id)) {
		timing_write(device, buffer, timer->pool, 2 * (uint32_t)timer->passes.count - 1);
		timer->is_timing = false;
	}
	return result;
}

void timer_on_submit(struct device *device, struct timer *timer, VkQueue queue)
{
	if (!device->pass_times && !(device->pass_times = calloc(1, sizeof(*device->pass_times))))
		return;
	struct pass_times *times = device->pass_times;
	bool fits = times->waiting.count + timer->passes.count <= MOST_WAITING_PASSES;
	times->has_dropped |= timer->has_dropped || !fits;
	for (uint32_t i = 0; fits && i < timer->passes.count; i++)
		timer->unread +=
			VEC_PUSH(&times->waiting,
				 (struct submitted_pass){ timer->passes.items[i], timer, i, queue,
							  .submitted_ns = lanetop_now_ns() });
}

/*
 * Vulkan has no call that compares the clocks. But a pass cannot start before it was submitted, or
 * end after now, and the offset is moved whenever it would say so.
 */
static void convert_times(struct device *device, struct submitted_pass *pass, const uint64_t *ticks)
{
	struct pass_times *times = device->pass_times;
	uint64_t mask = UINT64_MAX >> (64 - pass->timer->valid_bits);
	double tick_ns = device->properties.limits.timestampPeriod;
	int64_t start_ns = (int64_t)((double)(ticks[0] & mask & INT64_MAX >> 8) * tick_ns);
	pass->gpu_ns = (int64_t)((double)((ticks[1] - ticks[0]) & mask & INT64_MAX >> 8) * tick_ns);
	int64_t earliest_ns = pass->submitted_ns - start_ns;
	int64_t latest_ns = lanetop_now_ns() - pass->gpu_ns - start_ns;
	times->offset_ns = times->has_offset && times->offset_ns <= latest_ns
				   ? MAX(times->offset_ns, earliest_ns)
				   : earliest_ns;
	times->has_offset = true;
	pass->start_ns = start_ns + times->offset_ns;
}

/* A buffer that may run twice at once can be reused early. Its results are then missing, or old. */
static void read_pass(struct device *device, struct submitted_pass *pass)
{
	uint64_t ticks[2];
	struct timer *timer = pass->timer;
	pass->gpu_ns = -1;
	if (device->vk.GetQueryPoolResults(device->handle, timer->pool, 2 * pass->index, 2,
					   sizeof(ticks), ticks, sizeof(*ticks),
					   VK_QUERY_RESULT_64_BIT) == VK_SUCCESS &&
	    ticks[0] >= timer->last_read_tick) {
		timer->last_read_tick = ticks[1];
		convert_times(device, pass, ticks);
	}
	timer->unread--;
	pass->timer = NULL;
}

void timer_on_reuse(struct device *device, struct timer *timer, bool is_reset)
{
	struct submitted_pass *first = timer->unread ? device->pass_times->waiting.items : NULL;
	struct submitted_pass *own = first;
	while (own && own->timer != timer)
		own++;
	for (struct submitted_pass *pass = first; pass && timer->unread; pass++)
		if (pass->timer == timer || (pass->timer && pass->queue == own->queue))
			read_pass(device, pass);
	if (is_reset) {
		timer->passes.count = 0;
		timer->is_timing = timer->has_dropped = false;
		timer->last_read_tick = 0;
	}
}

void timer_free(struct device *device, struct timer *timer)
{
	timer_on_reuse(device, timer, true);
	device->vk.DestroyQueryPool(device->handle, timer->pool, NULL);
	VEC_FREE(&timer->passes);
}

static void send_known(struct pass_times *times)
{
	VEC_EACH(pass, &times->waiting) {
		char label[64];
		if (pass->timer || !pass->frame || pass->gpu_ns < 0)
			continue;
		snprintf(label, sizeof(label), "framebuffer %" PRIu64 ", %ux%u", pass->pass.target,
			 pass->pass.size.width, pass->pass.size.height);
		sender_put(MESSAGE_PASS, pass->surface, pass->frame, label, (double)pass->gpu_ns,
			   pass->start_ns);
	}
	VEC_KEEP_IF(pass, &times->waiting, pass->timer || !pass->frame);
}

void timing_on_present(struct device *device, uint64_t surface, uint64_t frame)
{
	struct pass_times *times = device->pass_times;
	if (!times)
		return;
	VEC_EACH(pass, &times->waiting)
		if (!pass->frame) {
			pass->surface = surface;
			pass->frame = frame;
		}
	if (times->has_dropped)
		sender_put(MESSAGE_PASSES_DROPPED, surface, frame, "", 0, 0);
	times->has_dropped = false;
	send_known(times);
}

void timing_close(struct device *device)
{
	if (!device->pass_times)
		return;
	send_known(device->pass_times);
	VEC_FREE(&device->pass_times->waiting);
	free(device->pass_times);
}
