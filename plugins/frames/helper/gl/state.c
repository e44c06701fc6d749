#include "state.h"

#include "constants.h"

#define SETTING(name, ...)                            \
	{                                             \
#name, GL_##name, .kind = __VA_ARGS__ \
	}

static const struct setting {
	const char *name;
	GLenum key;
	enum {
		SWITCH,
		CONSTANT,
		NUMBERS
	} kind;
	GLenum only_with; /* the switch without which it has no effect, or 0 */
	size_t count;
} settings[] = {
	SETTING(VIEWPORT, NUMBERS, 0, 4),
	SETTING(SCISSOR_TEST, SWITCH),
	SETTING(SCISSOR_BOX, NUMBERS, GL_SCISSOR_TEST, 4),
	SETTING(CULL_FACE, SWITCH),
	SETTING(CULL_FACE_MODE, CONSTANT, GL_CULL_FACE),
	SETTING(FRONT_FACE, CONSTANT),
	SETTING(RASTERIZER_DISCARD, SWITCH),
	SETTING(POLYGON_OFFSET_FILL, SWITCH),
	SETTING(SAMPLES, NUMBERS, 0, 1),
	SETTING(DEPTH_TEST, SWITCH),
	SETTING(DEPTH_FUNC, CONSTANT, GL_DEPTH_TEST),
	SETTING(DEPTH_WRITEMASK, SWITCH, GL_DEPTH_TEST),
	SETTING(DEPTH_RANGE, NUMBERS, GL_DEPTH_TEST, 2),
	SETTING(STENCIL_TEST, SWITCH),
	SETTING(STENCIL_FUNC, CONSTANT, GL_STENCIL_TEST),
	SETTING(STENCIL_REF, NUMBERS, GL_STENCIL_TEST, 1),
	SETTING(STENCIL_FAIL, CONSTANT, GL_STENCIL_TEST),
	SETTING(STENCIL_PASS_DEPTH_FAIL, CONSTANT, GL_STENCIL_TEST),
	SETTING(STENCIL_PASS_DEPTH_PASS, CONSTANT, GL_STENCIL_TEST),
	SETTING(BLEND, SWITCH),
	SETTING(BLEND_EQUATION_RGB, CONSTANT, GL_BLEND),
	SETTING(BLEND_SRC_RGB, CONSTANT, GL_BLEND),
	SETTING(BLEND_DST_RGB, CONSTANT, GL_BLEND),
	SETTING(BLEND_EQUATION_ALPHA, CONSTANT, GL_BLEND),
	SETTING(BLEND_SRC_ALPHA, CONSTANT, GL_BLEND),
	SETTING(BLEND_DST_ALPHA, CONSTANT, GL_BLEND),
	SETTING(COLOR_WRITEMASK, NUMBERS, 0, 4),
};

void state_write(struct context *context)
{
	struct snapshot *snapshot = context->snapshot;
	for (const struct setting *setting = settings; setting < settings + COUNT_OF(settings);
	     setting++) {
		GLfloat numbers[4] = { 0 };
		char room[CONSTANT_BYTES];
		if (setting->only_with && !context->gl.IsEnabled(setting->only_with))
			continue;
		context->gl.GetFloatv(setting->key, numbers);
		if (setting->kind == NUMBERS)
			parts_add_numbers(snapshot, setting->name, 'f', numbers, setting->count);
		else
			parts_add_value(snapshot, setting->name, "%s",
					setting->kind == CONSTANT
						? name_of_constant((GLenum)numbers[0], room)
					: numbers[0] ? "yes"
						     : "no");
	}
	parts_end_values(snapshot, "state", "draw", snapshot->draws);
}
