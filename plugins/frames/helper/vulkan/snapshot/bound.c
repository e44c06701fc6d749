#include "bound.h"

#include "base/text.h"

static struct bind_point *point_of(struct bound *bound, VkPipelineBindPoint point)
{
	return point < COUNT_OF(bound->points) ? &bound->points[point] : NULL;
}

static void bind_pipeline(struct bound *bound, const struct device *device,
			  const struct vkCmdBindPipeline *bind)
{
	struct bind_point *point = point_of(bound, bind->pipelineBindPoint);
	if (point) {
		point->pipeline = object_find(device, PIPELINES, bind->pipeline);
		point->really_bound = bind->pipeline;
	}
}

static void bind_sets(struct bound *bound, const struct device *device,
		      const struct vkCmdBindDescriptorSets *bind)
{
	struct bind_point *point = point_of(bound, bind->pipelineBindPoint);
	size_t offsets = 0;
	for (uint32_t i = 0;
	     point && i < bind->descriptorSetCount && bind->firstSet + i < MOST_SETS; i++) {
		struct set *set = object_find(device, SETS, bind->pDescriptorSets[i]);
		size_t count = set ? set->layout->dynamic_offset_count : 0;
		bool has_offsets = count && offsets + count <= bind->dynamicOffsetCount;
		point->sets[bind->firstSet + i] = (struct bound_set){
			set, .dynamic_offsets = has_offsets ? bind->pDynamicOffsets + offsets : NULL
		};
		offsets += count;
	}
}

static void push_set(struct bound *bound, const struct device *device, const push_descriptors *push,
		     struct arena *arena)
{
	struct bind_point *point = point_of(bound, push->pipelineBindPoint);
	const struct pipeline_layout *owner = object_find(device, PIPELINE_LAYOUTS, push->layout);
	const struct set_layout *layout =
		point && owner && push->set < MOST_SETS ? owner->sets[push->set] : NULL;
	if (!layout)
		return;
	struct bound_set *slot = &point->sets[push->set];
	if (!slot->is_pushed || !slot->set || slot->set->layout != layout)
		*slot = (struct bound_set){ arena_new(arena, set_bytes(layout)),
					    .is_pushed = true };
	if (slot->set)
		slot->set->layout = layout;
	for (uint32_t i = 0; i < push->descriptorWriteCount; i++)
		set_write(slot->set, &push->pDescriptorWrites[i]);
}

/* The arguments of the first form are the start of those of the second. */
static void bind_vertices(struct bound *bound, const struct vkCmdBindVertexBuffers *bind,
			  const VkDeviceSize *strides)
{
	for (uint32_t i = 0; i < bind->bindingCount && bind->firstBinding + i < MOST_VERTEX_BUFFERS;
	     i++) {
		struct vertex_buffer *slot = &bound->vertices[bind->firstBinding + i];
		*slot = (struct vertex_buffer){ bind->pBuffers[i], bind->pOffsets[i],
						strides ? strides[i] : slot->stride };
	}
}

void bound_follow(struct bound *bound, const struct device *device, struct command command,
		  struct arena *arena)
{
	enum command_id id = command_types[command.id].original;
	const void *arguments = command.arguments;
	const struct vkCmdPushConstants *constants = arguments;
	if (id == COMMAND_vkCmdBindPipeline)
		bind_pipeline(bound, device, arguments);
	else if (id == COMMAND_vkCmdBindDescriptorSets)
		bind_sets(bound, device, arguments);
	else if (id == PUSH_DESCRIPTORS)
		push_set(bound, device, arguments, arena);
	else if (id == COMMAND_vkCmdBindVertexBuffers)
		bind_vertices(bound, arguments, NULL);
	else if (id == COMMAND_vkCmdBindVertexBuffers2)
		bind_vertices(bound, arguments,
			      ((const struct vkCmdBindVertexBuffers2 *)arguments)->pStrides);
	else if (text_starts_with(command_types[id].name, "vkCmdBindIndexBuffer"))
		bound->indices = id == COMMAND_vkCmdBindIndexBuffer ? arguments : NULL;
	else if (id == COMMAND_vkCmdPushConstants &&
		 constants->offset + constants->size <= sizeof(bound->push_constants))
		memcpy(bound->push_constants + constants->offset, constants->pValues,
		       constants->size);
	else if (text_starts_with(command_types[id].name, "vkCmdSet") &&
		 !strstr(command_types[id].name, "Event"))
		bound->settings[id] = arguments;
}
