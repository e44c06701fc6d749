/*
 * While a snapshot is taken or a shader is edited, buffers of ours are submitted in place of the
 * program's. The program's semaphores and fence stay as they are.
 */
#include "queues.h"

#include "frames/helper/frames.h"
#include "snapshot/replay.h"

#define PATIENCE_NS (20 * SECOND)

struct queue {
	struct object object;
	uint32_t family;
};

struct submissions {
	struct capture *capture;
	VEC(struct batch *) batches; /* that may still be running, or that the capture needs */
};

static void add_queue(struct device *device, VkQueue handle, uint32_t family)
{
	LOCK_FOR_BLOCK(&device->lock);
	struct queue *queue = family < MOST_FAMILIES
				      ? object_add(device, QUEUES, handle, sizeof(*queue), NULL)
				      : NULL;
	if (queue)
		queue->family = family;
	if (!device->submissions)
		device->submissions = calloc(1, sizeof(*device->submissions));
}

static void get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue)
{
	struct device *device = dispatch_find(handle);
	device->vk.GetDeviceQueue(handle, family, index, queue);
	add_queue(device, *queue, family);
}

static void get_queue_2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue)
{
	struct device *device = dispatch_find(handle);
	device->vk.GetDeviceQueue2(handle, info, queue);
	add_queue(device, *queue, info->queueFamilyIndex);
}

static void begin_capture(struct device *device, bool between_frames)
{
	struct snapshot *snapshot =
		device->submissions->capture ? NULL : frames_begin_snapshot(between_frames);
	if (snapshot &&
	    !(device->submissions->capture = NEW(struct capture, device, .snapshot = snapshot)))
		parts_free(snapshot);
}

/* One call that submits, with a copy of its arguments in which we may change the buffers. */
struct submission {
	struct device *device;
	VkQueue queue;
	struct arena memory;
	VEC(VkCommandBuffer *) slots;
	struct batch *batch;
};

/* Returns a copy of an array. Each of its items has a command buffer at `offset`. */
static void *add_slots(struct submission *submission, const void *items, uint32_t count,
		       size_t item_bytes, size_t offset)
{
	char *copy = count ? arena_copy(&submission->memory, items, count * item_bytes) : NULL;
	for (uint32_t i = 0; copy && i < count; i++)
		submission->memory.failed |= !VEC_PUSH(
			&submission->slots, (VkCommandBuffer *)(copy + i * item_bytes + offset));
	return copy ? copy : (void *)items;
}

struct recording {
	command_list commands;
	VkCommandBuffer buffer;
	struct timer *timer;
};

/* Returns false if the program's own buffers must be submitted after all. */
static bool record_all(struct submission *submission, uint32_t family, struct recording *recordings,
		       size_t draws)
{
	struct device *device = submission->device;
	struct capture *capture = device->submissions->capture;
	struct batch *batch =
		VEC_RESERVE(&device->submissions->batches, 1) ? batch_new(device, family) : NULL;
	if (!batch)
		return false;
	device->submissions->batches.items[device->submissions->batches.count++] =
		submission->batch = batch;
	VkCommandBuffer setup = NULL;
	struct queries *queries = capture ? queries_new(capture, batch, draws, &setup) : NULL;
	const VkSubmitInfo first = { VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
				     &setup };
	if (capture &&
	    (!queries || device->vk.QueueSubmit(submission->queue, 1, &first, NULL) != VK_SUCCESS))
		return false;
	for (struct recording *each = recordings; each < recordings + submission->slots.count;
	     each++) {
		if (!(each->buffer = batch_begin_buffer(batch)) ||
		    !(each->timer = batch_add_timer(batch)))
			return false;
		each->timer->valid_bits = capture ? 0 : device->families[family].timestampValidBits;
		replay_run(device, &(struct recorder){ capture, batch, each->buffer }, queries,
			   each->timer, &each->commands);
		if (device->vk.EndCommandBuffer(each->buffer) != VK_SUCCESS)
			return false;
	}
	return true;
}

