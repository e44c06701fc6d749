/*
 * vulkan_scene SHADERS FRAMES HOW: computes a texture, and draws three bands, of which the middle
 * one has an expensive shader. The commands are recorded once. It prints what scene.c prints.
 *
 * HOW is "pass" for a render pass with four samples and a secondary buffer, "subpasses" for a band
 * in each of three subpasses, "dynamic" for dynamic rendering that is suspended after each band,
 * "query" for an occlusion query around the bands, "huge" for a texture of 100M, and "future" for
 * the extension and the command of tests/mocks/vulkan_counters.c.
 */
#include "vulkan_window.h"

#define ALL_STAGES VK_SHADER_STAGE_ALL
#define GENERAL VK_IMAGE_LAYOUT_GENERAL

static const char *how, *shaders;
static VkPipelineLayout layout;
static VkDescriptorSet set;
static VkPipeline compute, pipelines[3];
static VkRenderPass pass;
static VkImage computed, compressed, sampled_often;
static VkBuffer geometry, result;
static VkCommandPool pool;
static VkQueryPool queries;
static const uint8_t (*pixels)[SIZE][4];

static bool is(const char *word)
{
	return strcmp(how, word) == 0;
}

static VkPipelineShaderStageCreateInfo load(const char *name, VkShaderStageFlagBits stage)
{
	static uint32_t code[4096];
	char path[4096];
	VkPipelineShaderStageCreateInfo info = { TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
						 .stage = stage, .pName = "main" };
	snprintf(path, sizeof(path), "%s/%s.spv", shaders, name);
	FILE *file = fopen(path, "r");
	if (!file)
		exit(5);
	vkCreateShaderModule(
		device,
		&(VkShaderModuleCreateInfo){ TYPE(SHADER_MODULE_CREATE_INFO),
					     .codeSize = fread(code, 1, sizeof(code), file), code },
		NULL, &info.module);
	fclose(file);
	return info;
}

static void make_resources(void)
{
	static const struct {
		float corners[15];
		uint16_t indices[6];
		uint16_t blocks[5][4]; /* BC1: four blocks of red, and one of blue for the next
					  level */
		char padding[144];
		float band[12];
	} data = { { 9, 9, 9, -1, -1, 9, 1, -1, 9, -1, 1, 9, 1, 1, 9 },
		   { 0, 1, 2, 2, 1, 3 },
		   { { 0xf800 }, { 0xf800 }, { 0xf800 }, { 0xf800 }, { 0x001f } },
		   .band = { 0.25F, 0, 0, 0, 1, 0.125F, 0, 0, 0, 1, 0, 0 } };
	geometry = make_buffer(
		VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
			VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT,
		&data, sizeof(data), &(void *){ 0 });
	result = make_buffer(VK_BUFFER_USAGE_TRANSFER_DST_BIT, NULL, SIZE * sizeof(*pixels),
			     (void **)&pixels);
	computed = make_image(VK_FORMAT_R8G8B8A8_UNORM, is("huge") ? 5000 : 16, 1, 1,
			      VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT);
	compressed = make_image(VK_FORMAT_BC1_RGB_UNORM_BLOCK, 8, 2, 1,
				VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT);
	sampled_often = make_image(FORMAT, SIZE, 1, 4, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
	vkCreateQueryPool(device,
			  &(VkQueryPoolCreateInfo){ TYPE(QUERY_POOL_CREATE_INFO), .queryCount = 1 },
			  NULL, &queries);
	vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){ TYPE(COMMAND_POOL_CREATE_INFO) },
			    NULL, &pool);
}

