/* Follows descriptor sets, their layouts, and the layouts of pipelines. */
#pragma once

#include "device.h"

#define MOST_SETS 8
#define MOST_KEPT_ELEMENTS 64 /* of an array of descriptors */

struct binding {
	uint32_t number, count;
	VkDescriptorType type;
	VkShaderStageFlags stages;
	uint32_t first_descriptor, first_dynamic_offset;
};

struct set_layout {
	uint32_t binding_count, descriptor_count, dynamic_offset_count;
	bool may_be_unbound;       /* An element that a shader does not reach may be invalid. */
	struct binding bindings[]; /* in the order of their numbers */
};

struct descriptor {
	VkDescriptorImageInfo image;
	VkDescriptorBufferInfo buffer;
};

struct set {
	struct object object;
	const struct set_layout *layout;
	struct descriptor descriptors[];
};

/*
 * The program may destroy this before we record its commands again or rebuild its pipelines. So
 * the real one is destroyed only when nothing of ours uses it.
 */
struct pipeline_layout {
	struct object object;
	const struct set_layout *sets[MOST_SETS];
	size_t users;
	bool is_destroyed, has_allocator;
	VkAllocationCallbacks allocator;
};

/* Returns the layout, or NULL. Give it back with pipeline_layout_drop, which ignores NULL. */
struct pipeline_layout *pipeline_layout_hold(struct device *device, VkPipelineLayout handle);
void pipeline_layout_drop(struct device *device, struct pipeline_layout *layout);

static inline size_t set_bytes(const struct set_layout *layout)
{
	return sizeof(struct set) + layout->descriptor_count * sizeof(struct descriptor);
}

/* Returns NULL if there is no such binding. */
const struct binding *set_binding(const struct set_layout *layout, uint32_t number);
void set_write(struct set *set, const VkWriteDescriptorSet *write);

struct template_writes {
	VkPipelineBindPoint bind_point;
	uint32_t count;
	VkWriteDescriptorSet
		*writes; /* They point into the data. NULL if the template is not known. */
};

/* Turns the data for a template into plain writes. */
struct template_writes template_expand(const struct device *device,
				       VkDescriptorUpdateTemplate handle, const void *data,
				       struct arena *arena);

extern const struct hook descriptor_hooks[];
