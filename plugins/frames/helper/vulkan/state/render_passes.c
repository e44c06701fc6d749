#include "render_passes.h"

struct framebuffer {
	struct object object;
	uint32_t count;
	VkImageView views[MOST_ATTACHMENTS];
};

/*
 * Both forms of the description have members of the same names. Splitting a pass runs each of its
 * subpasses many times, and a resolve before the last one could then overwrite something.
 */
#define SUMMARISE(pass, info)                                                              \
	for (uint32_t i = 0; i < MIN((info)->attachmentCount, MOST_ATTACHMENTS); i++)      \
		(pass)->final_layouts[i] = (info)->pAttachments[i].finalLayout;            \
	(pass)->subpass_count = (info)->subpassCount;                                      \
	(pass)->can_split &= (info)->attachmentCount <= MOST_ATTACHMENTS &&                \
			     (info)->subpassCount <= MOST_SUBPASSES;                       \
	for (uint32_t i = 0; i < MIN((info)->subpassCount, MOST_SUBPASSES); i++) {         \
		__auto_type subpass = &(info)->pSubpasses[i];                              \
		uint32_t *target = &(pass)->targets[i];                                    \
		*target = subpass->pDepthStencilAttachment                                 \
				  ? subpass->pDepthStencilAttachment->attachment           \
				  : VK_ATTACHMENT_UNUSED;                                  \
		for (uint32_t colour = subpass->colorAttachmentCount; colour--;) {         \
			bool resolves = subpass->pResolveAttachments &&                    \
					subpass->pResolveAttachments[colour].attachment != \
						VK_ATTACHMENT_UNUSED;                      \
			uint32_t shown = (resolves ? subpass->pResolveAttachments          \
						   : subpass->pColorAttachments)[colour]   \
						 .attachment;                              \
			*target = shown == VK_ATTACHMENT_UNUSED ? *target : shown;         \
			(pass)->can_split &= !resolves || (info)->subpassCount == 1;       \
		}                                                                          \
	}

static void release(struct device *device, struct object *object)
{
	for (size_t i = 0; i < 2; i++)
		device->vk.DestroyRenderPass(device->handle,
					     ((struct render_pass *)object)->pieces[i], NULL);
}

/* Returns the copy of the description. */
static void *add(struct device *device, VkRenderPass handle, const struct type *type,
		 const void *info, struct render_pass **pass)
{
	if (!(*pass = object_add(device, RENDER_PASSES, handle, sizeof(**pass), NULL)))
		return NULL;
	struct copier copier = { .arena = &(*pass)->object.memory };
	void *copy = registry_copy(&copier, type, info);
	(*pass)->object.release = release;
	(*pass)->can_split = copy && !copier.is_incomplete;
	return copy;
}

