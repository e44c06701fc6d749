/*
 * The entry points that Android's loaders look for. Its loader of GLES layers is in libEGL's
 * egl_layers.cpp. Its Vulkan loader reads no manifest, and asks the library itself for the name of
 * its layer, in layers_extensions.cpp.
 */
#include "frames/helper/gl/hooks.h"
#include "frames/helper/vulkan/layer.h"

const bool is_android_layer = true;

/* We are compiled against glibc's headers, which name this function differently from Android's. */
int *__errno(void);

__attribute__((visibility("hidden"))) int *errno_in_android(void) __asm__("__errno_location");
int *errno_in_android(void)
{
	return __errno();
}

typedef void *next_finder(void *layer, const char *name);

static const struct named_hook hooks[] = { HOOKS(NAMED_HOOK) };
static void *reals[HOOK_COUNT];
static void *own_layer;
static next_finder *find_next;

EXPORTED void *AndroidGLESLayer_Initialize(void *layer, next_finder *finder);
void *AndroidGLESLayer_Initialize(void *layer, next_finder *finder)
{
	own_layer = layer;
	find_next = finder;
	return NULL;
}

EXPORTED void *AndroidGLESLayer_GetProcAddress(const char *name, void *next);
void *AndroidGLESLayer_GetProcAddress(const char *name, void *next)
{
	for (size_t i = 0; next && i < COUNT_OF(hooks); i++)
		if (strcmp(hooks[i].name, name) == 0) {
			reals[i] = next;
			return hooks[i].ours;
		}
	return next;
}

void *hooks_real(enum hook hook)
{
	return reals[hook];
}

void *hooks_load(bool by_egl, const char *name)
{
	(void)by_egl;
	return find_next(own_layer, name);
}

EXPORTED VkResult vkEnumerateInstanceLayerProperties(uint32_t *count, VkLayerProperties *layers);
VkResult vkEnumerateInstanceLayerProperties(uint32_t *count, VkLayerProperties *layers)
{
	if (layers && !*count)
		return VK_INCOMPLETE;
	if (layers)
		*layers =
			(VkLayerProperties){ "VK_LAYER_LANETOP_frames", VK_HEADER_VERSION_COMPLETE,
					     1, "Tells lanetop about frames, passes and draws" };
	*count = 1;
	return VK_SUCCESS;
}

EXPORTED VkResult vkEnumerateDeviceLayerProperties(VkPhysicalDevice device, uint32_t *count,
						   VkLayerProperties *layers);
VkResult vkEnumerateDeviceLayerProperties(VkPhysicalDevice device, uint32_t *count,
					  VkLayerProperties *layers)
{
	(void)device;
	return vkEnumerateInstanceLayerProperties(count, layers);
}

EXPORTED VkResult vkEnumerateInstanceExtensionProperties(const char *layer, uint32_t *count,
							 VkExtensionProperties *extensions);
VkResult vkEnumerateInstanceExtensionProperties(const char *layer, uint32_t *count,
						VkExtensionProperties *extensions)
{
	(void)layer;
	(void)extensions;
	*count = 0;
	return VK_SUCCESS;
}

EXPORTED PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name);
PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
	return layer_find_for_instance(instance, name);
}

EXPORTED PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char *name);
PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char *name)
{
	return layer_find_for_device(device, name);
}
