/*
 * Keeps a copy of the commands in each command buffer. A program may record a buffer once and
 * submit it for ever, so a snapshot or an edited shader needs that copy to record it again.
 */
#pragma once

#include "descriptors.h"
#include "timing.h"

/* Vulkan 1.4 made these two part of its core, under other names. */
#ifdef VK_API_VERSION_1_4
#define PUSH_DESCRIPTORS COMMAND_vkCmdPushDescriptorSet
#define PUSH_WITH_TEMPLATE COMMAND_vkCmdPushDescriptorSetWithTemplate
typedef struct vkCmdPushDescriptorSet push_descriptors;
typedef struct vkCmdPushDescriptorSetWithTemplate push_with_template;
#else
#define PUSH_DESCRIPTORS COMMAND_vkCmdPushDescriptorSetKHR
#define PUSH_WITH_TEMPLATE COMMAND_vkCmdPushDescriptorSetWithTemplateKHR
typedef struct vkCmdPushDescriptorSetKHR push_descriptors;
typedef struct vkCmdPushDescriptorSetWithTemplateKHR push_with_template;
#endif

struct command {
	enum command_id id;
	const void *arguments;
};

struct command_buffer {
	struct object object; /* The arguments are in its memory. */
	struct device *device;
	uint32_t family;
	VEC(struct command) commands;
	const char *obstacle; /* the name of a command that could not be copied, or NULL */
	struct map layouts;   /* the pipeline layouts that it holds */
	struct timer timer;
};

/* Each command's generated hook calls this. It needs no lock. */
VkResult commands_take(VkCommandBuffer handle, enum command_id id, const void *arguments);
/* Returns our hook for a function whose name starts with "vkCmd". */
PFN_vkVoidFunction commands_hook(struct device *device, const char *name, PFN_vkVoidFunction next);

extern const struct hook command_buffer_hooks[];
