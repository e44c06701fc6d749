#include "device_features.h"

/* The program's chain may be in constant memory, so it is copied up to the struct that changes. */
static VkPhysicalDeviceFeatures *own_features(VkDeviceCreateInfo *info, struct arena *memory)
{
	if (CHAINED(info->pNext, PHYSICAL_DEVICE_FEATURES_2)) {
		VkPhysicalDeviceFeatures2 *copy = chain_copy_until(
			memory, &info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
		return copy ? &copy->features : NULL;
	}
	VkPhysicalDeviceFeatures *copy = arena_copy(
		memory,
		info->pEnabledFeatures ? info->pEnabledFeatures : &(VkPhysicalDeviceFeatures){ 0 },
		sizeof(*copy));
	info->pEnabledFeatures = copy ? copy : info->pEnabledFeatures;
	return copy;
}

static bool is_among(const char *const *names, size_t most, const char *name)
{
	for (size_t i = 0; i < most && names[i]; i++)
		if (strcmp(names[i], name) == 0)
			return true;
	return false;
}

static bool is_offered(const struct device *device, const char *name, struct arena *memory)
{
	uint32_t count = 0;
	device->instance->vk.EnumerateDeviceExtensionProperties(device->physical, NULL, &count,
								NULL);
	VkExtensionProperties *all = arena_new(memory, count * sizeof(*all));
	if (!all || device->instance->vk.EnumerateDeviceExtensionProperties(
			    device->physical, NULL, &count, all) < VK_SUCCESS)
		return false;
	while (count--)
		if (strcmp(all[count].extensionName, name) == 0)
			return true;
	return false;
}

/* A program that reads the driver's counters itself keeps them. */
static bool add_counters(const struct device *device, VkDeviceCreateInfo *info,
			 struct arena *memory)
{
	const char *name = VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME;
	uint32_t count = info->enabledExtensionCount;
	if (!device->has_version_1_1 || is_among(info->ppEnabledExtensionNames, count, name) ||
	    CHAINED(info->pNext, PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR) ||
	    !is_offered(device, name, memory))
		return false;
	const char **names = arena_new(memory, (count + 1) * sizeof(*names));
	VkPhysicalDevicePerformanceQueryFeaturesKHR *features =
		arena_new(memory, sizeof(*features));
	if (!names || !features)
		return false;
	for (uint32_t i = 0; i <= count; i++)
		names[i] = i < count ? info->ppEnabledExtensionNames[i] : name;
	*features = (VkPhysicalDevicePerformanceQueryFeaturesKHR){
		VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR,
		(void *)info->pNext, .performanceCounterQueryPools = VK_TRUE
	};
	info->pNext = features;
	info->ppEnabledExtensionNames = names;
	info->enabledExtensionCount++;
	return true;
}

VkDeviceCreateInfo features_add(struct device *device, VkDeviceCreateInfo info,
				struct arena *memory)
{
	for (uint32_t i = 0; i < info.enabledExtensionCount; i++)
		if (!is_among(extensions, SIZE_MAX, info.ppEnabledExtensionNames[i]) &&
		    strncmp(info.ppEnabledExtensionNames[i], "VK_ANDROID", strlen("VK_ANDROID")) !=
			    0)
			buffer_printf(&device->unknown_extensions, " %s",
				      info.ppEnabledExtensionNames[i]);
	VkPhysicalDeviceFeatures offered;
	device->instance->vk.GetPhysicalDeviceFeatures(device->physical, &offered);
	VkPhysicalDeviceFeatures *features =
		offered.pipelineStatisticsQuery ? own_features(&info, memory) : NULL;
	if (features)
		device->has_statistics = (features->pipelineStatisticsQuery = VK_TRUE);
	device->has_counters = add_counters(device, &info, memory);
	return info;
}
