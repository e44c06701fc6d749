#include "inputs.h"

#include "uniforms.h"

#define MOST_BLOCK_BYTES (16 * KIB)

struct spirv draw_code(const struct draw *draw, uint32_t stage)
{
	const struct edit *edit = draw->variant ? draw->variant->edits[stage] : NULL;
	return edit ? spirv_open(edit->code, edit->size_bytes)
		    : draw->point->pipeline->stages[stage].code;
}

/* A variable through which a stage reads something. Its instruction is zeroed if there is none. */
struct use {
	struct spirv code;
	struct instruction variable;
};

/* The set SPIRV_NONE stands for the push constants. */
static struct use use_in(struct spirv code, uint32_t set, uint32_t binding)
{
	SPIRV_EACH(at, code) {
		uint32_t id = operand(at, 1);
		if (at.op == SpvOpFunction)
			break;
		if (at.op == SpvOpVariable &&
		    (set == SPIRV_NONE
			     ? operand(at, 2) == SpvStorageClassPushConstant
			     : spirv_decoration(code, id, SPIRV_NONE, SpvDecorationBinding) ==
					       binding &&
				       spirv_decoration(code, id, SPIRV_NONE,
							SpvDecorationDescriptorSet) == set) &&
		    spirv_uses(code, id))
			return (struct use){ code, at };
	}
	return (struct use){ 0 };
}

static struct use find_use(const struct draw *draw, uint32_t set, uint32_t binding)
{
	struct use use = { 0 };
	for (uint32_t i = 0; !use.variable.operands && i < draw->point->pipeline->stage_count; i++)
		use = use_in(draw_code(draw, i), set, binding);
	return use;
}

/* While a pass is interrupted, its attachments are in the layouts in which it leaves them. */
static VkImageLayout layout_now(const struct draw *draw, const struct view *view,
				VkImageLayout in_descriptor)
{
	for (size_t i = 0; draw->pass && i < draw->pass->attachment_count; i++) {
		const struct view *other = draw->pass->attachments[i].view;
		if (!other || other->image != view->image ||
		    other->range.baseArrayLayer != view->range.baseArrayLayer ||
		    other->range.baseMipLevel - view->range.baseMipLevel >= view->range.levelCount)
			continue;
		return view->range.levelCount == 1 ? draw->pass->attachments[i].layout
						   : VK_IMAGE_LAYOUT_UNDEFINED;
	}
	return in_descriptor;
}

static void describe_sampler(const struct device *device, VkSampler handle, struct buffer *text)
{
	const struct sampler *sampler = object_find(device, SAMPLERS, handle);
	if (sampler)
		buffer_printf(
			text, "%ssampler %s, mipmaps %s, %s", text->size ? ", " : "",
			registry_name(constants_of_VkFilter, sampler->info.minFilter).text,
			registry_name(constants_of_VkSamplerMipmapMode, sampler->info.mipmapMode)
				.text,
			registry_name(constants_of_VkSamplerAddressMode, sampler->info.addressModeU)
				.text);
}

