#include "pipelines.h"

#define MOST_DYNAMIC_STATES 128

struct module {
	struct object object;
	const struct shared_bytes *code;
};

static VkResult create_module(VkDevice handle, const VkShaderModuleCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkShaderModule *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.CreateShaderModule(handle, info, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	struct module *module = result == VK_SUCCESS
					? object_add(device, MODULES, *made, sizeof(*module), NULL)
					: NULL;
	if (module)
		module->code = device_share(device, info->pCode, info->codeSize);
	return result;
}

static const char *name_of_stage(VkShaderStageFlagBits stage)
{
	static const char *const names[] = { "vert", "tesc", "tese", "geom",
					     "frag", "comp", "task", "mesh" };
	size_t bit = (size_t)__builtin_ctz(stage);
	return bit < COUNT_OF(names) ? names[bit] : "rest";
}

static void add_stage(struct pipeline *pipeline, struct stage stage)
{
	struct copier copier = { .arena = &pipeline->object.memory };
	const VkPipelineShaderStageCreateInfo *copy =
		registry_copy(&copier, &type_VkPipelineShaderStageCreateInfo, &stage.info);
	pipeline->is_incomplete |= !copy || copier.is_incomplete || !stage.code.count ||
				   pipeline->stage_count == MOST_STAGES;
	if (!copy || pipeline->stage_count == MOST_STAGES)
		return;
	stage.info = *copy;
	pipeline->stages[pipeline->stage_count++] = stage;
}

static struct stage stage_of(struct device *device, const VkPipelineShaderStageCreateInfo *info)
{
	const struct module *module = object_find(device, MODULES, info->module);
	const VkShaderModuleCreateInfo *given = CHAINED(info->pNext, SHADER_MODULE_CREATE_INFO);
	const struct shared_bytes *code =
		module  ? module->code
		: given ? device_share(device, given->pCode, given->codeSize)
			: NULL;
	struct stage stage = { name_of_stage(info->stage), .info = *info };
	if (code) {
		stage.id = shader_id_of("vk", stage.name, code->data, code->size_bytes);
		stage.code = spirv_open(code->data, code->size_bytes);
	}
	return stage;
}

static void release(struct device *device, struct object *object)
{
	struct pipeline *pipeline = (struct pipeline *)object;
	VEC_EACH(variant, &pipeline->variants)
		device->vk.DestroyPipeline(device->handle, variant->handle, NULL);
	VEC_FREE(&pipeline->variants);
	pipeline_layout_drop(device, pipeline->layout);
}

static struct pipeline *add(struct device *device, VkPipeline handle, VkPipelineLayout layout,
			    VkPipelineCreateFlags flags)
{
	struct pipeline *pipeline = object_add(device, PIPELINES, handle, sizeof(*pipeline), NULL);
	if (pipeline) {
		pipeline->object.release = release;
		pipeline->layout = pipeline_layout_hold(device, layout);
		pipeline->flags = flags;
	}
	return pipeline;
}

/* The state of a pipeline, as it is gathered from its libraries. */
struct gathered {
	VkGraphicsPipelineCreateInfo info;
	VkPipelineRenderingCreateInfo rendering;
	VkPipelineDynamicStateCreateInfo dynamic;
	VkDynamicState states[MOST_DYNAMIC_STATES];
};

/* Takes the state that a library, or the linked pipeline itself, is responsible for. */
static void gather(struct gathered *all, const VkGraphicsPipelineCreateInfo *from,
		   VkGraphicsPipelineLibraryFlagsEXT parts)
{
	VkGraphicsPipelineCreateInfo *to = &all->info;
	const VkPipelineRenderingCreateInfo *rendering =
		CHAINED(from->pNext, PIPELINE_RENDERING_CREATE_INFO);
	if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT) {
		to->pVertexInputState = from->pVertexInputState;
		to->pInputAssemblyState = from->pInputAssemblyState;
	}
	if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT) {
		to->pTessellationState = from->pTessellationState;
		to->pViewportState = from->pViewportState;
		to->pRasterizationState = from->pRasterizationState;
	}
	if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)
		to->pDepthStencilState = from->pDepthStencilState;
	if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT) {
		to->pMultisampleState = from->pMultisampleState;
		to->pColorBlendState = from->pColorBlendState;
		to->renderPass = from->renderPass;
		to->subpass = from->subpass;
		all->rendering = rendering ? *rendering : all->rendering;
		all->rendering.pNext = NULL;
		to->pNext = rendering ? &all->rendering : NULL;
	}
	for (uint32_t i = 0;
	     parts && from->pDynamicState && i < from->pDynamicState->dynamicStateCount; i++) {
		uint32_t at = 0;
		while (at < all->dynamic.dynamicStateCount &&
		       all->states[at] != from->pDynamicState->pDynamicStates[i])
			at++;
		if (at == all->dynamic.dynamicStateCount && at < MOST_DYNAMIC_STATES)
			all->states[all->dynamic.dynamicStateCount++] =
				from->pDynamicState->pDynamicStates[i];
	}
}

