#include "splitting.h"

enum {
	FIRST,
	LATER
};

/* Both forms of an attachment's description have members of the same names. */
#define KEEP_CONTENT(info, piece)                                                                \
	for (uint32_t i = 0; i < (info)->attachmentCount; i++) {                                 \
		__auto_type attachment =                                                         \
			(__typeof__((void)0, *(info)->pAttachments) *)&(info)->pAttachments[i];  \
		attachment->storeOp = attachment->stencilStoreOp = VK_ATTACHMENT_STORE_OP_STORE; \
		if ((piece) == LATER) {                                                          \
			attachment->loadOp = attachment->stencilLoadOp =                         \
				VK_ATTACHMENT_LOAD_OP_LOAD;                                      \
			attachment->initialLayout = attachment->finalLayout;                     \
		}                                                                                \
	}

static VkResult make_piece(const struct device *device, struct render_pass *pass, int piece)
{
	if (pass->first_form) {
		KEEP_CONTENT(pass->first_form, piece)
		return device->vk.CreateRenderPass(device->handle, pass->first_form, NULL,
						   &pass->pieces[piece]);
	}
	KEEP_CONTENT(pass->second_form, piece)
	for (uint32_t i = 0; piece == LATER && i < pass->second_form->attachmentCount; i++) {
		VkAttachmentDescriptionStencilLayout *stencil =
			CHAINED(pass->second_form->pAttachments[i].pNext,
				ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT);
		if (stencil)
			stencil->stencilInitialLayout = stencil->stencilFinalLayout;
	}
	return device->vk.CreateRenderPass2(device->handle, pass->second_form, NULL,
					    &pass->pieces[piece]);
}

static void begin_piece(const struct recorder *recorder, const struct pass *pass, int piece)
{
	const struct device *device = recorder->batch->device;
	VkRenderPassBeginInfo begin = *pass->begin;
	begin.renderPass = pass->render_pass->pieces[piece];
	if (piece == LATER) {
		begin.clearValueCount = 0;
		begin.pClearValues = NULL;
	}
	device->vk.CmdBeginRenderPass(recorder->buffer, &begin, VK_SUBPASS_CONTENTS_INLINE);
	for (uint32_t i = 0; i < pass->subpass; i++)
		device->vk.CmdNextSubpass(recorder->buffer, VK_SUBPASS_CONTENTS_INLINE);
}

static void keep_content(const VkRenderingAttachmentInfo *attachments, uint32_t count, bool loads)
{
	for (VkRenderingAttachmentInfo *each = (void *)attachments; each && count--; each++) {
		each->storeOp = VK_ATTACHMENT_STORE_OP_STORE;
		each->loadOp = loads ? VK_ATTACHMENT_LOAD_OP_LOAD : each->loadOp;
	}
}

/* The program's own suspending and resuming become storing and loading too. */
static const VkRenderingInfo *piece_of_rendering(struct batch *batch, const VkRenderingInfo *own,
						 int piece)
{
	VkRenderingInfo *info = registry_copy(&(struct copier){ .arena = &batch->memory },
					      &type_VkRenderingInfo, own);
	bool loads = piece == LATER || own->flags & VK_RENDERING_RESUMING_BIT;
	if (!info)
		return NULL;
	info->flags &= ~(VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT |
			 VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT);
	keep_content(info->pColorAttachments, info->colorAttachmentCount, loads);
	keep_content(info->pDepthAttachment, 1, loads);
	keep_content(info->pStencilAttachment, 1, loads);
	return info;
}

static void begin_rendering(const struct recorder *recorder, const struct split_pass *split,
			    const VkRenderingInfo *info)
{
	((PFN_vkCmdBeginRendering)recorder->batch->device->commands[split->begun_with])(
		recorder->buffer, info);
}

bool splitting_begin(const struct recorder *recorder, struct split_pass *split)
{
	struct render_pass *pass = split->pass.render_pass;
	if (split->pass.rendering) {
		const VkRenderingInfo *first =
			piece_of_rendering(recorder->batch, split->pass.rendering, FIRST);
		if (!first || !(split->later_rendering = piece_of_rendering(
					recorder->batch, split->pass.rendering, LATER)))
			return false;
		recorder_wait(recorder);
		begin_rendering(recorder, split, first);
		return true;
	}
	for (int piece = FIRST; pass && pass->can_split && piece <= LATER; piece++)
		pass->can_split = pass->pieces[piece] ||
				  make_piece(recorder->batch->device, pass, piece) == VK_SUCCESS;
	if (pass && pass->can_split)
		begin_piece(recorder, &split->pass, FIRST);
	return pass && pass->can_split;
}

void splitting_suspend(const struct recorder *recorder, const struct split_pass *split)
{
	const struct device *device = recorder->batch->device;
	if (split->pass.rendering) {
		bool is_core = split->begun_with == COMMAND_vkCmdBeginRendering;
		((PFN_vkCmdEndRendering)device->commands[is_core ? COMMAND_vkCmdEndRendering
								 : COMMAND_vkCmdEndRenderingKHR])(
			recorder->buffer);
	} else {
		for (uint32_t i = split->pass.subpass + 1;
		     i < split->pass.render_pass->subpass_count; i++)
			device->vk.CmdNextSubpass(recorder->buffer, VK_SUBPASS_CONTENTS_INLINE);
		device->vk.CmdEndRenderPass(recorder->buffer);
	}
	recorder_wait(recorder);
}

void splitting_resume(const struct recorder *recorder, const struct split_pass *split)
{
	if (split->pass.rendering)
		begin_rendering(recorder, split, split->later_rendering);
	else
		begin_piece(recorder, &split->pass, LATER);
}
