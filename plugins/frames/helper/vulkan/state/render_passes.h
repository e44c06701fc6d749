/* Follows render passes and framebuffers, and gives both kinds of pass one description. */
#pragma once

#include "resources.h"

#define MOST_ATTACHMENTS 24
#define MOST_SUBPASSES 16

struct render_pass {
	struct object object;
	/* One of these is our copy of its description. It may be changed. */
	VkRenderPassCreateInfo *first_form;
	VkRenderPassCreateInfo2 *second_form;
	bool can_split;
	uint32_t subpass_count;
	VkImageLayout final_layouts[MOST_ATTACHMENTS];
	uint32_t targets[MOST_SUBPASSES]; /* the attachment that shows each subpass's result */
	VkRenderPass pieces[2];           /* see snapshot/splitting.h */
};

struct attachment {
	const struct view *view; /* NULL if it is not known */
	VkImageLayout layout;    /* after the pass has ended */
};

/* A pass that has begun. Either `begin` and `render_pass` are set, or `rendering` is. */
struct pass {
	const VkRenderPassBeginInfo *begin;
	struct render_pass *render_pass;
	const VkRenderingInfo *rendering;
	VkRect2D area;
	struct attachment attachments[MOST_ATTACHMENTS];
	size_t attachment_count;
	uint32_t subpass;
};

bool pass_begins_with(enum command_id id);
bool pass_ends_with(enum command_id id);
/* Describes the pass that a command begins. */
struct pass pass_of(const struct device *device, enum command_id id, const void *arguments);
/* Returns the first colour attachment or what it is resolved to, or else the depth attachment. */
struct attachment pass_target(const struct pass *pass);

extern const struct hook render_pass_hooks[];