static VkGraphicsPipelineLibraryFlagsEXT parts_in(const VkGraphicsPipelineCreateInfo *info)
{
	const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
		CHAINED(info->pNext, GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
	return parts ? parts->flags : 0;
}

static void link_libraries(struct device *device, struct pipeline *pipeline,
			   const VkPipelineLibraryCreateInfoKHR *libraries, struct gathered *all)
{
	for (uint32_t i = 0; i < libraries->libraryCount; i++) {
		const struct pipeline *library =
			object_find(device, PIPELINES, libraries->pLibraries[i]);
		pipeline->is_incomplete |= !library || library->is_incomplete ||
					   !library->graphics || !parts_in(library->graphics);
		for (uint32_t stage = 0; library && stage < library->stage_count; stage++)
			add_stage(pipeline, library->stages[stage]);
		if (library && library->graphics)
			gather(all, library->graphics, parts_in(library->graphics));
	}
}

static void describe_graphics(struct device *device, struct pipeline *pipeline,
			      const VkGraphicsPipelineCreateInfo *info)
{
	const VkPipelineLibraryCreateInfoKHR *libraries =
		CHAINED(info->pNext, PIPELINE_LIBRARY_CREATE_INFO_KHR);
	struct gathered all = { .info = *info };
	bool is_piece = libraries || parts_in(info);
	bool has_stages =
		!is_piece ||
		parts_in(info) & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
				  VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
	for (uint32_t i = 0; has_stages && i < info->stageCount; i++)
		add_stage(pipeline, stage_of(device, &info->pStages[i]));
	if (libraries) {
		all.info =
			(VkGraphicsPipelineCreateInfo){ info->sType, .pDynamicState = &all.dynamic,
							.layout = info->layout };
		all.dynamic = (VkPipelineDynamicStateCreateInfo){
			VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
			.pDynamicStates = all.states
		};
		gather(&all, info, parts_in(info));
		link_libraries(device, pipeline, libraries, &all);
	}
	all.info.stageCount = 0;
	struct copier copier = { &pipeline->object.memory, .is_careful = true };
	pipeline->graphics = registry_copy(&copier, &type_VkGraphicsPipelineCreateInfo, &all.info);
	pipeline->is_incomplete |= !pipeline->graphics || copier.is_incomplete;
}

static VkResult create_graphics(VkDevice handle, VkPipelineCache cache, uint32_t count,
				const VkGraphicsPipelineCreateInfo *infos,
				const VkAllocationCallbacks *allocator, VkPipeline *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result =
		device->vk.CreateGraphicsPipelines(handle, cache, count, infos, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	for (uint32_t i = 0; result >= VK_SUCCESS && i < count; i++) {
		struct pipeline *pipeline = add(device, made[i], infos[i].layout, infos[i].flags);
		if (pipeline)
			describe_graphics(device, pipeline, &infos[i]);
	}
	return result;
}

static VkResult create_compute(VkDevice handle, VkPipelineCache cache, uint32_t count,
			       const VkComputePipelineCreateInfo *infos,
			       const VkAllocationCallbacks *allocator, VkPipeline *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result =
		device->vk.CreateComputePipelines(handle, cache, count, infos, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	for (uint32_t i = 0; result >= VK_SUCCESS && i < count; i++) {
		struct pipeline *pipeline = add(device, made[i], infos[i].layout, infos[i].flags);
		if (pipeline)
			add_stage(pipeline, stage_of(device, &infos[i].stage));
	}
	return result;
}

bool pipeline_is_dynamic(const struct pipeline *pipeline, VkDynamicState state)
{
	const VkPipelineDynamicStateCreateInfo *dynamic =
		pipeline->graphics ? pipeline->graphics->pDynamicState : NULL;
	for (uint32_t i = 0; dynamic && dynamic->pDynamicStates && i < dynamic->dynamicStateCount;
	     i++)
		if (dynamic->pDynamicStates[i] == state)
			return true;
	return false;
}

DESTROY_HOOK(module, ShaderModule, MODULES)
DESTROY_HOOK(pipeline, Pipeline, PIPELINES)

const struct hook pipeline_hooks[] = {
	HOOK(CreateShaderModule, create_module),
	HOOK(DestroyShaderModule, destroy_module),
	HOOK(CreateGraphicsPipelines, create_graphics),
	HOOK(CreateComputePipelines, create_compute),
	HOOK(DestroyPipeline, destroy_pipeline),
	{ 0 },
};
