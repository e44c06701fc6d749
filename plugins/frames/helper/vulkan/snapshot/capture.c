#include "capture.h"

#include "frames/helper/frames.h"

#define MOST_STAGED_BYTES (1024 * MIB)
#define MOST_PICTURE_BYTES (MOST_STAGED_BYTES / 8 * 7) /* Small items still fit after that. */

void capture_later(struct capture *capture, job_function *run, const void *data, size_t size_bytes)
{
	struct job job = { run, arena_copy(&capture->memory, data, size_bytes) };
	capture->snapshot->omitted_contents += !job.data || !VEC_PUSH(&capture->jobs, job);
}

void capture_finish(struct capture *capture, uint64_t frame)
{
	const struct device *device = capture->device;
	if (device->unknown_extensions.size)
		parts_note(capture->snapshot,
			   "The program uses extensions that lanetop does not know:%s.",
			   device->unknown_extensions.data);
	VEC_EACH(job, &capture->jobs)
		job->run(capture, job->data);
	parts_send(capture->snapshot, frame, device->properties.deviceName);
	capture->snapshot = NULL;
	capture_free(capture);
}

void capture_free(struct capture *capture)
{
	frames_abandon_snapshot(capture->snapshot);
	VEC_FREE(&capture->jobs);
	arena_free(&capture->memory);
	map_free(&capture->buffer_copies);
	free(capture);
}

void recorder_wait(const struct recorder *recorder)
{
	const VkMemoryBarrier all = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
				      VK_ACCESS_MEMORY_WRITE_BIT,
				      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT };
	recorder->batch->device->vk.CmdPipelineBarrier(
		recorder->buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
		VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0,
		NULL, 0, NULL);
}

struct staging recorder_stage(const struct recorder *recorder, size_t size_bytes)
{
	struct capture *capture = recorder->capture;
	bool fits = capture->staged_bytes + size_bytes <=
		    (size_bytes > 64 * KIB ? MOST_PICTURE_BYTES : MOST_STAGED_BYTES);
	struct staging room =
		fits ? batch_stage(recorder->batch, size_bytes) : (struct staging){ 0 };
	capture->staged_bytes += room.bytes ? size_bytes : 0;
	capture->snapshot->omitted_contents += !room.bytes;
	return room;
}
