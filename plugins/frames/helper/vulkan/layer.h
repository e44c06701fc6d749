/* The two functions through which a Vulkan loader finds the layer's hooks. */
#pragma once

#include <vulkan/vulkan_core.h>

PFN_vkVoidFunction layer_find_for_instance(VkInstance instance, const char *name);
PFN_vkVoidFunction layer_find_for_device(VkDevice handle, const char *name);
