/*
 * A snapshot of a Vulkan frame while it is being taken. What the commands say is written at once.
 * What the GPU has to deliver is written by jobs, after the frame has run.
 */
#pragma once

#include "batch.h"

struct capture;
typedef void job_function(struct capture *capture, const void *data);

struct job {
	job_function *run;
	const void *data;
};

struct capture {
	struct device *device;
	struct snapshot *snapshot;
	VEC(struct job) jobs;
	struct arena memory;
	size_t staged_bytes;
	struct map buffer_copies; /* those that are still up to date */
};

/* Where commands of ours go. If `buffer` is NULL, nothing can be copied or measured now. */
struct recorder {
	struct capture *capture;
	struct batch *batch;
	VkCommandBuffer buffer;
};

/* Adds a job with a copy of `data`. */
void capture_later(struct capture *capture, job_function *run, const void *data, size_t size_bytes);
#define CAPTURE_LATER(capture, run, ...) \
	capture_later(capture, run, &(__VA_ARGS__), sizeof(__VA_ARGS__))
/* Runs the jobs, sends the snapshot, and frees the capture. */
void capture_finish(struct capture *capture, uint64_t frame);
void capture_free(struct capture *capture);

/* Makes all later commands wait for all earlier ones. */
void recorder_wait(const struct recorder *recorder);
/* Is like batch_stage, but keeps to the snapshot's limit, and counts what does not fit. */
struct staging recorder_stage(const struct recorder *recorder, size_t size_bytes);
