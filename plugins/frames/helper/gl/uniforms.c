#include "uniforms.h"

#include "readback.h"

#define MOST_SHOWN_ELEMENTS 64
#define NAME_BYTES 256

struct uniform_type {
	GLenum type;
	char letter; /* as for parts_add_numbers, or 0 for a type that is not read */
	int columns, rows;
	const char *setter;
};

// clang-format off
#define VECTORS(scalar, letter, suffix) \
	{ scalar, letter, 1, 1, "glUniform1" suffix }, { scalar##_VEC2, letter, 1, 2, "glUniform2" suffix }, \
	{ scalar##_VEC3, letter, 1, 3, "glUniform3" suffix }, { scalar##_VEC4, letter, 1, 4, "glUniform4" suffix }
#define MATRIX(shape, columns, rows) { GL_FLOAT_MAT##shape, 'f', columns, rows, "glUniformMatrix" #shape "fv" }
static const struct uniform_type types[] = {
	VECTORS(GL_INT, 'i', "iv"), VECTORS(GL_FLOAT, 'f', "fv"), VECTORS(GL_UNSIGNED_INT, 'u', "uiv"),
	VECTORS(GL_BOOL, 'i', "iv"), MATRIX(2, 2, 2), MATRIX(3, 3, 3), MATRIX(4, 4, 4), MATRIX(2x3, 2, 3),
	MATRIX(2x4, 2, 4), MATRIX(3x2, 3, 2), MATRIX(3x4, 3, 4), MATRIX(4x2, 4, 2), MATRIX(4x3, 4, 3),
};
// clang-format on

static const struct uniform_type *type_named(GLenum name)
{
	static const struct uniform_type unread = { 0 };
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (types[i].type == name)
			return &types[i];
	bool is_wide = name == GL_DOUBLE || (name >= GL_DOUBLE_MAT2 && name <= GL_DOUBLE_MAT4x3) ||
		       (name >= GL_DOUBLE_VEC2 && name <= GL_DOUBLE_VEC4) || name == GL_INT64_ARB ||
		       name == GL_UNSIGNED_INT64_ARB ||
		       (name >= GL_INT64_VEC2_ARB && name <= GL_UNSIGNED_INT64_VEC4_ARB);
	/* The rest are samplers and images, whose value is the number of a unit. */
	return is_wide || name == GL_UNSIGNED_INT_ATOMIC_COUNTER ? &unread : &types[0];
}

struct uniform {
	GLuint program, index;
	const struct uniform_type *type;
	GLint count;
	char name[NAME_BYTES]; /* without the "[0]" of an array */
};

static GLint count_of(const struct context *context, GLuint program, GLenum things)
{
	GLint count = 0;
	context->gl.GetProgramiv(program, things, &count);
	return count;
}

static struct uniform uniform_at(const struct context *context, GLuint program, GLint index)
{
	struct uniform uniform = { program, .index = (GLuint)index };
	GLsizei length = 0;
	GLenum type = 0;
	context->gl.GetActiveUniform(program, uniform.index, NAME_BYTES, &length, &uniform.count,
				     &type, uniform.name);
	if (uniform.count > 1 && length > 3 && uniform.name[length - 1] == ']')
		uniform.name[length - 3] = '\0';
	uniform.type = type_named(type);
	return uniform;
}

struct element_name {
	char text[NAME_BYTES + 16];
};

static struct element_name name_of(const struct uniform *uniform, GLint element)
{
	struct element_name name;
	snprintf(name.text, sizeof(name.text), uniform->count > 1 ? "%s[%d]" : "%s", uniform->name,
		 element);
	return name;
}

static GLint ask(const struct context *context, const struct uniform *uniform, GLenum name)
{
	GLint value = -1;
	if (context_is_at_least(context, 31, 30))
		context->gl.GetActiveUniformsiv(uniform->program, 1, &uniform->index, name, &value);
	return value;
}

static void read_loose(const struct context *context, GLuint program, GLint location,
		       const struct uniform_type *type, void *numbers)
{
	if (type->letter == 'f')
		context->gl.GetUniformfv(program, location, numbers);
	else if (type->letter == 'u')
		context->gl.GetUniformuiv(program, location, numbers);
	else
		context->gl.GetUniformiv(program, location, numbers);
}

static bool read_in_block(struct context *context, const struct uniform *uniform, GLint element,
			  uint32_t *numbers)
{
	const struct uniform_type *type = uniform->type;
	GLint binding = 0;
	GLint buffer = 0;
	GLint64 start = 0;
	context->gl.GetActiveUniformBlockiv(uniform->program,
					    (GLuint)ask(context, uniform, GL_UNIFORM_BLOCK_INDEX),
					    GL_UNIFORM_BLOCK_BINDING, &binding);
	context->gl.GetIntegeri_v(GL_UNIFORM_BUFFER_BINDING, (GLuint)binding, &buffer);
	context->gl.GetInteger64i_v(GL_UNIFORM_BUFFER_START, (GLuint)binding, &start);
	start += ask(context, uniform, GL_UNIFORM_OFFSET) +
		 element * ask(context, uniform, GL_UNIFORM_ARRAY_STRIDE);
	GLint stride = ask(context, uniform, GL_UNIFORM_MATRIX_STRIDE);
	bool by_rows = type->columns > 1 && ask(context, uniform, GL_UNIFORM_IS_ROW_MAJOR) > 0;
	GLint column_step = by_rows ? 4 : stride;
	GLint row_step = by_rows ? stride : 4;
	GLint size_bytes = (type->columns - 1) * column_step + (type->rows - 1) * row_step + 4;
	char *bytes =
		buffer ? readback_bytes(context, buffer, (uint64_t)start, (uint64_t)size_bytes)
		       : NULL;
	bool is_read = bytes != NULL;
	for (int i = 0; is_read && i < type->columns * type->rows; i++)
		memcpy(numbers + i,
		       bytes + i / type->rows * column_step + i % type->rows * row_step, 4);
	free(bytes);
	return is_read;
}

static void write_element(struct context *context, const struct uniform *uniform, GLint element)
{
	uint32_t numbers[16] = { 0 };
	struct element_name name = name_of(uniform, element);
	GLint location = context->gl.GetUniformLocation(uniform->program, name.text);
	bool is_in_block = ask(context, uniform, GL_UNIFORM_BLOCK_INDEX) >= 0;
	if (!is_in_block && location < 0)
		return; /* It is one of GL's own. */
	if (uniform->type->letter && !is_in_block)
		read_loose(context, uniform->program, location, uniform->type, numbers);
	if (!uniform->type->letter ||
	    (is_in_block && !read_in_block(context, uniform, element, numbers)))
		parts_add_value(context->snapshot, name.text, "not read");
	else
		parts_add_numbers(context->snapshot, name.text, uniform->type->letter, numbers,
				  (size_t)uniform->type->columns * (size_t)uniform->type->rows);
}

void uniforms_write(struct context *context, GLuint program)
{
	GLint count = program ? count_of(context, program, GL_ACTIVE_UNIFORMS) : 0;
	for (GLint i = 0; i < count; i++) {
		struct uniform uniform = uniform_at(context, program, i);
		for (GLint element = 0; element < MIN(uniform.count, MOST_SHOWN_ELEMENTS);
		     element++)
			write_element(context, &uniform, element);
		if (uniform.count > MOST_SHOWN_ELEMENTS)
			parts_add_value(context->snapshot, uniform.name, "%d more elements",
					uniform.count - MOST_SHOWN_ELEMENTS);
	}
	parts_end_values(context->snapshot, "uniform", "draw", context->snapshot->draws);
}

static const struct uniform_type *type_in(const struct context *context, GLuint program,
					  const char *name)
{
	for (GLint i = count_of(context, program, GL_ACTIVE_UNIFORMS); i--;) {
		struct uniform uniform = uniform_at(context, program, i);
		if (strcmp(uniform.name, name) == 0)
			return uniform.type;
	}
	return NULL;
}

void uniforms_pair(struct context *context, GLuint from, GLuint to, struct buffer *pairs)
{
	for (GLint i = count_of(context, to, GL_ACTIVE_UNIFORMS); i--;) {
		struct uniform uniform = uniform_at(context, to, i);
		bool is_shared = uniform.type->letter &&
				 type_in(context, from, uniform.name) == uniform.type;
		for (GLint element = 0; is_shared && element < uniform.count; element++) {
			struct element_name name = name_of(&uniform, element);
			struct uniform_pair pair = {
				context->gl.GetUniformLocation(from, name.text),
				context->gl.GetUniformLocation(to, name.text), uniform.type,
				hooks_load(context->is_egl, uniform.type->setter)
			};
			if (pair.from >= 0 && pair.to >= 0 && pair.setter)
				buffer_add(pairs, &pair, sizeof(pair));
		}
	}
}

void uniforms_copy(struct context *context, GLuint from, GLuint to,
		   const struct uniform_pair *pairs, size_t count)
{
	for (const struct uniform_pair *pair = pairs; pair < pairs + count; pair++) {
		GLfloat numbers[16] = { 0 };
		read_loose(context, from, pair->from, pair->type, numbers);
		if (pair->type->columns > 1)
			((PFNGLUNIFORMMATRIX4FVPROC)pair->setter)(pair->to, 1, GL_FALSE, numbers);
		else
			((PFNGLUNIFORM4FVPROC)pair->setter)(pair->to, 1, numbers);
	}
	GLint blocks = context_is_at_least(context, 31, 30)
			       ? count_of(context, to, GL_ACTIVE_UNIFORM_BLOCKS)
			       : 0;
	for (GLuint block = 0; block < (GLuint)blocks; block++) {
		char name[NAME_BYTES] = "";
		GLint binding = 0;
		context->gl.GetActiveUniformBlockName(to, block, sizeof(name), NULL, name);
		GLuint own = context->gl.GetUniformBlockIndex(from, name);
		if (own == GL_INVALID_INDEX)
			continue;
		context->gl.GetActiveUniformBlockiv(from, own, GL_UNIFORM_BLOCK_BINDING, &binding);
		context->gl.UniformBlockBinding(to, block, (GLuint)binding);
	}
}
