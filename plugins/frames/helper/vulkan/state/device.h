/*
 * What the layer knows about one Vulkan device: the next layer's functions, and the program's
 * objects. Unless a function says otherwise, hold the device's lock to use the objects.
 */
#pragma once

#include <vulkan/vk_layer.h>

#include "registry.h"

// clang-format off
#define INSTANCE_FUNCTIONS(X) \
	X(DestroyInstance) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceFeatures) \
	X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties) \
	X(GetPhysicalDeviceFormatProperties) X(GetPhysicalDeviceSurfaceCapabilitiesKHR) \
	X(EnumerateDeviceExtensionProperties) X(GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR) \
	X(EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR)
#define DEVICE_FUNCTIONS(X) \
	X(DestroyDevice) X(GetDeviceQueue) X(GetDeviceQueue2) X(QueueSubmit) X(QueueSubmit2) X(QueuePresentKHR) \
	X(CreateSwapchainKHR) X(DestroySwapchainKHR) X(GetSwapchainImagesKHR) \
	X(CreateImage) X(DestroyImage) X(CreateImageView) X(DestroyImageView) X(CreateBuffer) X(DestroyBuffer) \
	X(GetDeviceImageMemoryRequirements) X(GetDeviceBufferMemoryRequirements) X(CreateSampler) X(DestroySampler) \
	X(CreateRenderPass) X(CreateRenderPass2) X(DestroyRenderPass) X(CreateFramebuffer) X(DestroyFramebuffer) \
	X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(AllocateDescriptorSets) X(FreeDescriptorSets) \
	X(ResetDescriptorPool) X(DestroyDescriptorPool) X(UpdateDescriptorSets) X(UpdateDescriptorSetWithTemplate) \
	X(CreateDescriptorUpdateTemplate) X(DestroyDescriptorUpdateTemplate) \
	X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreateShaderModule) X(DestroyShaderModule) \
	X(CreateGraphicsPipelines) X(CreateComputePipelines) X(DestroyPipeline) \
	X(CreateCommandPool) X(ResetCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers) \
	X(FreeCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) X(ResetCommandBuffer) \
	X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults) X(CreateFence) X(DestroyFence) X(WaitForFences) \
	X(AllocateMemory) X(FreeMemory) X(MapMemory) X(BindBufferMemory) X(BindImageMemory) \
	X(GetBufferMemoryRequirements) X(GetImageMemoryRequirements) X(AcquireProfilingLockKHR) X(ReleaseProfilingLockKHR) \
	X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CmdBeginQuery) X(CmdEndQuery) X(CmdPipelineBarrier) \
	X(CmdBeginRenderPass) X(CmdNextSubpass) X(CmdEndRenderPass) \
	X(CmdBindPipeline) X(CmdCopyBuffer) X(CmdCopyImageToBuffer) X(CmdBlitImage) X(CmdResolveImage)
// clang-format on
#define VULKAN_MEMBER(name) PFN_vk##name name;

#define MOST_FAMILIES 16
#define MOST_UNKNOWN_COMMANDS 128

struct instance {
	VkInstance handle;
	PFN_vkGetInstanceProcAddr find_next;
	struct {
		INSTANCE_FUNCTIONS(VULKAN_MEMBER)
	} vk;
	bool has_version_1_1, is_zink;
};

enum object_kind {
	QUEUES,
	SWAPCHAINS,
	IMAGES,
	VIEWS,
	BUFFERS,
	SAMPLERS,
	RENDER_PASSES,
	FRAMEBUFFERS,
	COMMAND_POOLS,
	COMMAND_BUFFERS,
	DESCRIPTOR_POOLS,
	SETS,
	SET_LAYOUTS,
	TEMPLATES,
	MODULES,
	PIPELINES,
	PIPELINE_LAYOUTS,
	KIND_COUNT
};

struct device {
	VkDevice handle;
	VkPhysicalDevice physical;
	const struct instance *instance;
	PFN_vkGetDeviceProcAddr find_next;
	struct {
		DEVICE_FUNCTIONS(VULKAN_MEMBER)
	} vk;
	PFN_vkVoidFunction commands[COMMAND_COUNT], unknown_commands[MOST_UNKNOWN_COMMANDS];
	VkPhysicalDeviceProperties properties;
	VkQueueFamilyProperties families[MOST_FAMILIES];
	bool is_followed; /* If not, the layer passes every call on. */
	bool has_statistics, has_counters, has_version_1_1;
	bool has_unseen_commands; /* There were too many unknown commands to hook them all. */
	struct buffer unknown_extensions; /* their names, with spaces between */

	pthread_mutex_t lock;
	struct map objects[KIND_COUNT];
	uint64_t last_number[KIND_COUNT];
	struct map shared; /* see device_share */
	size_t shared_bytes;
	struct pass_times *pass_times;
	struct submissions *submissions;
};

/* The first member of each struct that describes an object. */
struct object {
	enum object_kind kind;
	void *handle;
	uint64_t number; /* counts from 1 in each kind, and is what the user sees */
	struct arena memory;
	struct object *parent;
	struct map children; /* They are forgotten together with it. */
	void (*release)(struct device *device, struct object *object);
};

/* One of our functions, by its name without "vk". It also serves for that name with "KHR". */
struct hook {
	const char *name;
	PFN_vkVoidFunction function;
};
#define HOOK(name, function)                                                                \
	{                                                                                   \
#name, _Generic(&(function), PFN_vk##name : (PFN_vkVoidFunction)(function)) \
	}

/*
 * The loader stores one pointer at the start of an instance or a device, and of all that belongs to
 * it. These find our state by that pointer, and need no lock.
 */
bool dispatch_add(const void *handle, void *state);
void dispatch_remove(const void *handle);
void *dispatch_find(const void *handle);

/* Returns a zeroed object of this size, or NULL. Any earlier object with that handle is forgotten.
 */
void *object_add(struct device *device, enum object_kind kind, void *handle, size_t size_bytes,
		 struct object *parent);
/* Returns NULL if the object is not known. */
void *object_find(const struct device *device, enum object_kind kind, const void *handle);
void object_remove(struct device *device, enum object_kind kind, const void *handle);
/* Is like object_remove, but takes the lock. */
void object_forget(struct device *device, enum object_kind kind, const void *handle);
/* Defines the hook destroy_NAME, for an object that needs nothing else. */
#define DESTROY_HOOK(name, Name, kind)                                     \
	static void destroy_##name(VkDevice handle, Vk##Name object,       \
				   const VkAllocationCallbacks *allocator) \
	{                                                                  \
		struct device *device = dispatch_find(handle);             \
		object_forget(device, kind, object);                       \
		device->vk.Destroy##Name(handle, object, allocator);       \
	}

struct shared_bytes {
	size_t size_bytes;
	uint64_t data[];
};

/*
 * Returns a copy that lasts as long as the device, or NULL if there is no room. Equal bytes are
 * kept only once.
 */
const struct shared_bytes *device_share(struct device *device, const void *data, size_t size_bytes);
/* Forgets all objects. */
void device_clear(struct device *device);
