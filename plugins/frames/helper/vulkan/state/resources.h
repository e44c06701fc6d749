/* Follows images, buffers, samplers and swapchains, and makes them readable for a snapshot. */
#pragma once

#include "device.h"

struct image {
	struct object object; /* The number of a window's image is 0. */
	VkFormat format;
	VkExtent3D size;
	uint32_t levels, layers;
	VkSampleCountFlagBits samples;
	VkImageUsageFlags own_usage; /* as the program gave it */
	bool is_readable;
};

struct view {
	struct object object;
	VkImage image;
	uint64_t image_number;
	VkImageViewType type;
	VkFormat format;
	VkImageSubresourceRange range;
};

struct memory_buffer {
	struct object object;
	VkDeviceSize size_bytes;
	bool is_readable;
};

struct sampler {
	struct object object;
	VkSamplerCreateInfo info; /* without its chain */
};

struct swapchain {
	struct object object;
	VkSurfaceKHR surface;
	struct image like; /* what all its images have in common */
};

extern const struct hook resource_hooks[];
