#include "copies.h"

#include "frames/helper/pictures.h"

struct buffer_copy copy_buffer(const struct recorder *recorder, VkBuffer buffer,
			       VkDeviceSize offset, VkDeviceSize size_bytes)
{
	struct capture *capture = recorder->capture;
	const struct memory_buffer *known = object_find(capture->device, BUFFERS, buffer);
	if (!recorder->buffer || !known || offset >= known->size_bytes || !size_bytes)
		return (struct buffer_copy){ 0 };
	if (!known->is_readable) {
		parts_note(capture->snapshot,
			   "Buffer %" PRIu64 " is shared or protected, so its content is missing.",
			   known->object.number);
		return (struct buffer_copy){ 0 };
	}
	size_bytes = MIN(size_bytes, known->size_bytes - offset);
	uint64_t key = hash_number(hash_number(known->object.number, offset), size_bytes);
	if (!map_find(&capture->buffer_copies, key)) {
		struct staging room = recorder_stage(recorder, size_bytes);
		if (room.bytes)
			capture->device->vk.CmdCopyBuffer(
				recorder->buffer, buffer, room.buffer, 1,
				&(VkBufferCopy){ offset, room.offset, size_bytes });
		map_set_pointer(&capture->buffer_copies, key, (void *)room.bytes);
	}
	return (struct buffer_copy){ map_pointer(&capture->buffer_copies, key), size_bytes };
}

/* One level of one layer of an image. */
struct source {
	VkImage image;
	VkImageSubresourceLayers part;
	VkOffset3D corner;
	VkExtent3D size;
	VkImageAspectFlags aspects; /* all that change their layout together */
	VkImageLayout layout;
};

