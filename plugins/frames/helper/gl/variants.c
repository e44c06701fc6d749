#include "variants.h"

#include "uniforms.h"

static GLint ask(const struct context *context, GLuint program, GLenum name)
{
	GLint value = 0;
	context->gl.GetProgramiv(program, name, &value);
	return value;
}

/* Whatever the program has bound by name must stay where it is. */
static void copy_locations(const struct context *context, GLuint from, GLuint to)
{
	char name[256] = "";
	for (GLint i = ask(context, from, GL_ACTIVE_ATTRIBUTES); i--;) {
		context->gl.GetActiveAttrib(from, (GLuint)i, sizeof(name), NULL, &(GLint){ 0 },
					    &(GLenum){ 0 }, name);
		GLint location = context->gl.GetAttribLocation(from, name);
		if (location >= 0 && strncmp(name, "gl_", 3) != 0)
			context->gl.BindAttribLocation(to, (GLuint)location, name);
	}
	GLint outputs = 0;
	if (context_is_at_least(context, 43, NEVER))
		context->gl.GetProgramInterfaceiv(from, GL_PROGRAM_OUTPUT, GL_ACTIVE_RESOURCES,
						  &outputs);
	while (outputs--) {
		context->gl.GetProgramResourceName(from, GL_PROGRAM_OUTPUT, (GLuint)outputs,
						   sizeof(name), NULL, name);
		GLint location = context->gl.GetFragDataLocation(from, name);
		if (location >= 0 && strncmp(name, "gl_", 3) != 0)
			context->gl.BindFragDataLocation(to, (GLuint)location, name);
	}
}

static bool attach(const struct context *context, GLuint program, const struct shader *shader,
		   const struct edit *edit)
{
	GLuint name = context->gl.CreateShader(shader->stage);
	GLint has_compiled = 0;
	char error[LONGEST_ERROR] = "";
	context->gl.ShaderSource(
		name, 1, &(const char *){ edit ? (const char *)edit->code : shader->source }, NULL);
	context->gl.CompileShader(name);
	context->gl.GetShaderiv(name, GL_COMPILE_STATUS, &has_compiled);
	context->gl.GetShaderInfoLog(name, sizeof(error), NULL, error);
	context->gl.AttachShader(program, name);
	context->gl.DeleteShader(name);
	if (edit && !has_compiled)
		replacements_fail(edit, error);
	return has_compiled || !edit;
}

/* Returns the new program, or 0. If an edit is at fault, it is reported and will not come again. */
static GLuint link_variant(const struct context *context, GLuint own,
			   const struct program_shaders *shaders, const struct edit *const *edits)
{
	GLuint program = context->gl.CreateProgram();
	char error[LONGEST_ERROR] = "lanetop cannot edit a program that uses transform feedback";
	bool has_compiled = true;
	for (size_t i = 0; i < shaders->count; i++)
		has_compiled &= attach(context, program, &shaders->all[i], edits[i]);
	if (has_compiled && !ask(context, own, GL_TRANSFORM_FEEDBACK_VARYINGS)) {
		copy_locations(context, own, program);
		context->gl.LinkProgram(program);
		if (ask(context, program, GL_LINK_STATUS))
			return program;
		context->gl.GetProgramInfoLog(program, sizeof(error), NULL, error);
	}
	const struct edit *newest = NULL;
	for (size_t i = 0; has_compiled && i < shaders->count; i++)
		newest = edits[i] && (!newest || edits[i]->number > newest->number) ? edits[i]
										    : newest;
	if (newest)
		replacements_fail(newest, error);
	context->gl.DeleteProgram(program);
	return 0;
}

static struct variant *build(struct context *context, GLuint own,
			     const struct program_shaders *shaders, const struct edit *const *edits)
{
	SCOPED(buffer_free) struct buffer pairs = { 0 };
	GLuint name = link_variant(context, own, shaders, edits);
	if (name)
		uniforms_pair(context, own, name, &pairs);
	struct variant *variant = malloc(sizeof(*variant) + pairs.size);
	if (!variant)
		return NULL;
	*variant = (struct variant){ name, shaders->link,
				     .pair_count = pairs.size / sizeof(struct uniform_pair) };
	memcpy(variant->edits, edits, sizeof(variant->edits));
	memcpy(variant->pairs, buffer_text(&pairs), pairs.size);
	return variant;
}

/* Returns NULL if no shader of the program is edited. */
static const struct variant *variant_of(struct context *context, GLuint own)
{
	struct program_shaders shaders = shaders_of(context, own);
	const struct edit *edits[MOST_SHADERS] = { 0 };
	bool is_edited = false;
	for (size_t i = 0; i < shaders.count; i++)
		is_edited |= (edits[i] = replacements_use(&shaders.all[i].id)) != NULL;
	struct map_slot *slot = is_edited ? map_insert(&context->variants, own) : NULL;
	struct variant *variant = slot ? slot->pointer : NULL;
	if (!slot || (variant && variant->link == shaders.link &&
		      memcmp(variant->edits, edits, sizeof(edits)) == 0))
		return variant;
	if (variant)
		context->gl.DeleteProgram(variant->name);
	free(variant);
	return slot->pointer = build(context, own, &shaders, edits);
}

/* A program that has been deleted lasts only while it is in use, so it cannot be swapped out. */
struct swapped_program variants_swap_in(struct context *context)
{
	GLuint own = (GLuint)context_integer(context, GL_CURRENT_PROGRAM);
	context_keep_error(context);
	const struct variant *variant =
		own && !ask(context, own, GL_DELETE_STATUS) ? variant_of(context, own) : NULL;
	if (variant && variant->name) {
		context->gl.UseProgram(variant->name);
		uniforms_copy(context, own, variant->name, (const void *)variant->pairs,
			      variant->pair_count);
	}
	context_drop_error(context);
	return (struct swapped_program){ own, variant && variant->name ? variant : NULL };
}