static void make_descriptors(void)
{
	const VkDescriptorType types[] = { VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
					   VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
					   VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
					   VK_DESCRIPTOR_TYPE_STORAGE_IMAGE };
	VkDescriptorSetLayoutBinding bindings[4];
	VkDescriptorPoolSize sizes[4];
	VkDescriptorSetLayout set_layout;
	VkDescriptorPool sets;
	VkSampler sampler;
	for (uint32_t i = 0; i < 4; i++) {
		bindings[3 - i] =
			(VkDescriptorSetLayoutBinding){ i, types[i], 1, .stageFlags = ALL_STAGES };
		sizes[i] = (VkDescriptorPoolSize){ types[i], 1 };
	}
	vkCreateSampler(device, &(VkSamplerCreateInfo){ TYPE(SAMPLER_CREATE_INFO) }, NULL,
			&sampler);
	vkCreateDescriptorSetLayout(
		device,
		&(VkDescriptorSetLayoutCreateInfo){ TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
						    .bindingCount = 4, bindings },
		NULL, &set_layout);
	vkCreatePipelineLayout(
		device,
		&(VkPipelineLayoutCreateInfo){ TYPE(PIPELINE_LAYOUT_CREATE_INFO),
					       .setLayoutCount = 1, &set_layout, 1,
					       &(VkPushConstantRange){ ALL_STAGES, 0, 20 } },
		NULL, &layout);
	vkCreateDescriptorPool(device,
			       &(VkDescriptorPoolCreateInfo){ TYPE(DESCRIPTOR_POOL_CREATE_INFO),
							      .maxSets = 1, 4, sizes },
			       NULL, &sets);
	vkAllocateDescriptorSets(device,
				 &(VkDescriptorSetAllocateInfo){ TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
								 .descriptorPool = sets, 1,
								 &set_layout },
				 &set);
	const VkDescriptorImageInfo images[] = {
		{ sampler, make_view(computed, VK_FORMAT_R8G8B8A8_UNORM), GENERAL },
		{ sampler, make_view(compressed, VK_FORMAT_BC1_RGB_UNORM_BLOCK),
		  VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL }
	};
	for (uint32_t i = 0; i < 4; i++)
		vkUpdateDescriptorSets(
			device, 1,
			&(VkWriteDescriptorSet){
				TYPE(WRITE_DESCRIPTOR_SET), .dstSet = set, i, 0, 1, types[i],
				&images[i == 2],
				.pBufferInfo = &(VkDescriptorBufferInfo){ geometry, 0, 48 } },
			0, NULL);
}

static void make_pass(void)
{
	const VkAttachmentDescription attachments[] = {
		{ 0, FORMAT, 1, VK_ATTACHMENT_LOAD_OP_CLEAR, .finalLayout = GENERAL },
		{ 0, FORMAT, 4, VK_ATTACHMENT_LOAD_OP_CLEAR, VK_ATTACHMENT_STORE_OP_DONT_CARE,
		  .finalLayout = GENERAL },
	};
	const VkAttachmentReference uses[] = { { 0, GENERAL }, { 1, GENERAL } };
	const VkSubpassDescription one = { .colorAttachmentCount = 1,
					   &uses[is("pass")],
					   .pResolveAttachments = is("pass") ? uses : NULL };
	VkSubpassDependency order[2];
	for (uint32_t i = 0; i < 2; i++)
		order[i] = (VkSubpassDependency){ i,
						  i + 1,
						  VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
						  VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
						  VK_ACCESS_MEMORY_WRITE_BIT,
						  .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT |
								   VK_ACCESS_MEMORY_WRITE_BIT };
	vkCreateRenderPass(device,
			   &(VkRenderPassCreateInfo){ TYPE(RENDER_PASS_CREATE_INFO),
						      .attachmentCount = 1 + is("pass"),
						      attachments, is("subpasses") ? 3 : 1,
						      (VkSubpassDescription[]){ one, one, one },
						      2 * is("subpasses"), order },
			   NULL, &pass);
}

/* The state of tessellation is ignored here, so its pointer may be invalid. */
static VkPipeline make_pipeline(const char *fragment, uint32_t subpass)
{
	const VkPipelineShaderStageCreateInfo stages[] = {
		load("band.vert", VK_SHADER_STAGE_VERTEX_BIT),
		load(fragment, VK_SHADER_STAGE_FRAGMENT_BIT)
	};
	const VkPipelineRenderingCreateInfo rendering = { TYPE(PIPELINE_RENDERING_CREATE_INFO),
							  .colorAttachmentCount = 1,
							  &(VkFormat){ FORMAT } };
	const VkGraphicsPipelineCreateInfo info = {
		TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
		is("dynamic") ? &rendering : NULL,
		0,
		2,
		stages,
		&(VkPipelineVertexInputStateCreateInfo){
			TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO),
			.vertexBindingDescriptionCount = 1,
			&(VkVertexInputBindingDescription){ .stride = 12 }, 1,
			&(VkVertexInputAttributeDescription){ .format = VK_FORMAT_R32G32_SFLOAT } },
		&(VkPipelineInputAssemblyStateCreateInfo){
			TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
			.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST },
		is("huge") ? (const void *)8 : NULL,
		&(VkPipelineViewportStateCreateInfo){ TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO),
						      .viewportCount = 1,
						      &(VkViewport){ .width = SIZE, SIZE }, 1,
						      &(VkRect2D){ .extent = { SIZE, SIZE } } },
		&(VkPipelineRasterizationStateCreateInfo){
			TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1 },
		&(VkPipelineMultisampleStateCreateInfo){
			TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
			.rasterizationSamples = is("pass") ? 4 : 1 },
		.pColorBlendState =
			&(VkPipelineColorBlendStateCreateInfo){
				TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
				&(VkPipelineColorBlendAttachmentState){ .colorWriteMask = 15 } },
		.layout = layout,
		is("dynamic") ? NULL : pass,
		subpass
	};
	VkPipeline pipeline;
	vkCreateGraphicsPipelines(device, NULL, 1, &info, NULL, &pipeline);
	for (size_t i = 0; i < 2; i++)
		vkDestroyShaderModule(device, stages[i].module, NULL);
	return pipeline;
}

