/* Gives a workload a Vulkan device, a window, and short ways to make images and buffers. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "work.h"

#define SIZE 64
#define FORMAT VK_FORMAT_B8G8R8A8_UNORM
#define MOST_IMAGES 8
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

/* These spare the tests the headers of X11. */
void *XOpenDisplay(const char *name);
unsigned long XDefaultRootWindow(void *display);
unsigned long XCreateSimpleWindow(void *display, unsigned long parent, int x, int y, unsigned width,
				  unsigned height, unsigned border, unsigned long border_colour,
				  unsigned long background);
int XMapWindow(void *display, unsigned long window);
struct xlib_surface_info {
	VkStructureType sType;
	const void *pNext;
	VkFlags flags;
	void *display;
	unsigned long window;
};
VkResult vkCreateXlibSurfaceKHR(VkInstance instance, const struct xlib_surface_info *info,
				const void *allocator, VkSurfaceKHR *surface);

static VkDevice device;
static VkQueue queue;
static VkSwapchainKHR swapchain;
static VkImage window_images[MOST_IMAGES];
static uint32_t window_image_count = MOST_IMAGES;

static void open_window(const char *extension)
{
	const char *for_instance[] = { "VK_KHR_surface", "VK_KHR_xlib_surface" };
	const char *for_device[] = { "VK_KHR_swapchain", extension };
	VkInstance instance;
	VkPhysicalDevice physical;
	VkSurfaceKHR surface;
	void *display = XOpenDisplay(NULL);
	if (!display ||
	    vkCreateInstance(
		    &(VkInstanceCreateInfo){
			    TYPE(INSTANCE_CREATE_INFO),
			    .pApplicationInfo =
				    &(VkApplicationInfo){ TYPE(APPLICATION_INFO),
							  .apiVersion = VK_API_VERSION_1_3 },
			    .enabledExtensionCount = 2, for_instance },
		    NULL, &instance))
		exit(3);
	unsigned long window = XCreateSimpleWindow(display, XDefaultRootWindow(display), 0, 0, SIZE,
						   SIZE, 0, 0, 0);
	XMapWindow(display, window);
	vkCreateXlibSurfaceKHR(instance,
			       &(struct xlib_surface_info){ TYPE(XLIB_SURFACE_CREATE_INFO_KHR),
							    .display = display, window },
			       NULL, &surface);
	vkEnumeratePhysicalDevices(instance, &(uint32_t){ 1 }, &physical);
	/* These are constant, so a layer that wrote into them would crash. */
	static const VkPhysicalDeviceVulkan13Features newer = {
		TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .dynamicRendering = 1,
		.synchronization2 = 1
	};
	static const VkPhysicalDeviceFeatures2 features = { TYPE(PHYSICAL_DEVICE_FEATURES_2),
							    (void *)&newer,
							    { .textureCompressionBC = 1 } };
	const VkDeviceQueueCreateInfo queues = { TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
						 &(float){ 1 } };
	if (vkCreateDevice(physical,
			   &(VkDeviceCreateInfo){ TYPE(DEVICE_CREATE_INFO), &features, 0, 1,
						  &queues, .enabledExtensionCount = 1 + !!extension,
						  for_device },
			   NULL, &device))
		exit(4);
	vkGetDeviceQueue(device, 0, 0, &queue);
	vkCreateSwapchainKHR(
		device,
		&(VkSwapchainCreateInfoKHR){ TYPE(SWAPCHAIN_CREATE_INFO_KHR), .surface = surface, 3,
					     FORMAT, .imageExtent = { SIZE, SIZE }, 1,
					     VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
						     VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
					     .preTransform = 1, 1, VK_PRESENT_MODE_IMMEDIATE_KHR },
		NULL, &swapchain);
	vkGetSwapchainImagesKHR(device, swapchain, &window_image_count, NULL);
	vkGetSwapchainImagesKHR(device, swapchain, &window_image_count, window_images);
}

/* Lavapipe has one type of memory, which is good for everything. */
static VkDeviceMemory allocate(VkMemoryRequirements needs)
{
	VkDeviceMemory memory;
	vkAllocateMemory(
		device,
		&(VkMemoryAllocateInfo){ TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size },
		NULL, &memory);
	return memory;
}

static VkBuffer make_buffer(VkBufferUsageFlags usage, const void *data, size_t size, void **mapped)
{
	VkBuffer buffer;
	VkMemoryRequirements needs;
	vkCreateBuffer(device,
		       &(VkBufferCreateInfo){ TYPE(BUFFER_CREATE_INFO), .size = size, usage }, NULL,
		       &buffer);
	vkGetBufferMemoryRequirements(device, buffer, &needs);
	VkDeviceMemory memory = allocate(needs);
	vkBindBufferMemory(device, buffer, memory, 0);
	vkMapMemory(device, memory, 0, size, 0, mapped);
	if (data)
		memcpy(*mapped, data, size);
	return buffer;
}

static VkImage make_image(VkFormat format, uint32_t size, uint32_t levels,
			  VkSampleCountFlagBits samples, VkImageUsageFlags usage)
{
	VkImage image;
	VkMemoryRequirements needs;
	vkCreateImage(device,
		      &(VkImageCreateInfo){ TYPE(IMAGE_CREATE_INFO),
					    .imageType = VK_IMAGE_TYPE_2D,
					    format,
					    { size, size, 1 },
					    levels,
					    1,
					    samples,
					    .usage = usage },
		      NULL, &image);
	vkGetImageMemoryRequirements(device, image, &needs);
	vkBindImageMemory(device, image, allocate(needs), 0);
	return image;
}

#define WHOLE_IMAGE                                                         \
	{                                                                   \
		VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0, 1 \
	}

static VkImageView make_view(VkImage image, VkFormat format)
{
	VkImageView view;
	vkCreateImageView(device,
			  &(VkImageViewCreateInfo){ TYPE(IMAGE_VIEW_CREATE_INFO), .image = image,
						    VK_IMAGE_VIEW_TYPE_2D, format,
						    .subresourceRange = WHOLE_IMAGE },
			  NULL, &view);
	return view;
}

static void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from,
			  VkImageLayout to)
{
	const VkImageMemoryBarrier barrier = { TYPE(IMAGE_MEMORY_BARRIER),
					       NULL,
					       VK_ACCESS_MEMORY_WRITE_BIT,
					       VK_ACCESS_MEMORY_READ_BIT |
						       VK_ACCESS_MEMORY_WRITE_BIT,
					       from,
					       to,
					       .image = image,
					       WHOLE_IMAGE };
	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
			     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}