static void add_image(const struct recorder *recorder, struct draw *draw, VkDescriptorType type,
		      VkDescriptorImageInfo image, struct buffer *text)
{
	const struct device *device = recorder->capture->device;
	const struct view *view = type == VK_DESCRIPTOR_TYPE_SAMPLER
					  ? NULL
					  : object_find(device, VIEWS, image.imageView);
	if (view) {
		buffer_printf(text, "image %" PRIu64 " in layout %s", view->image_number,
			      registry_name(constants_of_VkImageLayout, image.imageLayout).text);
		buffer_printf(&draw->line, "%s%" PRIu64,
			      strstr(buffer_text(&draw->line), "\ttextures=") ? "," : "\ttextures=",
			      view->image_number);
		copy_texture(recorder, view, layout_now(draw, view, image.imageLayout));
	}
	if (view && type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) {
		parts_mark_changed(recorder->capture->snapshot, view->image_number);
		if (!draw->pass && !draw->target.view && recorder->buffer)
			draw->target = (struct attachment){ view, image.imageLayout };
	}
	if (type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
		describe_sampler(device, image.sampler, text);
}

static void add_buffer(const struct recorder *recorder, VkDescriptorBufferInfo info, struct use use,
		       const char *name, struct buffer *text)
{
	const struct memory_buffer *buffer =
		object_find(recorder->capture->device, BUFFERS, info.buffer);
	if (!buffer || info.offset > buffer->size_bytes)
		return;
	VkDeviceSize size_bytes = MIN(info.range, buffer->size_bytes - info.offset);
	buffer_printf(text, "buffer %" PRIu64 ", %" PRIu64 " bytes at %" PRIu64,
		      buffer->object.number, size_bytes, info.offset);
	if (use.variable.operands)
		uniforms_add(recorder->capture, use.code, use.variable, name,
			     copy_buffer(recorder, info.buffer, info.offset,
					 MIN(size_bytes, MOST_BLOCK_BYTES)));
}

/* A descriptor that no shader uses may name something that is gone, so only its layout is listed.
 */
static void add_binding(const struct recorder *recorder, struct draw *draw, uint32_t set_number,
			const struct binding *binding)
{
	struct snapshot *snapshot = recorder->capture->snapshot;
	const struct bound_set *bound = &draw->point->sets[set_number];
	struct use use = find_use(draw, set_number, binding->number);
	const struct binding *written = bound->set && use.variable.operands
						? set_binding(bound->set->layout, binding->number)
						: NULL;
	char name[64];
	snprintf(name, sizeof(name), "set %u binding %u", set_number, binding->number);
	parts_add_value(
		snapshot, name, "%u x %s for %s%s", binding->count,
		registry_name(constants_of_VkDescriptorType, binding->type).text,
		registry_name_flags(constants_of_VkShaderStageFlagBits, binding->stages & 0xff)
			.text,
		use.variable.operands ? "" : ", unused");
	struct recorder copier = *recorder;
	if (written && written->count > 1 && bound->set->layout->may_be_unbound)
		copier.buffer = NULL;
	for (uint32_t i = 0; written && i < MIN(written->count, MOST_KEPT_ELEMENTS); i++) {
		struct descriptor descriptor =
			bound->set->descriptors[written->first_descriptor + i];
		SCOPED(buffer_free) struct buffer text = { 0 };
		char element[80];
		snprintf(element, sizeof(element), "%s[%u]", name, i);
		if (bound->dynamic_offsets &&
		    (written->type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
		     written->type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC))
			descriptor.buffer.offset +=
				bound->dynamic_offsets[written->first_dynamic_offset + i];
		if (descriptor.buffer.buffer)
			add_buffer(&copier, descriptor.buffer, i ? (struct use){ 0 } : use, name,
				   &text);
		else
			add_image(&copier, draw, written->type, descriptor.image, &text);
		if (text.size)
			parts_add_value(snapshot, element, "%s", text.data);
	}
}

static void write_pipeline(struct snapshot *snapshot, const struct draw *draw)
{
	const struct pipeline *pipeline = draw->point->pipeline;
	for (uint32_t i = 0; i < pipeline->stage_count; i++) {
		struct spirv code = draw_code(draw, i);
		parts_add_shader(snapshot, pipeline->object.number, pipeline->stages[i].name,
				 &pipeline->stages[i].id, draw->variant && draw->variant->edits[i],
				 code.words, code.count * sizeof(*code.words));
	}
	if (pipeline->graphics)
		registry_describe(snapshot, "", &type_VkGraphicsPipelineCreateInfo,
				  pipeline->graphics);
	parts_end_values(snapshot, "state", "program", pipeline->object.number);
}

void inputs_write(const struct recorder *recorder, struct draw *draw)
{
	struct capture *capture = recorder->capture;
	struct snapshot *snapshot = capture->snapshot;
	const struct pipeline *pipeline = draw->point->pipeline;
	if (parts_is_new(snapshot, 'p', pipeline->object.number))
		write_pipeline(snapshot, draw);
	for (enum command_id id = 0; pipeline->graphics && id < COMMAND_COUNT; id++)
		if (draw->bound->settings[id])
			registry_describe(snapshot, command_types[id].name + strlen("vkCmd"),
					  command_types[id].arguments, draw->bound->settings[id]);
	parts_end_values(snapshot, "state", "draw", snapshot->draws);
	for (uint32_t set = 0; pipeline->layout && set < MOST_SETS; set++)
		for (uint32_t i = 0;
		     pipeline->layout->sets[set] && i < pipeline->layout->sets[set]->binding_count;
		     i++)
			add_binding(recorder, draw, set, &pipeline->layout->sets[set]->bindings[i]);
	parts_end_values(snapshot, "descriptor", "draw", snapshot->draws);
	for (uint32_t i = 0; i < pipeline->stage_count; i++) {
		struct use use = use_in(draw_code(draw, i), SPIRV_NONE, 0);
		size_t size_bytes = sizeof(draw->bound->push_constants);
		if (use.variable.operands)
			uniforms_add(capture, use.code, use.variable, "push constants",
				     (struct buffer_copy){ arena_copy(&capture->memory,
								      draw->bound->push_constants,
								      size_bytes),
							   size_bytes });
	}
}
