/*
 * Decides when an edited shader takes the place of the program's own, and measures the difference.
 * Each API builds its own programs or pipelines from the code. [any thread]
 */
#pragma once

#include "sender.h"

/* One version of an edited shader. It never changes, and is never freed. */
struct edit {
	struct shader_id shader;
	uint32_t number;
	size_t size_bytes;
	uint32_t code[]; /* SPIR-V, or GLSL with a NUL after it */
};

struct shader_id shader_id_of(const char *api, const char *stage, const void *code,
			      size_t size_bytes);

/* Whether any shader is replaced or is about to be. If not, the two below need not be called. */
bool replacements_exist(void);
/* Says that this frame uses a shader. Returns the edit to use in its place, or NULL. */
const struct edit *replacements_use(const struct shader_id *shader);
/* Reports why an edit cannot be used. From now on, replacements_use gives what it gave before. */
void replacements_fail(const struct edit *edit, const char *why);

/* Whether the next frame's draws must be timed, which a snapshot does. */
bool replacements_need_times(void);
/* Adds the time of one draw, for each of its shaders. */
void replacements_add_time(const struct shader_id *shader, uint64_t gpu_ns);
void replacements_end_frame(uint64_t frame, int64_t now_ns, bool had_snapshot);