static VkCommandBuffer begin_commands(bool is_secondary)
{
	VkCommandBuffer commands;
	vkAllocateCommandBuffers(device,
				 &(VkCommandBufferAllocateInfo){
					 TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool,
					 (VkCommandBufferLevel)is_secondary, 1 },
				 &commands);
	vkBeginCommandBuffer(
		commands,
		&(VkCommandBufferBeginInfo){
			TYPE(COMMAND_BUFFER_BEGIN_INFO),
			.flags =
				is_secondary ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0,
			is_secondary
				? &(VkCommandBufferInheritanceInfo){ TYPE(COMMAND_BUFFER_INHERITANCE_INFO),
								     .renderPass = pass }
				: NULL });
	return commands;
}

static void run(VkCommandBuffer commands)
{
	vkQueueSubmit2(
		queue, 1,
		&(VkSubmitInfo2){ TYPE(SUBMIT_INFO_2), .commandBufferInfoCount = 1,
				  &(VkCommandBufferSubmitInfo){ TYPE(COMMAND_BUFFER_SUBMIT_INFO),
								.commandBuffer = commands } },
		NULL);
	vkQueueWaitIdle(queue);
}

static void upload(void)
{
	VkCommandBuffer commands = begin_commands(false);
	change_layout(commands, compressed, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
	for (uint32_t level = 0; level < 2; level++)
		vkCmdCopyBufferToImage(
			commands, geometry, compressed, GENERAL, 1,
			&(VkBufferImageCopy){
				72 + 32 * level,
				.imageSubresource = { VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1 },
				.imageExtent = { 8 >> level, 8 >> level, 1 } });
	change_layout(commands, compressed, GENERAL, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
	vkEndCommandBuffer(commands);
	run(commands);
}

static void draw_band(VkCommandBuffer commands, int band)
{
	const float pushed[] = { band == 0, band == 1, 0, 1, 0.625F * (float)(band - 1) };
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipelines[band]);
	vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 1,
				&(uint32_t){ 256 });
	vkCmdPushConstants(commands, layout, ALL_STAGES, 0, sizeof(pushed), pushed);
	vkCmdBindVertexBuffers(commands, 0, 1, &geometry, &(VkDeviceSize){ 0 });
	vkCmdBindIndexBuffer(commands, geometry, 60, VK_INDEX_TYPE_UINT16);
	vkCmdDrawIndexed(commands, 6, 1, 0, 1, 0);
}