static VkResult create_first_form(VkDevice handle, const VkRenderPassCreateInfo *info,
				  const VkAllocationCallbacks *allocator, VkRenderPass *made)
{
	struct device *device = dispatch_find(handle);
	struct render_pass *pass;
	VkResult result = device->vk.CreateRenderPass(handle, info, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	void *copy = result == VK_SUCCESS
			     ? add(device, *made, &type_VkRenderPassCreateInfo, info, &pass)
			     : NULL;
	if (copy) {
		pass->first_form = copy;
		SUMMARISE(pass, info)
	}
	return result;
}

static VkResult create_second_form(VkDevice handle, const VkRenderPassCreateInfo2 *info,
				   const VkAllocationCallbacks *allocator, VkRenderPass *made)
{
	struct device *device = dispatch_find(handle);
	struct render_pass *pass;
	VkResult result = device->vk.CreateRenderPass2(handle, info, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	void *copy = result == VK_SUCCESS
			     ? add(device, *made, &type_VkRenderPassCreateInfo2, info, &pass)
			     : NULL;
	if (copy) {
		pass->second_form = copy;
		SUMMARISE(pass, info)
	}
	return result;
}

static VkResult create_framebuffer(VkDevice handle, const VkFramebufferCreateInfo *info,
				   const VkAllocationCallbacks *allocator, VkFramebuffer *made)
{
	struct device *device = dispatch_find(handle);
	VkResult result = device->vk.CreateFramebuffer(handle, info, allocator, made);
	LOCK_FOR_BLOCK(&device->lock);
	bool has_images =
		result == VK_SUCCESS && !(info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT);
	struct framebuffer *framebuffer =
		has_images ? object_add(device, FRAMEBUFFERS, *made, sizeof(*framebuffer), NULL)
			   : NULL;
	for (; framebuffer && framebuffer->count < MIN(info->attachmentCount, MOST_ATTACHMENTS);
	     framebuffer->count++)
		framebuffer->views[framebuffer->count] = info->pAttachments[framebuffer->count];
	return result;
}

DESTROY_HOOK(render_pass, RenderPass, RENDER_PASSES)
DESTROY_HOOK(framebuffer, Framebuffer, FRAMEBUFFERS)

const struct hook render_pass_hooks[] = {
	HOOK(CreateRenderPass, create_first_form),     HOOK(CreateRenderPass2, create_second_form),
	HOOK(DestroyRenderPass, destroy_render_pass),  HOOK(CreateFramebuffer, create_framebuffer),
	HOOK(DestroyFramebuffer, destroy_framebuffer), { 0 },
};

bool pass_begins_with(enum command_id id)
{
	id = command_types[id].original;
	return id == COMMAND_vkCmdBeginRenderPass || id == COMMAND_vkCmdBeginRenderPass2 ||
	       id == COMMAND_vkCmdBeginRendering;
}

bool pass_ends_with(enum command_id id)
{
	id = command_types[id].original;
	return id == COMMAND_vkCmdEndRenderPass || id == COMMAND_vkCmdEndRenderPass2 ||
	       id == COMMAND_vkCmdEndRendering;
}

static void attach(const struct device *device, struct pass *pass, VkImageView view,
		   VkImageLayout layout)
{
	if (view && pass->attachment_count < MOST_ATTACHMENTS)
		pass->attachments[pass->attachment_count++] =
			(struct attachment){ object_find(device, VIEWS, view), layout };
}

/* The attachments are added so that the first one is the target. */
static struct pass pass_of_rendering(const struct device *device, const VkRenderingInfo *info)
{
	struct pass pass = { .rendering = info, info->renderArea };
	for (uint32_t i = 0; i < info->colorAttachmentCount + 2; i++) {
		const VkRenderingAttachmentInfo *each =
			i < info->colorAttachmentCount    ? &info->pColorAttachments[i]
			: i == info->colorAttachmentCount ? info->pDepthAttachment
							  : info->pStencilAttachment;
		if (!each || !each->imageView)
			continue;
		attach(device, &pass, each->resolveMode ? each->resolveImageView : NULL,
		       each->resolveImageLayout);
		attach(device, &pass, each->imageView, each->imageLayout);
	}
	return pass;
}

/* All three commands have their description as the argument after the command buffer. */
struct pass pass_of(const struct device *device, enum command_id id, const void *arguments)
{
	if (command_types[id].original == COMMAND_vkCmdBeginRendering)
		return pass_of_rendering(
			device, ((const struct vkCmdBeginRendering *)arguments)->pRenderingInfo);
	const VkRenderPassBeginInfo *begin =
		((const struct vkCmdBeginRenderPass *)arguments)->pRenderPassBegin;
	struct pass pass = { begin, object_find(device, RENDER_PASSES, begin->renderPass),
			     .area = begin->renderArea };
	const struct framebuffer *framebuffer =
		object_find(device, FRAMEBUFFERS, begin->framebuffer);
	const VkRenderPassAttachmentBeginInfo *given =
		CHAINED(begin->pNext, RENDER_PASS_ATTACHMENT_BEGIN_INFO);
	uint32_t count = framebuffer ? framebuffer->count
			 : given     ? MIN(given->attachmentCount, MOST_ATTACHMENTS)
				     : 0;
	for (uint32_t i = 0; pass.render_pass && i < count; i++)
		attach(device, &pass, framebuffer ? framebuffer->views[i] : given->pAttachments[i],
		       pass.render_pass->final_layouts[i]);
	return pass;
}

struct attachment pass_target(const struct pass *pass)
{
	uint32_t target = pass->render_pass && pass->subpass < MOST_SUBPASSES
				  ? pass->render_pass->targets[pass->subpass]
				  : 0;
	return target < pass->attachment_count ? pass->attachments[target]
					       : (struct attachment){ 0 };
}
