/* Describes in words what a lane shows at the cursor. [holds the read lock] */
#pragma once

#include "tui/lanes/lane.h"
#include "tui/state/viewport.h"
#include "tui/widgets/ui.h"

/* Appends one sentence, or nothing if the lane is NULL. */
void lane_describe(const struct store *store, const struct viewport *view, const struct ui *ui,
		   const struct lane *lane, struct buffer *out);
/* Appends the name and id of the thread that had a tid at a time. */
void thread_describe(const struct store *store, int32_t tid, int64_t time_ns, struct buffer *out);
