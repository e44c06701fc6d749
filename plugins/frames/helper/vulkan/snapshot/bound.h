/* Follows what the commands of a buffer have bound and set, up to some point. */
#pragma once

#include "frames/helper/vulkan/state/commands.h"
#include "frames/helper/vulkan/state/pipelines.h"

#define MOST_VERTEX_BUFFERS 32

struct bound_set {
	struct set *set;
	const uint32_t *dynamic_offsets;
	bool is_pushed;
};

/* Graphics and compute each have one of these. */
struct bind_point {
	struct pipeline *pipeline;
	VkPipeline really_bound; /* It may be a variant. */
	struct bound_set sets[MOST_SETS];
};

struct vertex_buffer {
	VkBuffer buffer;
	VkDeviceSize offset, stride; /* The stride counts only if the pipeline says so. */
};

/* A zeroed one is the state at the start of a buffer. */
struct bound {
	struct bind_point points[2];
	struct vertex_buffer vertices[MOST_VERTEX_BUFFERS];
	const struct vkCmdBindIndexBuffer *indices;
	char push_constants[256];
	const void
		*settings[COMMAND_COUNT]; /* the arguments of the last vkCmdSet... of each kind */
};

/* Pushed descriptors are kept in the arena. */
void bound_follow(struct bound *bound, const struct device *device, struct command command,
		  struct arena *arena);
