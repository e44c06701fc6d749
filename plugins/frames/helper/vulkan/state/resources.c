/* A snapshot copies from the program's images and buffers, so they are created with that usage too.
 */
#include "resources.h"

#include "frames/helper/frames.h"

#define SEEN_IN_DRAWS (VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT | ATTACHMENT_USAGE)
#define ATTACHMENT_USAGE                                                                     \
	(VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | \
	 VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT)

/* Another process may share an image that has further structs, and must agree on its usage. */
static VkImageCreateInfo readable_image(const struct device *device, VkImageCreateInfo info)
{
	VkFormatProperties format;
	const VkBaseInStructure *first = info.pNext;
	bool is_plain =
		!first ||
		(first->sType == VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO && !first->pNext);
	if (!is_plain || !(info.usage & SEEN_IN_DRAWS) ||
	    info.usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT)
		return info;
	device->instance->vk.GetPhysicalDeviceFormatProperties(device->physical, info.format,
							       &format);
	if ((info.tiling == VK_IMAGE_TILING_LINEAR ? format.linearTilingFeatures
						   : format.optimalTilingFeatures) &
	    VK_FORMAT_FEATURE_TRANSFER_SRC_BIT)
		info.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
	return info;
}

static VkResult create_image(VkDevice handle, const VkImageCreateInfo *info,
			     const VkAllocationCallbacks *allocator, VkImage *made)
{
	struct device *device = dispatch_find(handle);
	VkImageCreateInfo changed = readable_image(device, *info);
	VkResult result = device->vk.CreateImage(handle, &changed, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	struct image *image = result == VK_SUCCESS
				      ? object_add(device, IMAGES, *made, sizeof(*image), NULL)
				      : NULL;
	if (image)
		*image = (struct image){ image->object,
					 info->format,
					 info->extent,
					 info->mipLevels,
					 info->arrayLayers,
					 info->samples,
					 info->usage,
					 changed.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT &&
						 !(info->flags & VK_IMAGE_CREATE_PROTECTED_BIT) };
	return result;
}

static void measure_image(VkDevice handle, const VkDeviceImageMemoryRequirements *question,
			  VkMemoryRequirements2 *answer)
{
	struct device *device = dispatch_find(handle);
	VkImageCreateInfo info = readable_image(device, *question->pCreateInfo);
	VkDeviceImageMemoryRequirements changed = *question;
	changed.pCreateInfo = &info;
	device->vk.GetDeviceImageMemoryRequirements(handle, &changed, answer);
}

/* A framebuffer without images names the usage of its views, so a view keeps the program's own. */
static VkResult create_view(VkDevice handle, const VkImageViewCreateInfo *info,
			    const VkAllocationCallbacks *allocator, VkImageView *made)
{
	struct device *device = dispatch_find(handle);
	LOCK_FOR_BLOCK(&device->lock);
	const struct image *image = object_find(device, IMAGES, info->image);
	VkImageViewUsageCreateInfo usage = { VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO,
					     info->pNext, image ? image->own_usage : 0 };
	VkImageViewCreateInfo changed = *info;
	if (device->has_version_1_1 && usage.usage & ATTACHMENT_USAGE &&
	    !CHAINED(info->pNext, IMAGE_VIEW_USAGE_CREATE_INFO))
		changed.pNext = &usage;
	VkResult result = device->vk.CreateImageView(handle, &changed, allocator, made);
	struct view *view = result == VK_SUCCESS && image
				    ? object_add(device, VIEWS, *made, sizeof(*view), NULL)
				    : NULL;
	if (view) {
		*view = (struct view){ view->object,   info->image,  image->object.number,
				       info->viewType, info->format, info->subresourceRange };
		view->range.levelCount =
			MIN(view->range.levelCount, image->levels - view->range.baseMipLevel);
	}
	return result;
}

static VkBufferCreateInfo readable_buffer(VkBufferCreateInfo info)
{
	if (!info.pNext)
		info.usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
	return info;
}

static VkResult create_buffer(VkDevice handle, const VkBufferCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkBuffer *made)
{
	struct device *device = dispatch_find(handle);
	VkBufferCreateInfo changed = readable_buffer(*info);
	VkResult result = device->vk.CreateBuffer(handle, &changed, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	struct memory_buffer *buffer =
		result == VK_SUCCESS ? object_add(device, BUFFERS, *made, sizeof(*buffer), NULL)
				     : NULL;
	if (buffer) {
		buffer->size_bytes = info->size;
		buffer->is_readable = changed.usage & VK_BUFFER_USAGE_TRANSFER_SRC_BIT &&
				      !(info->flags & VK_BUFFER_CREATE_PROTECTED_BIT);
	}
	return result;
}

static void measure_buffer(VkDevice handle, const VkDeviceBufferMemoryRequirements *question,
			   VkMemoryRequirements2 *answer)
{
	struct device *device = dispatch_find(handle);
	VkBufferCreateInfo info = readable_buffer(*question->pCreateInfo);
	VkDeviceBufferMemoryRequirements changed = *question;
	changed.pCreateInfo = &info;
	device->vk.GetDeviceBufferMemoryRequirements(handle, &changed, answer);
}

static VkResult create_sampler(VkDevice handle, const VkSamplerCreateInfo *info,
			       const VkAllocationCallbacks *allocator, VkSampler *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.CreateSampler(handle, info, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	struct sampler *sampler =
		result == VK_SUCCESS ? object_add(device, SAMPLERS, *made, sizeof(*sampler), NULL)
				     : NULL;
	if (sampler) {
		sampler->info = *info;
		sampler->info.pNext = NULL;
	}
	return result;
}

static VkResult create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
				 const VkAllocationCallbacks *allocator, VkSwapchainKHR *made)
{
	struct device *device = dispatch_find(handle);
	VkSurfaceCapabilitiesKHR surface;
	VkSwapchainCreateInfoKHR changed = *info;
	if (device->instance->vk.GetPhysicalDeviceSurfaceCapabilitiesKHR(
		    device->physical, info->surface, &surface) == VK_SUCCESS)
		changed.imageUsage |= surface.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
	if (device->instance->is_zink)
		frames_prefer_vulkan();
	VkResult result = device->vk.CreateSwapchainKHR(handle, &changed, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	struct swapchain *swapchain = result == VK_SUCCESS ? object_add(device, SWAPCHAINS, *made,
									sizeof(*swapchain), NULL)
							   : NULL;
	if (swapchain) {
		swapchain->surface = info->surface;
		swapchain->like = (struct image){
			.format = info->imageFormat,
			{ info->imageExtent.width, info->imageExtent.height, 1 },
			1,
			info->imageArrayLayers,
			VK_SAMPLE_COUNT_1_BIT,
			info->imageUsage,
			changed.imageUsage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT &&
				!(info->flags & VK_SWAPCHAIN_CREATE_PROTECTED_BIT_KHR)
		};
	}
	return result;
}

static VkResult list_swapchain_images(VkDevice handle, VkSwapchainKHR owner, uint32_t *count,
				      VkImage *images)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.GetSwapchainImagesKHR(handle, owner, count, images);
	LOCK_FOR_BLOCK(&device->lock);
	struct swapchain *swapchain = object_find(device, SWAPCHAINS, owner);
	for (uint32_t i = 0; result >= VK_SUCCESS && swapchain && images && i < *count; i++) {
		struct image *image =
			object_add(device, IMAGES, images[i], sizeof(*image), &swapchain->object);
		if (!image)
			continue;
		swapchain->like.object = image->object;
		*image = swapchain->like;
		image->object.number = 0;
		device->last_number[IMAGES]--;
	}
	return result;
}

DESTROY_HOOK(image, Image, IMAGES)
DESTROY_HOOK(view, ImageView, VIEWS)
DESTROY_HOOK(buffer, Buffer, BUFFERS)
DESTROY_HOOK(sampler, Sampler, SAMPLERS)
DESTROY_HOOK(swapchain, SwapchainKHR, SWAPCHAINS)

const struct hook resource_hooks[] = {
	HOOK(CreateImage, create_image),
	HOOK(GetDeviceImageMemoryRequirements, measure_image),
	HOOK(DestroyImage, destroy_image),
	HOOK(CreateImageView, create_view),
	HOOK(DestroyImageView, destroy_view),
	HOOK(CreateBuffer, create_buffer),
	HOOK(GetDeviceBufferMemoryRequirements, measure_buffer),
	HOOK(DestroyBuffer, destroy_buffer),
	HOOK(CreateSampler, create_sampler),
	HOOK(DestroySampler, destroy_sampler),
	HOOK(CreateSwapchainKHR, create_swapchain),
	HOOK(GetSwapchainImagesKHR, list_swapchain_images),
	HOOK(DestroySwapchainKHR, destroy_swapchain),
	{ 0 },
};
