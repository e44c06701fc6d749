/* Builds a copy of a pipeline in which the user's edits take the place of its shaders. */
#pragma once

#include "frames/helper/vulkan/state/pipelines.h"

/*
 * Says that a draw uses the pipeline. Returns the copy to use instead, or NULL if there is none.
 * `pass` is the render pass that the draw is in, or NULL.
 */
const struct pipeline_variant *variants_choose(struct device *device, struct pipeline *pipeline,
					       VkRenderPass pass);
