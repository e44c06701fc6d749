/* Follows pipelines, and keeps the code of their shaders. */
#pragma once

#include "base/frames/spirv.h"
#include "descriptors.h"
#include "frames/helper/replacements.h"

#define MOST_STAGES 6

struct stage {
	const char *name; /* such as "frag" */
	struct shader_id id;
	struct spirv code; /* It lasts as long as the device, and is empty if it was not kept. */
	VkPipelineShaderStageCreateInfo info;
};

struct pipeline_variant {
	const struct edit *edits[MOST_STAGES];
	VkPipeline handle; /* NULL if it could not be built */
};

/* A pipeline that was linked from libraries is described as if it had been made in one piece. */
struct pipeline {
	struct object object;
	struct stage stages[MOST_STAGES];
	uint32_t stage_count;
	const VkGraphicsPipelineCreateInfo *graphics; /* Its stages are above. NULL for compute. */
	VkPipelineCreateFlags flags;
	struct pipeline_layout *layout;
	bool is_incomplete;
	VEC(struct pipeline_variant) variants;
};

bool pipeline_is_dynamic(const struct pipeline *pipeline, VkDynamicState state);

extern const struct hook pipeline_hooks[];
