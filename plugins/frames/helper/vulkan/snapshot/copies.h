/* Records the commands that copy images and buffers for a snapshot. Call these outside a pass. */
#pragma once

#include "capture.h"

struct buffer_copy {
	const char *bytes; /* NULL if it was not copied. They are valid in a job. */
	size_t size_bytes;
};

/* The range is cut off at the end of the buffer. */
struct buffer_copy copy_buffer(const struct recorder *recorder, VkBuffer buffer,
			       VkDeviceSize offset, VkDeviceSize size_bytes);
/* Describes a view's image as a texture, and copies its levels unless the snapshot has them. */
void copy_texture(const struct recorder *recorder, const struct view *view, VkImageLayout layout);
/* Copies a view's first level, as the picture of the snapshot's last draw. */
void copy_target(const struct recorder *recorder, const struct view *view, VkImageLayout layout);
