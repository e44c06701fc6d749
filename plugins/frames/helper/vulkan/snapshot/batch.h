/* Our own command buffers for one submission, and everything that must last until they have run. */
#pragma once

#include "frames/helper/vulkan/state/timing.h"

struct staging {
	VkBuffer buffer;
	VkDeviceSize offset;
	const char *bytes; /* NULL if there was no room. They are valid once the batch has run. */
};

struct batch {
	struct device *device;
	uint32_t family;
	VkCommandPool pool;
	VkFence fence;
	VEC(struct timer *) timers;
	VEC(VkQueryPool) query_pools;
	VEC(VkImage) images;
	VEC(VkBuffer) buffers;
	VEC(VkDeviceMemory) memories;
	struct staging free_staging;
	size_t free_bytes;
	bool has_profiling_lock;
	struct arena memory;
};

/* All of these give NULL if they fail. */
struct batch *batch_new(struct device *device, uint32_t family);
/* Returns a command buffer that is ready for commands. */
VkCommandBuffer batch_begin_buffer(struct batch *batch);
struct timer *batch_add_timer(struct batch *batch);
/* The pool is reset by the commands of `setup`. */
VkQueryPool batch_add_queries(struct batch *batch, VkCommandBuffer setup,
			      VkQueryPoolCreateInfo info);
VkImage batch_add_image(struct batch *batch, VkFormat format, VkExtent3D size);
/* Returns room that the GPU can write to and we can read. */
struct staging batch_stage(struct batch *batch, size_t size_bytes);

bool batch_has_run(const struct batch *batch, int64_t patience_ns);
void batch_free(struct batch *batch);
