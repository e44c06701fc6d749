/* Puts the layer between the program and the driver, when an instance or a device is created. */
#include "layer.h"

#include "device_features.h"
#include "frames/helper/frames.h"
#include "queues.h"
#include "state/commands.h"
#include "state/pipelines.h"

/* Finds the loader's link to the next layer. The structs for instances and devices begin alike. */
static void *link_in(const void *chain, VkStructureType type)
{
	const VkLayerInstanceCreateInfo *link = chain;
	while (link && (link->sType != type || link->function != VK_LAYER_LINK_INFO))
		link = link->pNext;
	return (void *)link;
}

#define LOAD_FOR_INSTANCE(name) \
	instance->vk.name = (PFN_vk##name)instance->find_next(*made, "vk" #name);

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *made)
{
	VkLayerInstanceCreateInfo *link =
		link_in(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	struct instance *instance =
		link ? NEW(struct instance,
			   .find_next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr)
		     : NULL;
	if (!instance)
		return VK_ERROR_INITIALIZATION_FAILED;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkResult result = ((PFN_vkCreateInstance)instance->find_next(NULL, "vkCreateInstance"))(
		info, allocator, made);
	if (result == VK_SUCCESS) {
		const VkApplicationInfo *program = info->pApplicationInfo;
		instance->handle = *made;
		instance->has_version_1_1 = program && program->apiVersion >= VK_API_VERSION_1_1;
		instance->is_zink = program && program->pEngineName &&
				    strcmp(program->pEngineName, "mesa zink") == 0;
		INSTANCE_FUNCTIONS(LOAD_FOR_INSTANCE)
		if (dispatch_add(*made, instance))
			return result;
		instance->vk.DestroyInstance(*made, allocator);
	}
	free(instance);
	return result == VK_SUCCESS ? VK_ERROR_OUT_OF_HOST_MEMORY : result;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
	struct instance *instance = dispatch_find(handle);
	dispatch_remove(handle);
	instance->vk.DestroyInstance(handle, allocator);
	free(instance);
}

/* Before a function became part of Vulkan's core, it had the suffix KHR. */
static PFN_vkVoidFunction load(const struct device *device, const char *name,
			       const char *older_name)
{
	PFN_vkVoidFunction found = device->find_next(device->handle, name);
	return found ? found : device->find_next(device->handle, older_name);
}
#define LOAD_FOR_DEVICE(name) \
	device->vk.name = (PFN_vk##name)load(device, "vk" #name, "vk" #name "KHR");

static struct device *new_device(const struct instance *instance, VkPhysicalDevice physical,
				 PFN_vkGetDeviceProcAddr find_next)
{
	struct device *device = calloc(1, sizeof(*device));
	if (!device)
		return NULL;
	device->physical = physical;
	device->instance = instance;
	device->find_next = find_next;
	/* An app may start before lanetop does. */
	device->is_followed =
		is_android_layer || (sender_orders().run && frames_follow(API_VULKAN));
	instance->vk.GetPhysicalDeviceProperties(physical, &device->properties);
	instance->vk.GetPhysicalDeviceQueueFamilyProperties(physical, &(uint32_t){ MOST_FAMILIES },
							    device->families);
	device->has_version_1_1 =
		instance->has_version_1_1 && device->properties.apiVersion >= VK_API_VERSION_1_1;
	return device;
}

static void free_device(struct device *device)
{
	buffer_free(&device->unknown_extensions);
	free(device);
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkDevice *made)
{
	VkLayerDeviceCreateInfo *link =
		link_in(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	const struct instance *instance = dispatch_find(physical);
	const VkLayerDeviceLink *next = link ? link->u.pLayerInfo : NULL;
	struct device *device =
		next && instance ? new_device(instance, physical, next->pfnNextGetDeviceProcAddr)
				 : NULL;
	if (!device)
		return VK_ERROR_INITIALIZATION_FAILED;
	link->u.pLayerInfo = next->pNext;
	SCOPED(arena_free) struct arena memory = { 0 };
	VkDeviceCreateInfo changed =
		device->is_followed ? features_add(device, *info, &memory) : *info;
	VkResult result = ((PFN_vkCreateDevice)next->pfnNextGetInstanceProcAddr(
		instance->handle, "vkCreateDevice"))(physical, &changed, allocator, made);
	if (result == VK_SUCCESS) {
		device->handle = *made;
		DEVICE_FUNCTIONS(LOAD_FOR_DEVICE)
		for (enum command_id id = 0; id < COMMAND_COUNT; id++)
			device->commands[id] = device->find_next(*made, command_types[id].name);
		if (dispatch_add(*made, device))
			return result;
		device->vk.DestroyDevice(*made, allocator);
	}
	free_device(device);
	return result == VK_SUCCESS ? VK_ERROR_OUT_OF_HOST_MEMORY : result;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
	struct device *device = dispatch_find(handle);
	pthread_mutex_lock(&device->lock);
	queues_close(device);
	device_clear(device);
	timing_close(device);
	pthread_mutex_unlock(&device->lock);
	dispatch_remove(handle);
	device->vk.DestroyDevice(handle, allocator);
	free_device(device);
}

static const struct hook instance_hooks[] = {
	HOOK(GetInstanceProcAddr, layer_find_for_instance),
	HOOK(CreateInstance, create_instance),
	HOOK(DestroyInstance, destroy_instance),
	HOOK(CreateDevice, create_device),
	{ 0 },
};
static const struct hook device_hooks[] = { HOOK(GetDeviceProcAddr, layer_find_for_device),
					    HOOK(DestroyDevice, destroy_device),
					    { 0 } };

static PFN_vkVoidFunction find_hook(const struct hook *hooks, const char *name)
{
	for (name += strncmp(name, "vk", 2) == 0 ? 2 : strlen(name); hooks->name; hooks++) {
		size_t length = strlen(hooks->name);
		if (strncmp(name, hooks->name, length) == 0 &&
		    (!name[length] || strcmp(name + length, "KHR") == 0))
			return hooks->function;
	}
	return NULL;
}

PFN_vkVoidFunction layer_find_for_device(VkDevice handle, const char *name)
{
	static const struct hook *const tables[] = { resource_hooks,       render_pass_hooks,
						     descriptor_hooks,     pipeline_hooks,
						     command_buffer_hooks, queue_hooks };
	struct device *device = dispatch_find(handle);
	PFN_vkVoidFunction ours = find_hook(device_hooks, name);
	PFN_vkVoidFunction next = device ? device->find_next(handle, name) : NULL;
	if (ours || !next || !device->is_followed)
		return ours ? ours : next;
	if (strncmp(name, "vkCmd", strlen("vkCmd")) == 0)
		return commands_hook(device, name, next);
	for (size_t i = 0; !ours && i < COUNT_OF(tables); i++)
		ours = find_hook(tables[i], name);
	return ours ? ours : next;
}

PFN_vkVoidFunction layer_find_for_instance(VkInstance instance, const char *name)
{
	const struct instance *known = dispatch_find(instance);
	PFN_vkVoidFunction ours = find_hook(instance_hooks, name);
	ours = ours ? ours : find_hook(device_hooks, name);
	return ours || !known ? ours : known->find_next(instance, name);
}

EXPORTED VkResult lanetop_negotiate(VkNegotiateLayerInterface *interface);

VkResult lanetop_negotiate(VkNegotiateLayerInterface *interface)
{
	if (interface->loaderLayerInterfaceVersion < 2)
		return VK_ERROR_INITIALIZATION_FAILED;
	interface->loaderLayerInterfaceVersion = 2;
	interface->pfnGetInstanceProcAddr = layer_find_for_instance;
	interface->pfnGetDeviceProcAddr = layer_find_for_device;
	interface->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
