#include "variants.h"

#define ONLY_FOR_THE_ORIGINAL                                       \
	(VK_PIPELINE_CREATE_DERIVATIVE_BIT |                        \
	 VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | \
	 VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT)

static struct spirv code_of(const struct stage *stage, const struct edit *edit)
{
	return edit ? spirv_open(edit->code, edit->size_bytes) : stage->code;
}

/* SPIR-V numbers the classic stages in the order of Vulkan's bits. Returns NULL if there is none.
 */
static const char *entry_point(const struct stage *stage, struct spirv code)
{
	SPIRV_EACH(at, code)
		if (at.op == SpvOpEntryPoint &&
		    (stage->info.stage > VK_SHADER_STAGE_COMPUTE_BIT ||
		     operand(at, 0) == (uint32_t)__builtin_ctz(stage->info.stage)))
			return operand_text(at, 2);
	return NULL;
}

/* Whether the original shader declares a variable at the same place as this one of the edit. */
static bool is_provided(struct spirv own, struct spirv edit, struct instruction variable)
{
	static const SpvDecoration places[] = { SpvDecorationDescriptorSet, SpvDecorationBinding,
						SpvDecorationLocation };
	uint32_t storage = operand(variable, 2);
	bool is_outside =
		storage == SpvStorageClassUniformConstant || storage == SpvStorageClassUniform ||
		storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassPushConstant ||
		(storage == SpvStorageClassInput &&
		 spirv_decoration(edit, operand(variable, 1), SPIRV_NONE, SpvDecorationLocation) !=
			 SPIRV_NONE);
	if (!is_outside || !spirv_uses(edit, operand(variable, 1)))
		return true;
	SPIRV_EACH(at, own) {
		/* Older versions of SPIR-V call a storage buffer a uniform. */
		uint32_t other = operand(at, 2);
		bool is_same =
			at.op == SpvOpVariable &&
			(other == SpvStorageClassStorageBuffer ? SpvStorageClassUniform : other) ==
				(storage == SpvStorageClassStorageBuffer ? SpvStorageClassUniform
									 : storage);
		for (size_t i = 0; is_same && i < COUNT_OF(places); i++)
			is_same =
				spirv_decoration(own, operand(at, 1), SPIRV_NONE, places[i]) ==
				spirv_decoration(edit, operand(variable, 1), SPIRV_NONE, places[i]);
		if (is_same && (storage == SpvStorageClassInput || spirv_uses(own, operand(at, 1))))
			return true;
	}
	return false;
}

/* A driver may crash if a shader reads something that the program has not bound. */
static bool check(const struct stage *stage, const struct edit *edit)
{
	struct spirv code = code_of(stage, edit);
	char why[LONGEST_ERROR] = "";
	if (!entry_point(stage, code))
		snprintf(why, sizeof(why), "the code is not a shader for the stage %s",
			 stage->name);
	SPIRV_EACH(at, code)
		if (!*why && at.op == SpvOpVariable && !is_provided(stage->code, code, at))
			snprintf(why, sizeof(why),
				 "the edit reads '%s', at a binding or location that the program's "
				 "own shader does not use",
				 spirv_name(code, operand(at, 1), SPIRV_NONE));
	if (*why)
		replacements_fail(edit, why);
	return !*why;
}

static VkResult create(const struct device *device, const struct pipeline *pipeline,
		       const VkPipelineShaderStageCreateInfo *stages, VkRenderPass pass,
		       VkPipeline *made)
{
	VkPipelineCreateFlags flags = pipeline->flags & ~ONLY_FOR_THE_ORIGINAL;
	if (!pipeline->graphics) {
		const VkComputePipelineCreateInfo info = {
			VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
			NULL,
			flags,
			*stages,
			pipeline->layout->object.handle,
			NULL,
			-1
		};
		return device->vk.CreateComputePipelines(device->handle, NULL, 1, &info, NULL,
							 made);
	}
	VkGraphicsPipelineCreateInfo info = *pipeline->graphics;
	info.flags = flags;
	info.stageCount = pipeline->stage_count;
	info.pStages = stages;
	info.renderPass = pass;
	return device->vk.CreateGraphicsPipelines(device->handle, NULL, 1, &info, NULL, made);
}

static VkPipeline build(const struct device *device, const struct pipeline *pipeline,
			const struct edit *const *edits, VkRenderPass pass)
{
	VkPipelineShaderStageCreateInfo stages[MOST_STAGES] = { 0 };
	const struct edit *newest = NULL;
	for (uint32_t i = 0; i < pipeline->stage_count; i++) {
		if (edits[i] && !check(&pipeline->stages[i], edits[i]))
			return NULL;
		newest = edits[i] && (!newest || edits[i]->number > newest->number) ? edits[i]
										    : newest;
	}
	bool is_known = !pipeline->is_incomplete && pipeline->layout;
	bool has_worked = is_known;
	for (uint32_t i = 0; has_worked && i < pipeline->stage_count; i++) {
		struct spirv code = code_of(&pipeline->stages[i], edits[i]);
		const VkShaderModuleCreateInfo module = {
			VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
			.codeSize = code.count * sizeof(*code.words), code.words
		};
		stages[i] = pipeline->stages[i].info;
		stages[i].module = NULL;
		stages[i].pName =
			edits[i] ? entry_point(&pipeline->stages[i], code) : stages[i].pName;
		has_worked = device->vk.CreateShaderModule(device->handle, &module, NULL,
							   &stages[i].module) == VK_SUCCESS;
	}
	VkPipeline made = NULL;
	if (!has_worked || create(device, pipeline, stages, pass, &made) != VK_SUCCESS)
		replacements_fail(
			newest,
			is_known ? "the driver could not build a pipeline with the edit"
				 : "the pipeline uses an extension that lanetop does not know");
	for (uint32_t i = 0; i < pipeline->stage_count; i++)
		device->vk.DestroyShaderModule(device->handle, stages[i].module, NULL);
	return made;
}

const struct pipeline_variant *variants_choose(struct device *device, struct pipeline *pipeline,
					       VkRenderPass pass)
{
	struct pipeline_variant wanted = { 0 };
	bool is_edited = false;
	for (uint32_t i = 0; i < pipeline->stage_count; i++)
		is_edited |= (wanted.edits[i] = replacements_use(&pipeline->stages[i].id)) != NULL;
	VEC_EACH(variant, &pipeline->variants)
		if (memcmp(variant->edits, wanted.edits, sizeof(wanted.edits)) == 0)
			return variant->handle ? variant : NULL;
	if (!is_edited || !VEC_RESERVE(&pipeline->variants, 1))
		return NULL;
	wanted.handle = build(device, pipeline, wanted.edits, pass);
	pipeline->variants.items[pipeline->variants.count++] = wanted;
	return wanted.handle ? VEC_LAST(&pipeline->variants) : NULL;
}
