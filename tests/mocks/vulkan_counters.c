/*
 * A Vulkan layer that mocks what lavapipe lacks: VK_KHR_performance_query, and an extension with a
 * command that lanetop does not know. Of its three counters, the second needs a run of its own. The
 * first counts the indices that are drawn during a query, and the third is always 12.5%.
 */
#define VK_NO_PROTOTYPES
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#define OUR_POOL ((VkQueryPool)&drawn)
#define NEXT(name) ((PFN_vk##name)next_for_device(device, "vk" #name))

static PFN_vkGetInstanceProcAddr next_for_instance;
static PFN_vkGetDeviceProcAddr next_for_device;
static VkInstance instance;
static VkDevice device;
static bool is_enabled, is_locked;
static uint64_t drawn[64], indices;

static void *link_in(const void *chain, VkStructureType type)
{
	const VkLayerInstanceCreateInfo *link = chain;
	while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
		link = link->pNext;
	return (void *)link;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info,
			       const VkAllocationCallbacks *allocator, VkInstance *made)
{
	VkLayerInstanceCreateInfo *link =
		link_in(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	next_for_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkResult result = ((PFN_vkCreateInstance)next_for_instance(NULL, "vkCreateInstance"))(
		info, allocator, made);
	instance = *made;
	return result;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
			     const VkAllocationCallbacks *allocator, VkDevice *made)
{
	VkLayerDeviceCreateInfo *link =
		link_in(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	VkDeviceCreateInfo plain = *info;
	next_for_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	is_enabled = strstr(info->ppEnabledExtensionNames[info->enabledExtensionCount - 1],
			    "performance_query");
	plain.enabledExtensionCount = 1;
	plain.pNext = link; /* This skips the feature that lanetop has put in front. */
	VkResult result = ((PFN_vkCreateDevice)next_for_instance(instance, "vkCreateDevice"))(
		physical, &plain, allocator, made);
	device = *made;
	return result;
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer,
						   uint32_t *count, VkExtensionProperties *all)
{
	static const VkExtensionProperties ours[] = { { "VK_KHR_swapchain", 1 },
						      { "VK_KHR_performance_query", 1 },
						      { "VK_MOCK_from_the_future", 1 } };
	(void)physical, (void)layer;
	*count = 3;
	if (all)
		memcpy(all, ours, sizeof(ours));
	return VK_SUCCESS;
}

static VkResult EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR(
	VkPhysicalDevice physical, uint32_t family, uint32_t *count, VkPerformanceCounterKHR *kinds,
	VkPerformanceCounterDescriptionKHR *descriptions)
{
	(void)physical, (void)family;
	for (*count = 0; *count < 3; ++*count) {
		kinds[*count].scope = VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR;
		kinds[*count].unit = *count ? VK_PERFORMANCE_COUNTER_UNIT_PERCENTAGE_KHR
					    : VK_PERFORMANCE_COUNTER_UNIT_GENERIC_KHR;
		kinds[*count].storage = *count ? VK_PERFORMANCE_COUNTER_STORAGE_FLOAT32_KHR
					       : VK_PERFORMANCE_COUNTER_STORAGE_UINT64_KHR;
		snprintf(descriptions[*count].name, VK_MAX_DESCRIPTION_SIZE, "%s",
			 (const char *[]){ "Indices", "Second run", "ALU busy" }[*count]);
	}
	return VK_SUCCESS;
}

static void GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR(
	VkPhysicalDevice physical, const VkQueryPoolPerformanceCreateInfoKHR *info, uint32_t *runs)
{
	(void)physical;
	*runs = 1;
	for (uint32_t i = 0; i < info->counterIndexCount; i++)
		*runs += info->pCounterIndices[i] == 1;
}

static VkResult AcquireProfilingLockKHR(void)
{
	is_locked = true;
	return VK_SUCCESS;
}

static void ReleaseProfilingLockKHR(void)
{
	is_locked = false;
}

static VkResult CreateQueryPool(VkDevice owner, const VkQueryPoolCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkQueryPool *made)
{
	*made = OUR_POOL;
	return info->queryType == VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR
		       ? VK_SUCCESS
		       : NEXT(CreateQueryPool)(owner, info, allocator, made);
}

static void DestroyQueryPool(VkDevice owner, VkQueryPool pool,
			     const VkAllocationCallbacks *allocator)
{
	if (pool != OUR_POOL)
		NEXT(DestroyQueryPool)(owner, pool, allocator);
}

static void CmdResetQueryPool(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first,
			      uint32_t count)
{
	if (pool != OUR_POOL)
		NEXT(CmdResetQueryPool)(buffer, pool, first, count);
}

static void CmdBeginQuery(VkCommandBuffer buffer, VkQueryPool pool, uint32_t query,
			  VkQueryControlFlags flags)
{
	if (pool != OUR_POOL)
		NEXT(CmdBeginQuery)(buffer, pool, query, flags);
	else if (is_enabled && is_locked)
		indices = 0;
	else
		abort();
}

static void CmdDrawIndexed(VkCommandBuffer buffer, uint32_t count, uint32_t instances,
			   uint32_t first, int32_t offset, uint32_t first_instance)
{
	indices += count;
	NEXT(CmdDrawIndexed)(buffer, count, instances, first, offset, first_instance);
}

static void CmdEndQuery(VkCommandBuffer buffer, VkQueryPool pool, uint32_t query)
{
	if (pool != OUR_POOL)
		NEXT(CmdEndQuery)(buffer, pool, query);
	else
		drawn[query] = indices;
}

static VkResult GetQueryPoolResults(VkDevice owner, VkQueryPool pool, uint32_t first,
				    uint32_t count, size_t size, void *data, VkDeviceSize stride,
				    VkQueryResultFlags flags)
{
	if (pool != OUR_POOL)
		return NEXT(GetQueryPoolResults)(owner, pool, first, count, size, data, stride,
						 flags);
	const VkPerformanceCounterResultKHR results[] = { { .uint64 = drawn[first] },
							  { .float32 = 12.5F } };
	if (size != sizeof(results))
		abort();
	memcpy(data, results, size);
	return VK_SUCCESS;
}

static void CmdFromTheFutureMOCK(VkCommandBuffer buffer, long a, long b, long c, long d, long e,
				 long f, long g, long h, float i)
{
	if (!buffer || a + b + c + d + e + f != 21 || g != 7 || h != 8 || i != 0.5F)
		abort();
}

#define OFFER(function)                                                \
	{                                                              \
		"vk" #function, (PFN_vkVoidFunction)(void *)(function) \
	}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice owner, const char *name);

static PFN_vkVoidFunction find(const char *name)
{
	static const struct {
		const char *name;
		PFN_vkVoidFunction function;
	} all[] = { OFFER(CreateInstance),
		    OFFER(CreateDevice),
		    OFFER(EnumerateDeviceExtensionProperties),
		    OFFER(EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR),
		    OFFER(GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR),
		    OFFER(AcquireProfilingLockKHR),
		    OFFER(ReleaseProfilingLockKHR),
		    OFFER(CreateQueryPool),
		    OFFER(DestroyQueryPool),
		    OFFER(CmdResetQueryPool),
		    OFFER(CmdBeginQuery),
		    OFFER(CmdDrawIndexed),
		    OFFER(CmdEndQuery),
		    OFFER(GetQueryPoolResults),
		    OFFER(CmdFromTheFutureMOCK),
		    OFFER(GetDeviceProcAddr) };
	for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++)
		if (strcmp(all[i].name, name) == 0)
			return all[i].function;
	return NULL;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice owner, const char *name)
{
	return find(name) ? find(name) : next_for_device(owner, name);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance owner, const char *name)
{
	return find(name) ? find(name) : next_for_instance ? next_for_instance(owner, name) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
	pVersionStruct->pfnGetInstanceProcAddr = GetInstanceProcAddr;
	pVersionStruct->pfnGetDeviceProcAddr = GetDeviceProcAddr;
	return VK_SUCCESS;
}
