/* Measures the GPU time of each pass in ordinary frames. The program never waits for the results.
 */
#pragma once

#include "render_passes.h"

struct timed_pass {
	uint64_t target; /* the number of an image */
	VkExtent2D size;
};

/* The queries of one primary command buffer. A zeroed timer measures nothing. */
struct timer {
	uint32_t valid_bits;
	VkQueryPool pool;
	VEC(struct timed_pass) passes;
	bool is_timing, has_dropped;
	size_t unread; /* how many of its submitted passes have not been read */
	uint64_t last_read_tick;
};

void timing_write(const struct device *device, VkCommandBuffer buffer, VkQueryPool pool,
		  uint32_t query);
/* Records a command, with timestamps around it if it begins or ends a pass. It needs no lock. */
VkResult timer_record(struct device *device, struct timer *timer, VkCommandBuffer buffer,
		      enum command_id id, const void *arguments, const struct pass *begun);
void timer_on_submit(struct device *device, struct timer *timer, VkQueue queue);
/* Call this when the command buffer is known to have run. Forgets the passes if `is_reset`. */
void timer_on_reuse(struct device *device, struct timer *timer, bool is_reset);
void timer_free(struct device *device, struct timer *timer);

/* Assigns the passes since the last call to a frame, and sends those whose times are known. */
void timing_on_present(struct device *device, uint64_t surface, uint64_t frame);
void timing_close(struct device *device);
