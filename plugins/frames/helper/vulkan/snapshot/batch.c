#include "batch.h"

#define STAGING_BYTES (16 * MIB)
#define STAGING_ALIGNMENT 96 /* a multiple of the size of every pixel */

struct batch *batch_new(struct device *device, uint32_t family)
{
	struct batch *batch = NEW(struct batch, device, .family = family);
	const VkCommandPoolCreateInfo pool = { VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
					       .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
					       family };
	const VkFenceCreateInfo fence = { .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO };
	if (!batch ||
	    (device->vk.CreateCommandPool(device->handle, &pool, NULL, &batch->pool) ==
		     VK_SUCCESS &&
	     device->vk.CreateFence(device->handle, &fence, NULL, &batch->fence) == VK_SUCCESS))
		return batch;
	batch_free(batch);
	return NULL;
}

VkCommandBuffer batch_begin_buffer(struct batch *batch)
{
	struct device *device = batch->device;
	const VkCommandBufferAllocateInfo info = { VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
						   .commandPool = batch->pool,
						   .commandBufferCount = 1 };
	const VkCommandBufferBeginInfo begin = {
		VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
		.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
	};
	VkCommandBuffer buffer;
	if (device->vk.AllocateCommandBuffers(device->handle, &info, &buffer) != VK_SUCCESS)
		return NULL;
	/* This is what the loader does for the program's own buffers. */
	memcpy(buffer, device->handle, sizeof(void *));
	return device->vk.BeginCommandBuffer(buffer, &begin) == VK_SUCCESS ? buffer : NULL;
}

struct timer *batch_add_timer(struct batch *batch)
{
	struct timer *timer = arena_new(&batch->memory, sizeof(*timer));
	return timer && VEC_PUSH(&batch->timers, timer) ? timer : NULL;
}

VkQueryPool batch_add_queries(struct batch *batch, VkCommandBuffer setup,
			      VkQueryPoolCreateInfo info)
{
	struct device *device = batch->device;
	VkQueryPool pool;
	info.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO;
	if (!VEC_RESERVE(&batch->query_pools, 1) ||
	    device->vk.CreateQueryPool(device->handle, &info, NULL, &pool) != VK_SUCCESS)
		return NULL;
	device->vk.CmdResetQueryPool(setup, pool, 0, info.queryCount);
	return batch->query_pools.items[batch->query_pools.count++] = pool;
}

static VkDeviceMemory allocate(struct batch *batch, VkMemoryRequirements needs,
			       VkMemoryPropertyFlags flags)
{
	struct device *device = batch->device;
	VkPhysicalDeviceMemoryProperties all;
	device->instance->vk.GetPhysicalDeviceMemoryProperties(device->physical, &all);
	for (uint32_t i = 0; i < all.memoryTypeCount && VEC_RESERVE(&batch->memories, 1); i++) {
		const VkMemoryAllocateInfo info = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL,
						    needs.size, i };
		VkDeviceMemory memory;
		if (needs.memoryTypeBits >> i & 1 &&
		    (all.memoryTypes[i].propertyFlags & flags) == flags &&
		    device->vk.AllocateMemory(device->handle, &info, NULL, &memory) == VK_SUCCESS)
			return batch->memories.items[batch->memories.count++] = memory;
	}
	return NULL;
}

VkImage batch_add_image(struct batch *batch, VkFormat format, VkExtent3D size)
{
	struct device *device = batch->device;
	const VkImageCreateInfo info = { VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
					 .imageType = VK_IMAGE_TYPE_2D,
					 format,
					 size,
					 1,
					 1,
					 VK_SAMPLE_COUNT_1_BIT,
					 .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
						  VK_IMAGE_USAGE_TRANSFER_DST_BIT };
	VkImage image;
	VkMemoryRequirements needs;
	if (!VEC_RESERVE(&batch->images, 1) ||
	    device->vk.CreateImage(device->handle, &info, NULL, &image) != VK_SUCCESS)
		return NULL;
	batch->images.items[batch->images.count++] = image;
	device->vk.GetImageMemoryRequirements(device->handle, image, &needs);
	VkDeviceMemory memory = allocate(batch, needs, 0);
	return memory && device->vk.BindImageMemory(device->handle, image, memory, 0) == VK_SUCCESS
		       ? image
		       : NULL;
}

static bool add_staging(struct batch *batch, size_t size_bytes)
{
	const VkMemoryPropertyFlags visible =
		VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
	const VkBufferCreateInfo info = { VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size_bytes,
					  VK_BUFFER_USAGE_TRANSFER_DST_BIT };
	struct device *device = batch->device;
	VkBuffer buffer;
	VkMemoryRequirements needs;
	void *bytes;
	if (!VEC_RESERVE(&batch->buffers, 1) ||
	    device->vk.CreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
		return false;
	batch->buffers.items[batch->buffers.count++] = buffer;
	device->vk.GetBufferMemoryRequirements(device->handle, buffer, &needs);
	VkDeviceMemory memory =
		allocate(batch, needs, visible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
	memory = memory ? memory : allocate(batch, needs, visible);
	if (!memory ||
	    device->vk.BindBufferMemory(device->handle, buffer, memory, 0) != VK_SUCCESS ||
	    device->vk.MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &bytes) != VK_SUCCESS)
		return false;
	batch->free_staging = (struct staging){ buffer, 0, bytes };
	batch->free_bytes = size_bytes;
	return true;
}

struct staging batch_stage(struct batch *batch, size_t size_bytes)
{
	size_bytes = roundup(size_bytes, STAGING_ALIGNMENT);
	if (size_bytes > batch->free_bytes &&
	    !add_staging(batch, size_bytes > STAGING_BYTES / 8 ? size_bytes : STAGING_BYTES))
		return (struct staging){ 0 };
	struct staging room = batch->free_staging;
	batch->free_staging.offset += size_bytes;
	batch->free_staging.bytes += size_bytes;
	batch->free_bytes -= size_bytes;
	return room;
}

bool batch_has_run(const struct batch *batch, int64_t patience_ns)
{
	return batch->device->vk.WaitForFences(batch->device->handle, 1, &batch->fence, VK_TRUE,
					       (uint64_t)patience_ns) == VK_SUCCESS;
}

#define DESTROY_ALL(list, function)                               \
	VEC_EACH(each, list)                                      \
		device->vk.function(device->handle, *each, NULL); \
	VEC_FREE(list)

void batch_free(struct batch *batch)
{
	struct device *device = batch->device;
	device->vk.DestroyCommandPool(device->handle, batch->pool, NULL);
	device->vk.DestroyFence(device->handle, batch->fence, NULL);
	if (batch->has_profiling_lock)
		device->vk.ReleaseProfilingLockKHR(device->handle);
	VEC_EACH(timer, &batch->timers)
		timer_free(device, *timer);
	VEC_FREE(&batch->timers);
	DESTROY_ALL(&batch->query_pools, DestroyQueryPool);
	DESTROY_ALL(&batch->images, DestroyImage);
	DESTROY_ALL(&batch->buffers, DestroyBuffer);
	DESTROY_ALL(&batch->memories, FreeMemory);
	arena_free(&batch->memory);
	free(batch);
}
