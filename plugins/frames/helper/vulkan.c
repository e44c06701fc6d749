/* The Vulkan layer. It passes every call on to the next layer, and reports each presented frame. */
#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#include "sender.h"

/*
 * The next layer's functions for one instance or device. The key is the dispatch table that the
 * Vulkan loader stores at the start of that object, and of all the objects created from it.
 */
struct next_layer {
	struct next_layer *older;
	const void *key;
	VkInstance instance;
	PFN_vkGetInstanceProcAddr find_for_instance;
	PFN_vkGetDeviceProcAddr find_for_device;
	PFN_vkQueuePresentKHR present;
	PFN_vkCreateSwapchainKHR create_swapchain;
};

#define MOST_SURFACES 64

static struct next_layer *newest;
static struct {
	VkSurfaceKHR surface;
	VkSwapchainKHR swapchain;
} surfaces[MOST_SURFACES];
static bool locked;

static struct next_layer *find(const void *object)
{
	struct next_layer *next = newest;
	while (next && next->key != *(const void *const *)object)
		next = next->older;
	return next;
}

static struct next_layer next_of(const void *object)
{
	lock(&locked);
	const struct next_layer *found = object ? find(object) : NULL;
	struct next_layer next = found ? *found : (struct next_layer){ 0 };
	unlock(&locked);
	return next;
}

static VkResult remember(const void *object, struct next_layer next)
{
	lock(&locked);
	struct next_layer *kept = find(object);
	next.key = *(const void *const *)object;
	next.older = kept ? kept->older : newest;
	if (!kept && (kept = malloc(sizeof(*kept))))
		newest = kept;
	if (kept)
		*kept = next;
	unlock(&locked);
	return kept ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* Finds the loader's link to the next layer. The structs for instances and devices begin alike. */
static void *link_in(const void *chain, VkStructureType type)
{
	const VkLayerInstanceCreateInfo *link = chain;
	while (link && (link->sType != type || link->function != VK_LAYER_LINK_INFO))
		link = link->pNext;
	return (void *)link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *instance)
{
	VkLayerInstanceCreateInfo *link =
		link_in(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	if (!link)
		return VK_ERROR_INITIALIZATION_FAILED;
	PFN_vkGetInstanceProcAddr find_next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkResult result = ((PFN_vkCreateInstance)find_next(NULL, "vkCreateInstance"))(
		info, allocator, instance);
	return result != VK_SUCCESS
		       ? result
		       : remember(*instance, (struct next_layer){ .instance = *instance,
								  .find_for_instance = find_next });
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkDevice *device)
{
	VkLayerDeviceCreateInfo *link =
		link_in(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	if (!link)
		return VK_ERROR_INITIALIZATION_FAILED;
	const VkLayerDeviceLink *layer = link->u.pLayerInfo;
	link->u.pLayerInfo = layer->pNext;
	struct next_layer next = { .find_for_device = layer->pfnNextGetDeviceProcAddr };
	VkResult result = ((PFN_vkCreateDevice)layer->pfnNextGetInstanceProcAddr(
		next_of(physical).instance, "vkCreateDevice"))(physical, info, allocator, device);
	if (result != VK_SUCCESS)
		return result;
	next.present = (PFN_vkQueuePresentKHR)next.find_for_device(*device, "vkQueuePresentKHR");
	next.create_swapchain =
		(PFN_vkCreateSwapchainKHR)next.find_for_device(*device, "vkCreateSwapchainKHR");
	return remember(*device, next);
}

/*
 * A window gets a new swapchain whenever it is resized, so frames are grouped by its surface
 * instead.
 */
static VkResult create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
				 const VkAllocationCallbacks *allocator, VkSwapchainKHR *swapchain)
{
	PFN_vkCreateSwapchainKHR create = next_of(device).create_swapchain;
	VkResult result =
		create ? create(device, info, allocator, swapchain) : VK_ERROR_DEVICE_LOST;
	size_t at = 0;
	lock(&locked);
	while (at + 1 < MOST_SURFACES && surfaces[at].surface &&
	       surfaces[at].surface != info->surface)
		at++;
	if (result == VK_SUCCESS) {
		surfaces[at].surface = info->surface;
		surfaces[at].swapchain = *swapchain;
	}
	unlock(&locked);
	return result;
}

static uint64_t surface_of(VkSwapchainKHR swapchain)
{
	uint64_t surface = (uint64_t)swapchain;
	lock(&locked);
	for (size_t i = 0; i < MOST_SURFACES && surfaces[i].surface; i++)
		surface = surfaces[i].swapchain == swapchain ? (uint64_t)surfaces[i].surface
							     : surface;
	unlock(&locked);
	return surface;
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
	PFN_vkQueuePresentKHR next = next_of(queue).present;
	VkResult result = next ? next(queue, info) : VK_ERROR_DEVICE_LOST;
	for (uint32_t i = 0; result >= VK_SUCCESS && i < info->swapchainCount; i++)
		sender_put(MESSAGE_FRAME, surface_of(info->pSwapchains[i]), sender_count_frame(),
			   "", 0, 0);
	if (sender_takes_snapshot(true))
		sender_put(MESSAGE_NOT_OPENGL, 0, 0, "", 0, 0);
	return result;
}

static PFN_vkVoidFunction find_for_device(VkDevice device, const char *name)
{
	struct next_layer next = next_of(device);
	if (strcmp(name, "vkGetDeviceProcAddr") == 0)
		return (PFN_vkVoidFunction)find_for_device;
	if (next.present && strcmp(name, "vkQueuePresentKHR") == 0)
		return (PFN_vkVoidFunction)present;
	if (next.create_swapchain && strcmp(name, "vkCreateSwapchainKHR") == 0)
		return (PFN_vkVoidFunction)create_swapchain;
	return next.find_for_device ? next.find_for_device(device, name) : NULL;
}

static PFN_vkVoidFunction find_for_instance(VkInstance instance, const char *name)
{
	if (strcmp(name, "vkGetInstanceProcAddr") == 0)
		return (PFN_vkVoidFunction)find_for_instance;
	if (strcmp(name, "vkGetDeviceProcAddr") == 0)
		return (PFN_vkVoidFunction)find_for_device;
	if (strcmp(name, "vkCreateInstance") == 0)
		return (PFN_vkVoidFunction)create_instance;
	if (strcmp(name, "vkCreateDevice") == 0)
		return (PFN_vkVoidFunction)create_device;
	struct next_layer next = next_of(instance);
	return next.find_for_instance ? next.find_for_instance(instance, name) : NULL;
}

EXPORTED VkResult lanetop_negotiate(VkNegotiateLayerInterface *interface);

VkResult lanetop_negotiate(VkNegotiateLayerInterface *interface)
{
	if (interface->loaderLayerInterfaceVersion < 2)
		return VK_ERROR_INITIALIZATION_FAILED;
	interface->loaderLayerInterfaceVersion = 2;
	interface->pfnGetInstanceProcAddr = find_for_instance;
	interface->pfnGetDeviceProcAddr = find_for_device;
	interface->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
