#include "descriptors.h"

struct named_set_layout {
	struct object object;
	const struct set_layout *layout;
};

struct template
{
	struct object object;
	VkPipelineBindPoint bind_point;
	uint32_t count;
	VkDescriptorUpdateTemplateEntry entries[];
};

static int compare_bindings(const void *a, const void *b)
{
	return ORDER(((const struct binding *)a)->number, ((const struct binding *)b)->number);
}

static const struct set_layout *share_layout(struct device *device,
					     const VkDescriptorSetLayoutCreateInfo *info)
{
	size_t size_bytes = sizeof(struct set_layout) + info->bindingCount * sizeof(struct binding);
	SCOPED_FREE struct set_layout *layout = array_new(size_bytes, 1);
	if (!layout)
		return NULL;
	const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
		CHAINED(info->pNext, DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
	for (uint32_t i = 0; flags && i < flags->bindingCount; i++)
		layout->may_be_unbound |= flags->pBindingFlags[i] != 0;
	for (const VkDescriptorSetLayoutBinding *from = info->pBindings;
	     layout->binding_count < info->bindingCount; from++)
		layout->bindings[layout->binding_count++] =
			(struct binding){ from->binding, from->descriptorCount,
					  from->descriptorType, .stages = from->stageFlags };
	qsort(layout->bindings, layout->binding_count, sizeof(struct binding), compare_bindings);
	for (struct binding *binding = layout->bindings;
	     binding < layout->bindings + layout->binding_count; binding++) {
		binding->first_descriptor = layout->descriptor_count;
		binding->first_dynamic_offset = layout->dynamic_offset_count;
		layout->descriptor_count += MIN(binding->count, MOST_KEPT_ELEMENTS);
		if (binding->type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
		    binding->type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC)
			layout->dynamic_offset_count += binding->count;
	}
	const struct shared_bytes *shared = device_share(device, layout, size_bytes);
	return shared ? (const void *)shared->data : NULL;
}

static VkResult create_set_layout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo *info,
				  const VkAllocationCallbacks *allocator,
				  VkDescriptorSetLayout *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.CreateDescriptorSetLayout(handle, info, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	struct named_set_layout *named =
		result == VK_SUCCESS ? object_add(device, SET_LAYOUTS, *made, sizeof(*named), NULL)
				     : NULL;
	if (named)
		named->layout = share_layout(device, info);
	return result;
}

static const struct set_layout *layout_named(const struct device *device,
					     VkDescriptorSetLayout handle)
{
	const struct named_set_layout *named = object_find(device, SET_LAYOUTS, handle);
	return named ? named->layout : NULL;
}

static VkResult allocate_sets(VkDevice handle, const VkDescriptorSetAllocateInfo *info,
			      VkDescriptorSet *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.AllocateDescriptorSets(handle, info, made);
	LOCK_FOR_BLOCK(&device->lock);
	struct object *pool = object_find(device, DESCRIPTOR_POOLS, info->descriptorPool);
	if (!pool)
		pool = object_add(device, DESCRIPTOR_POOLS, info->descriptorPool, sizeof(*pool),
				  NULL);
	for (uint32_t i = 0; result == VK_SUCCESS && i < info->descriptorSetCount; i++) {
		const struct set_layout *layout = layout_named(device, info->pSetLayouts[i]);
		struct set *set =
			layout ? object_add(device, SETS, made[i], set_bytes(layout), pool) : NULL;
		if (set)
			set->layout = layout;
	}
	return result;
}

static VkResult free_sets(VkDevice handle, VkDescriptorPool pool, uint32_t count,
			  const VkDescriptorSet *sets)
{
	struct device *device = dispatch_find(handle);
	for (uint32_t i = 0; i < count; i++)
		object_forget(device, SETS, sets[i]);
	return device->vk.FreeDescriptorSets(handle, pool, count, sets);
}

static VkResult reset_pool(VkDevice handle, VkDescriptorPool pool, VkDescriptorPoolResetFlags flags)
{
	struct device *device = dispatch_find(handle);
	object_forget(device, DESCRIPTOR_POOLS, pool);
	return device->vk.ResetDescriptorPool(handle, pool, flags);
}

const struct binding *set_binding(const struct set_layout *layout, uint32_t number)
{
	size_t at = BISECT(i, layout->binding_count, layout->bindings[i].number < number);
	return at < layout->binding_count && layout->bindings[at].number == number
		       ? &layout->bindings[at]
		       : NULL;
}

/* An element past the end of a binding belongs to the next one. Returns NULL if it is not kept. */
static struct descriptor *descriptor_at(struct set *set, uint32_t number, uint32_t element)
{
	const struct binding *binding = set ? set_binding(set->layout, number) : NULL;
	for (; binding && binding < set->layout->bindings + set->layout->binding_count;
	     element -= binding++->count)
		if (element < binding->count)
			return element < MOST_KEPT_ELEMENTS
				       ? &set->descriptors[binding->first_descriptor + element]
				       : NULL;
	return NULL;
}

void set_write(struct set *set, const VkWriteDescriptorSet *write)
{
	VkDescriptorType type = write->descriptorType;
	for (uint32_t i = 0; i < write->descriptorCount; i++) {
		struct descriptor *descriptor =
			descriptor_at(set, write->dstBinding, write->dstArrayElement + i);
		if (descriptor && (type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
				   type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT))
			descriptor->image = write->pImageInfo[i];
		else if (descriptor && type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER &&
			 type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC)
			descriptor->buffer = write->pBufferInfo[i];
	}
}

static void update_sets(VkDevice handle, uint32_t write_count, const VkWriteDescriptorSet *writes,
			uint32_t copy_count, const VkCopyDescriptorSet *copies)
{
	struct device *device = dispatch_find(handle);
	device->vk.UpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
	LOCK_FOR_BLOCK(&device->lock);
	for (uint32_t i = 0; i < write_count; i++)
		set_write(object_find(device, SETS, writes[i].dstSet), &writes[i]);
	for (const VkCopyDescriptorSet *copy = copies; copy_count--; copy++)
		for (uint32_t i = 0; i < copy->descriptorCount; i++) {
			const struct descriptor *from =
				descriptor_at(object_find(device, SETS, copy->srcSet),
					      copy->srcBinding, copy->srcArrayElement + i);
			struct descriptor *to =
				descriptor_at(object_find(device, SETS, copy->dstSet),
					      copy->dstBinding, copy->dstArrayElement + i);
			if (to)
				*to = from ? *from : (struct descriptor){ 0 };
		}
}

static VkResult create_template(VkDevice handle, const VkDescriptorUpdateTemplateCreateInfo *info,
				const VkAllocationCallbacks *allocator,
				VkDescriptorUpdateTemplate *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.CreateDescriptorUpdateTemplate(handle, info, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	size_t entry_bytes =
		info->descriptorUpdateEntryCount * sizeof(*info->pDescriptorUpdateEntries);
	struct template *template = result == VK_SUCCESS
					    ? object_add(device, TEMPLATES, *made,
							 sizeof(*template) + entry_bytes, NULL)
					    : NULL;
	if (template) {
		template->bind_point = info->pipelineBindPoint;
		template->count = info->descriptorUpdateEntryCount;
		memcpy(template->entries, info->pDescriptorUpdateEntries, entry_bytes);
	}
	return result;
}

struct template_writes template_expand(const struct device *device,
				       VkDescriptorUpdateTemplate handle, const void *data,
				       struct arena *arena)
{
	const struct template *template = object_find(device, TEMPLATES, handle);
	if (!template)
		return (struct template_writes){ 0 };
	size_t count = 0;
	for (uint32_t i = 0; i < template->count; i++)
		count += template->entries[i].descriptorCount;
	struct template_writes all = { template->bind_point, 0,
				       arena_new(arena, count * sizeof(*all.writes)) };
	for (const VkDescriptorUpdateTemplateEntry *entry = template->entries;
	     all.writes && entry < template->entries + template->count; entry++)
		for (uint32_t i = 0; i < entry->descriptorCount; i++) {
			const void *item = (const char *)data + entry->offset + i * entry->stride;
			all.writes[all.count++] =
				(VkWriteDescriptorSet){ VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
							.dstBinding = entry->dstBinding,
							entry->dstArrayElement + i,
							1,
							entry->descriptorType,
							item,
							item,
							item };
		}
	return all;
}

static void update_with_template(VkDevice handle, VkDescriptorSet set,
				 VkDescriptorUpdateTemplate template, const void *data)
{
	struct device *device = dispatch_find(handle);
	SCOPED(arena_free) struct arena arena = { 0 };
	device->vk.UpdateDescriptorSetWithTemplate(handle, set, template, data);
	LOCK_FOR_BLOCK(&device->lock);
	struct template_writes all = template_expand(device, template, data, &arena);
	for (uint32_t i = 0; i < all.count; i++)
		set_write(object_find(device, SETS, set), &all.writes[i]);
}

static VkResult create_pipeline_layout(VkDevice handle, const VkPipelineLayoutCreateInfo *info,
				       const VkAllocationCallbacks *allocator,
				       VkPipelineLayout *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.CreatePipelineLayout(handle, info, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	bool is_new = result == VK_SUCCESS && !object_find(device, PIPELINE_LAYOUTS, *made);
	struct pipeline_layout *layout =
		is_new ? object_add(device, PIPELINE_LAYOUTS, *made, sizeof(*layout), NULL) : NULL;
	for (uint32_t i = 0; layout && i < MIN(info->setLayoutCount, MOST_SETS); i++)
		layout->sets[i] = layout_named(device, info->pSetLayouts[i]);
	return result;
}

struct pipeline_layout *pipeline_layout_hold(struct device *device, VkPipelineLayout handle)
{
	struct pipeline_layout *layout = object_find(device, PIPELINE_LAYOUTS, handle);
	if (layout)
		layout->users++;
	return layout;
}

void pipeline_layout_drop(struct device *device, struct pipeline_layout *layout)
{
	if (!layout || --layout->users || !layout->is_destroyed)
		return;
	device->vk.DestroyPipelineLayout(device->handle, layout->object.handle,
					 layout->has_allocator ? &layout->allocator : NULL);
	object_remove(device, PIPELINE_LAYOUTS, layout->object.handle);
}

static void destroy_pipeline_layout(VkDevice handle, VkPipelineLayout object,
				    const VkAllocationCallbacks *allocator)
{
	struct device *device = dispatch_find(handle);
	LOCK_FOR_BLOCK(&device->lock);
	struct pipeline_layout *layout = pipeline_layout_hold(device, object);
	if (!layout || layout->is_destroyed) {
		device->vk.DestroyPipelineLayout(handle, object, allocator);
	} else {
		layout->is_destroyed = true;
		layout->has_allocator = allocator != NULL;
		layout->allocator = allocator ? *allocator : layout->allocator;
	}
	pipeline_layout_drop(device, layout);
}

DESTROY_HOOK(set_layout, DescriptorSetLayout, SET_LAYOUTS)
DESTROY_HOOK(pool, DescriptorPool, DESCRIPTOR_POOLS)
DESTROY_HOOK(template, DescriptorUpdateTemplate, TEMPLATES)

const struct hook descriptor_hooks[] = {
	HOOK(CreateDescriptorSetLayout, create_set_layout),
	HOOK(DestroyDescriptorSetLayout, destroy_set_layout),
	HOOK(AllocateDescriptorSets, allocate_sets),
	HOOK(FreeDescriptorSets, free_sets),
	HOOK(ResetDescriptorPool, reset_pool),
	HOOK(DestroyDescriptorPool, destroy_pool),
	HOOK(UpdateDescriptorSets, update_sets),
	HOOK(CreateDescriptorUpdateTemplate, create_template),
	HOOK(DestroyDescriptorUpdateTemplate, destroy_template),
	HOOK(UpdateDescriptorSetWithTemplate, update_with_template),
	HOOK(CreatePipelineLayout, create_pipeline_layout),
	HOOK(DestroyPipelineLayout, destroy_pipeline_layout),
	{ 0 },
};