/* A pass can go on in the next buffer, so either all the buffers are replaced or none is. */
static bool replace_buffers(struct submission *submission, uint32_t family)
{
	struct device *device = submission->device;
	struct capture *capture = device->submissions->capture;
	size_t count = submission->slots.count;
	struct recording *recordings = arena_new(&submission->memory, count * sizeof(*recordings));
	const char *obstacle = NULL;
	size_t draws = 0;
	for (size_t i = 0; recordings && i < count; i++) {
		const char *found = replay_flatten(device, *submission->slots.items[i],
						   &recordings[i].commands);
		obstacle = obstacle ? obstacle : found;
		VEC_EACH(command, &recordings[i].commands)
			draws += replay_is_draw(*command);
	}
	bool can_draw = device->families[family].queueFlags &
			(VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
	bool is_replaced =
		draws && !obstacle && can_draw && record_all(submission, family, recordings, draws);
	if (capture && obstacle)
		parts_note(capture->snapshot,
			   "Some draws are missing or have no time, picture or data, because the "
			   "program uses %s in a way that lanetop does not know.",
			   obstacle);
	for (size_t i = 0; recordings && i < count; i++) {
		if (is_replaced) {
			*submission->slots.items[i] = recordings[i].buffer;
			timer_on_submit(device, recordings[i].timer, submission->queue);
		} else if (capture && !submission->batch) {
			replay_run(device, &(struct recorder){ .capture = capture }, NULL, NULL,
				   &recordings[i].commands);
		}
		VEC_FREE(&recordings[i].commands);
	}
	return is_replaced;
}

static void before_submit(struct submission *submission)
{
	struct device *device = submission->device;
	LOCK_FOR_BLOCK(&device->lock);
	const struct queue *queue = object_find(device, QUEUES, submission->queue);
	if (!queue || !device->submissions || submission->memory.failed ||
	    !frames_follow(API_VULKAN))
		return;
	VEC_EACH(slot, &submission->slots) {
		struct command_buffer *buffer = object_find(device, COMMAND_BUFFERS, **slot);
		if (buffer)
			timer_on_reuse(device, &buffer->timer, false);
	}
	begin_capture(device, false); /* No present comes before the first frame. */
	if ((device->submissions->capture || replacements_exist()) &&
	    replace_buffers(submission, queue->family))
		return;
	VEC_EACH(slot, &submission->slots) {
		struct command_buffer *buffer = object_find(device, COMMAND_BUFFERS, **slot);
		if (buffer && sender_is_on())
			timer_on_submit(device, &buffer->timer, submission->queue);
	}
}

static void after_submit(struct submission *submission)
{
	if (submission->batch)
		submission->device->vk.QueueSubmit(submission->queue, 0, NULL,
						   submission->batch->fence);
	arena_free(&submission->memory);
	VEC_FREE(&submission->slots);
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos, VkFence fence)
{
	SCOPED(after_submit)
	struct submission submission = { dispatch_find(queue), .queue = queue };
	VkSubmitInfo *copies =
		count ? arena_copy(&submission.memory, infos, count * sizeof(*infos)) : NULL;
	for (VkSubmitInfo *info = copies; copies && info < copies + count; info++)
		info->pCommandBuffers =
			add_slots(&submission, info->pCommandBuffers, info->commandBufferCount,
				  sizeof(VkCommandBuffer), 0);
	before_submit(&submission);
	return submission.device->vk.QueueSubmit(queue, count, copies ? copies : infos, fence);
}

static VkResult submit_2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos, VkFence fence)
{
	SCOPED(after_submit)
	struct submission submission = { dispatch_find(queue), .queue = queue };
	VkSubmitInfo2 *copies =
		count ? arena_copy(&submission.memory, infos, count * sizeof(*infos)) : NULL;
	for (VkSubmitInfo2 *info = copies; copies && info < copies + count; info++)
		info->pCommandBufferInfos =
			add_slots(&submission, info->pCommandBufferInfos,
				  info->commandBufferInfoCount, sizeof(VkCommandBufferSubmitInfo),
				  offsetof(VkCommandBufferSubmitInfo, commandBuffer));
	before_submit(&submission);
	return submission.device->vk.QueueSubmit2(queue, count, copies ? copies : infos, fence);
}

/*
 * Waits for the frame, and sends its snapshot. Another thread may have to submit something first,
 * so the lock is not held meanwhile.
 */
static bool finish_capture(struct device *device, uint64_t frame)
{
	pthread_mutex_lock(&device->lock);
	struct submissions *own = device->submissions;
	struct submissions taken = own && own->capture ? *own : (struct submissions){ 0 };
	if (taken.capture)
		*own = (struct submissions){ 0 };
	pthread_mutex_unlock(&device->lock);
	if (!taken.capture)
		return false;
	bool has_run = true;
	VEC_EACH(batch, &taken.batches)
		has_run = has_run && batch_has_run(*batch, PATIENCE_NS);
	if (!has_run) {
		taken.capture->jobs.count = 0;
		parts_note(taken.capture->snapshot, "The snapshot has no draws, because the GPU "
						    "did not finish the frame in 20 seconds.");
	}
	capture_finish(taken.capture, frame);
	LOCK_FOR_BLOCK(&device->lock);
	(void)VEC_APPEND(&own->batches, taken.batches.items, taken.batches.count);
	VEC_FREE(&taken.batches);
	return true;
}

static bool free_if_run(struct batch *batch, int64_t patience_ns)
{
	bool has_run = batch_has_run(batch, patience_ns);
	if (has_run)
		batch_free(batch);
	return has_run;
}

/* A window gets a new swapchain whenever it is resized, so frames are grouped by its surface. */
static void end_frame(struct device *device, VkSwapchainKHR handle)
{
	uint64_t frame = frames_count();
	bool had_snapshot = finish_capture(device, frame);
	LOCK_FOR_BLOCK(&device->lock);
	const struct swapchain *swapchain = object_find(device, SWAPCHAINS, handle);
	uint64_t surface = swapchain ? (uintptr_t)swapchain->surface : (uintptr_t)handle;
	if (device->submissions && !device->submissions->capture)
		VEC_KEEP_IF(batch, &device->submissions->batches, !free_if_run(*batch, 0));
	frames_end(surface, frame, had_snapshot);
	timing_on_present(device, surface, frame);
	if (device->submissions)
		begin_capture(device, true);
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
	struct device *device = dispatch_find(queue);
	VkResult result = device->vk.QueuePresentKHR(queue, info);
	for (uint32_t i = 0;
	     result >= VK_SUCCESS && frames_follow(API_VULKAN) && i < info->swapchainCount; i++)
		end_frame(device, info->pSwapchains[i]);
	return result;
}

void queues_close(struct device *device)
{
	struct submissions *own = device->submissions;
	if (!own)
		return;
	if (own->capture)
		capture_free(own->capture);
	VEC_EACH(batch, &own->batches)
		free_if_run(*batch, SECOND);
	VEC_FREE(&own->batches);
	free(own);
}

const struct hook queue_hooks[] = {
	HOOK(GetDeviceQueue, get_queue), HOOK(GetDeviceQueue2, get_queue_2),
	HOOK(QueueSubmit, submit),       HOOK(QueueSubmit2, submit_2),
	HOOK(QueuePresentKHR, present),  { 0 },
};
