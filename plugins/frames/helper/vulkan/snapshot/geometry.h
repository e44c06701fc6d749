/* Adds the counts, indices and vertex attributes of a Vulkan draw to a snapshot. */
#pragma once

#include "inputs.h"

/* Also adds the mode and the counts to the draw's line. Returns NULL if there are no arrays. */
const struct geometry *geometry_copy(const struct recorder *recorder, struct draw *draw);
/* Call this in a job. It adds the number of vertices to the line, if the draw has indices. */
void geometry_finish(struct snapshot *snapshot, const struct geometry *geometry,
		     struct buffer *line);
