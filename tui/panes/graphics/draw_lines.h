/* The text about a draw or a shader that the Snapshot pane shows beside its list. */
#pragma once

#include "tui/widgets/lines.h"
#include "views/graphics/draws.h"
#include "views/graphics/snapshot.h"

/* `shaders` is the table of the view shaders, and `notes` says what the snapshot lacks. */
void draw_lines_of_draw(const struct snapshot *snapshot, const struct snapshot_row *draw,
			const struct table *shaders, const struct table *notes,
			struct lines *lines);
void draw_lines_of_shader(const struct snapshot_row *shader, struct lines *lines);
