/* Adds to a snapshot what a draw's pipeline is, and what its descriptors give it. */
#pragma once

#include "bound.h"
#include "copies.h"

/* One draw or dispatch, with the state that it runs in. */
struct draw {
	struct command command;
	const struct bound *bound;
	const struct bind_point *point; /* NULL if the command uses no pipeline that we know */
	const struct pipeline_variant *variant;
	const struct pass *pass; /* NULL outside a pass */
	struct buffer line;      /* the fields of its part so far */
	struct attachment target;
};

/* Returns the code that a stage of the draw really runs. */
struct spirv draw_code(const struct draw *draw, uint32_t stage);
/* Also lists the textures in the draw's line. A dispatch gets its first storage image as target. */
void inputs_write(const struct recorder *recorder, struct draw *draw);