static void change_layout(const struct recorder *recorder, const struct source *source,
			  VkImageLayout from, VkImageLayout to)
{
	const VkImageMemoryBarrier barrier = {
		VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
		NULL,
		VK_ACCESS_MEMORY_WRITE_BIT,
		VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
		from,
		to,
		VK_QUEUE_FAMILY_IGNORED,
		VK_QUEUE_FAMILY_IGNORED,
		source->image,
		{ source->aspects, source->part.mipLevel, 1, source->part.baseArrayLayer, 1 }
	};
	recorder->batch->device->vk.CmdPipelineBarrier(
		recorder->buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
		VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}

/* Resolves a source's samples, or unpacks its compressed blocks, into an image of ours. */
static struct source convert(const struct recorder *recorder, const struct source *source,
			     VkFormat format, bool resolves)
{
	const struct device *device = recorder->batch->device;
	const VkImageLayout written = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
	struct source plain = { batch_add_image(recorder->batch, format, source->size),
				{ VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1 },
				.size = source->size,
				VK_IMAGE_ASPECT_COLOR_BIT,
				VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL };
	VkOffset3D end = { (int32_t)source->size.width, (int32_t)source->size.height, 1 };
	if (!plain.image)
		return plain;
	change_layout(recorder, &plain, VK_IMAGE_LAYOUT_UNDEFINED, written);
	if (resolves)
		device->vk.CmdResolveImage(
			recorder->buffer, source->image, source->layout, plain.image, written, 1,
			&(VkImageResolve){ source->part, .dstSubresource = plain.part,
					   .extent = source->size });
	else
		device->vk.CmdBlitImage(
			recorder->buffer, source->image, source->layout, plain.image, written, 1,
			&(VkImageBlit){ source->part, { [1] = end }, plain.part, { [1] = end } },
			VK_FILTER_NEAREST);
	change_layout(recorder, &plain, written, plain.layout);
	return plain;
}

struct picture_job {
	struct picture picture;
	const char *pixels;
};

static void write_picture(struct capture *capture, const void *data)
{
	const struct picture_job *job = data;
	pictures_write(capture->snapshot, &job->picture, job->pixels);
}

static bool has_depth(const struct format *format)
{
	return format->layout[0] == 'd';
}

/* Returns the format in which the pixels arrive. It has no layout if they cannot be read. */
static const struct format *format_of_copy(const struct recorder *recorder,
					   const struct image *image, const struct view *view)
{
	const struct device *device = recorder->batch->device;
	const struct format *format = registry_format(image->format);
	bool can_convert =
		device->families[recorder->batch->family].queueFlags & VK_QUEUE_GRAPHICS_BIT;
	VkFormatProperties properties;
	device->instance->vk.GetPhysicalDeviceFormatProperties(device->physical, image->format,
							       &properties);
	if (format->is_compressed && can_convert &&
	    properties.optimalTilingFeatures & VK_FORMAT_FEATURE_BLIT_SRC_BIT)
		return registry_format(format->is_srgb ? VK_FORMAT_R8G8B8A8_SRGB
						       : VK_FORMAT_R8G8B8A8_UNORM);
	if (!(view->range.aspectMask & (VK_IMAGE_ASPECT_COLOR_BIT | VK_IMAGE_ASPECT_DEPTH_BIT)) ||
	    format->layout[0] == 's' ||
	    ((image->samples != VK_SAMPLE_COUNT_1_BIT || has_depth(format)) && !can_convert) ||
	    (image->samples != VK_SAMPLE_COUNT_1_BIT && has_depth(format)))
		return registry_format(VK_FORMAT_UNDEFINED);
	const struct format *seen_as = registry_format(view->format);
	return *format->layout && seen_as->size_bytes == format->size_bytes ? seen_as : format;
}

static struct source source_of(const struct image *image, const struct view *view, uint32_t level,
			       VkImageLayout layout)
{
	const struct format *format = registry_format(image->format);
	VkImageAspectFlags aspect =
		has_depth(format) ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
	bool is_depth_alone = layout == VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL ||
			      layout == VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL;
	bool is_solid = image->size.depth > 1; /* Its views call the slices layers. */
	return (struct source){
		view->image,
		{ aspect, level, is_solid ? 0 : view->range.baseArrayLayer, 1 },
		{ .z = is_solid ? (int32_t)view->range.baseArrayLayer : 0 },
		{ MAX(image->size.width >> level, 1), MAX(image->size.height >> level, 1), 1 },
		aspect | (format->has_stencil && !is_depth_alone ? VK_IMAGE_ASPECT_STENCIL_BIT : 0),
		layout == VK_IMAGE_LAYOUT_GENERAL || layout == VK_IMAGE_LAYOUT_SHARED_PRESENT_KHR
			? layout
			: VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL
	};
}

static void copy_level(const struct recorder *recorder, const struct view *view, uint32_t level,
		       VkImageLayout layout, bool is_target)
{
	struct capture *capture = recorder->capture;
	const struct image *image = object_find(capture->device, IMAGES, view->image);
	if (!image || layout == VK_IMAGE_LAYOUT_UNDEFINED ||
	    layout == VK_IMAGE_LAYOUT_PREINITIALIZED)
		return;
	const struct format *format = format_of_copy(recorder, image, view);
	if (!image->is_readable || !*format->layout) {
		parts_note(capture->snapshot,
			   "The pixels of image %" PRIu64 " are missing, because %s (%s).",
			   image->object.number,
			   image->is_readable ? "lanetop does not know how to read its format"
					      : "it is transient, shared or protected",
			   registry_name(constants_of_VkFormat, image->format).text);
		return;
	}
	struct source source = source_of(image, view, level, layout);
	struct picture picture = { is_target,      image->object.number, capture->snapshot->draws,
				   level,          source.size.width,    source.size.height,
				   format->layout, format->size_bytes,   true };
	struct staging room = recorder_stage(recorder, picture_bytes(&picture));
	if (!room.bytes)
		return;
	change_layout(recorder, &source, layout, source.layout);
	bool resolves = image->samples != VK_SAMPLE_COUNT_1_BIT;
	bool converts = resolves || registry_format(image->format)->is_compressed;
	struct source plain = converts
				      ? convert(recorder, &source,
						resolves ? image->format : format->format, resolves)
				      : source;
	capture->staged_bytes += converts ? picture_bytes(&picture) : 0;
	if (plain.image) {
		const VkBufferImageCopy region = { room.offset, .imageSubresource = plain.part,
						   plain.corner, plain.size };
		capture->device->vk.CmdCopyImageToBuffer(recorder->buffer, plain.image,
							 plain.layout, room.buffer, 1, &region);
		CAPTURE_LATER(capture, write_picture, (struct picture_job){ picture, room.bytes });
	}
	change_layout(recorder, &source, source.layout, layout);
}

void copy_texture(const struct recorder *recorder, const struct view *view, VkImageLayout layout)
{
	struct snapshot *snapshot = recorder->capture->snapshot;
	const struct image *image = object_find(recorder->capture->device, IMAGES, view->image);
	if (image && parts_is_new(snapshot, 't', view->image_number)) {
		buffer_printf(&snapshot->parts,
			      "texture\ttexture=%" PRIu64
			      "\ttarget=%s\twidth=%u\theight=%u\tlevels=%u\tformat=%s",
			      view->image_number,
			      registry_name(constants_of_VkImageViewType, view->type).text,
			      image->size.width, image->size.height, image->levels,
			      registry_name(constants_of_VkFormat, image->format).text);
		parts_end(snapshot, NULL, 0);
	}
	if (recorder->buffer && parts_is_new(snapshot, NEW_CONTENT, view->image_number))
		for (uint32_t i = 0; i < view->range.levelCount; i++)
			copy_level(recorder, view, view->range.baseMipLevel + i, layout, false);
}

void copy_target(const struct recorder *recorder, const struct view *view, VkImageLayout layout)
{
	copy_level(recorder, view, view->range.baseMipLevel, layout, true);
}