static void draw_dynamically(VkCommandBuffer commands, VkImage image, VkImageView view)
{
	const VkRenderingAttachmentInfo target = { TYPE(RENDERING_ATTACHMENT_INFO),
						   .imageView = view, GENERAL,
						   .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR };
	change_layout(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
	for (int band = 0; band < 3; band++) {
		VkRenderingFlags flags = (band > 0 ? VK_RENDERING_RESUMING_BIT : 0) |
					 (band < 2 ? VK_RENDERING_SUSPENDING_BIT : 0);
		vkCmdBeginRendering(commands, &(VkRenderingInfo){ TYPE(RENDERING_INFO),
								  .flags = flags,
								  { .extent = { SIZE, SIZE } },
								  1,
								  0,
								  1,
								  &target });
		draw_band(commands, band);
		vkCmdEndRendering(commands);
	}
}

static void draw_in_pass(VkCommandBuffer commands, VkImageView view)
{
	VkFramebuffer framebuffer;
	vkCreateFramebuffer(
		device,
		&(VkFramebufferCreateInfo){
			TYPE(FRAMEBUFFER_CREATE_INFO), .renderPass = pass, 1 + is("pass"),
			(VkImageView[]){ view, make_view(sampled_often, FORMAT) }, SIZE, SIZE, 1 },
		NULL, &framebuffer);
	vkCmdResetQueryPool(commands, queries, 0, 1);
	vkCmdBeginRenderPass(
		commands,
		&(VkRenderPassBeginInfo){ TYPE(RENDER_PASS_BEGIN_INFO),
					  .renderPass = pass,
					  framebuffer,
					  { .extent = { SIZE, SIZE } },
					  2,
					  (VkClearValue[2]){ { .color.uint32 = { 0 } } } },
		(VkSubpassContents)is("pass"));
	VkCommandBuffer inner = is("pass") ? begin_commands(true) : commands;
	for (int band = 0; band < 3; band++) {
		if (band && is("subpasses"))
			vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
		if (band == 1 && is("query"))
			vkCmdBeginQuery(commands, queries, 0, 0);
		draw_band(inner, band);
		if (band == 1 && is("query"))
			vkCmdEndQuery(commands, queries, 0);
	}
	if (inner != commands) {
		vkEndCommandBuffer(inner);
		vkCmdExecuteCommands(commands, 1, &inner);
	}
	vkCmdEndRenderPass(commands);
}

static VkCommandBuffer record_frame(VkImage image)
{
	typedef void future_command(VkCommandBuffer, long, long, long, long, long, long, long, long,
				    float);
	VkCommandBuffer commands = begin_commands(false);
	if (is("future"))
		((future_command *)vkGetDeviceProcAddr(device, "vkCmdFromTheFutureMOCK"))(
			commands, 1, 2, 3, 4, 5, 6, 7, 8, 0.5F);
	change_layout(commands, computed, VK_IMAGE_LAYOUT_UNDEFINED, GENERAL);
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, compute);
	vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 1,
				&(uint32_t){ 256 });
	vkCmdDispatch(commands, 16, 16, 1);
	change_layout(commands, computed, GENERAL, GENERAL);
	if (is("dynamic"))
		draw_dynamically(commands, image, make_view(image, FORMAT));
	else
		draw_in_pass(commands, make_view(image, FORMAT));
	change_layout(commands, image, GENERAL, GENERAL);
	vkCmdCopyImageToBuffer(
		commands, image, GENERAL, result, 1,
		&(VkBufferImageCopy){ .imageSubresource = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1 },
				      .imageExtent = { SIZE, SIZE, 1 } });
	change_layout(commands, image, GENERAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
	vkEndCommandBuffer(commands);
	return commands;
}

int main(int argc, char **argv)
{
	VkCommandBuffer frames[MOST_IMAGES];
	VkFence acquired;
	uint64_t sum = 0;
	if (argc < 4)
		return 2;
	shaders = argv[1];
	how = argv[3];
	open_window(is("future") ? "VK_MOCK_from_the_future" : NULL);
	make_resources();
	make_descriptors();
	make_pass();
	vkCreateComputePipelines(
		device, NULL, 1,
		&(VkComputePipelineCreateInfo){
			TYPE(COMPUTE_PIPELINE_CREATE_INFO),
			.stage = load("gradient.comp", VK_SHADER_STAGE_COMPUTE_BIT), layout },
		NULL, &compute);
	for (uint32_t band = 0; band < 3; band++)
		pipelines[band] = make_pipeline(band == 1 ? "costly.frag" : "cheap.frag",
						is("subpasses") ? band : 0);
	upload();
	for (uint32_t i = 0; i < window_image_count; i++)
		frames[i] = record_frame(window_images[i]);
	vkDestroyPipelineLayout(device, layout, NULL);
	vkCreateFence(device, &(VkFenceCreateInfo){ TYPE(FENCE_CREATE_INFO) }, NULL, &acquired);
	for (int frame = 1; frame <= (int)argument(argc, argv, 2, 30); frame++) {
		uint32_t index = 0;
		vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, NULL, acquired, &index);
		vkWaitForFences(device, 1, &acquired, true, UINT64_MAX);
		vkResetFences(device, 1, &acquired);
		run(frames[index]);
		for (size_t i = 0; i < SIZE * sizeof(*pixels); i++)
			sum = sum * 31 + ((const uint8_t *)pixels)[i];
		vkQueuePresentKHR(queue,
				  &(VkPresentInfoKHR){ TYPE(PRESENT_INFO_KHR), .swapchainCount = 1,
						       &swapchain, &index });
	}
	const uint8_t *middle = pixels[SIZE / 2][SIZE / 2];
	printf("sum %jx, middle %d %d %d\n", (uintmax_t)sum, middle[2], middle[1], middle[0]);
	vkDeviceWaitIdle(device);
	vkDestroySwapchainKHR(device, swapchain, NULL);
	return 0;
}
