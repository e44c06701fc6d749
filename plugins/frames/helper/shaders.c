/*
 * Copies the sources of a program's shaders when it is linked, because the shaders may be deleted
 * later.
 */
#include "shaders.h"

#include "parts.h"

#define MOST_SHADERS 16 /* in one program */
#define MOST_KEPT_BYTES ((size_t)64 << 20)

struct program {
	struct program *older;
	uint64_t context;
	GLuint name;
	size_t count, size_bytes;
	GLint stages[MOST_SHADERS];
	char *sources[MOST_SHADERS];
};

static struct program *newest;
static size_t kept_bytes;
static bool locked;

static void free_program(struct program *program)
{
	kept_bytes -= program->size_bytes;
	for (size_t i = 0; i < program->count; i++)
		free(program->sources[i]);
	free(program);
}

static void read_sources(const struct context *context, struct program *program)
{
	GLuint shaders[MOST_SHADERS];
	GLsizei count = 0;
	context->gl.GetAttachedShaders(program->name, MOST_SHADERS, &count, shaders);
	for (GLsizei i = 0; i < count; i++) {
		GLint size_bytes = 0;
		context->gl.GetShaderiv(shaders[i], GL_SHADER_SOURCE_LENGTH, &size_bytes);
		char *source = size_bytes > 0 ? calloc((size_t)size_bytes + 1, 1) : NULL;
		if (!source)
			continue;
		context->gl.GetShaderSource(shaders[i], size_bytes, NULL, source);
		context->gl.GetShaderiv(shaders[i], GL_SHADER_TYPE,
					&program->stages[program->count]);
		program->sources[program->count++] = source;
		program->size_bytes += (size_t)size_bytes;
	}
}

static void keep(GLuint name, bool has_source)
{
	const struct context *context = context_ready();
	struct program *program =
		context && context->gl.IsProgram(name) ? malloc(sizeof(*program)) : NULL;
	if (!program)
		return;
	*program = (struct program){ .context = context->serial,
				     .name = name,
				     .size_bytes = sizeof(*program) };
	if (has_source && kept_bytes < MOST_KEPT_BYTES)
		read_sources(context, program);
	lock(&locked);
	for (struct program **link = &newest; *link; link = &(*link)->older)
		if ((*link)->context == program->context && (*link)->name == name) {
			struct program *replaced = *link;
			*link = replaced->older;
			free_program(replaced);
			break;
		}
	kept_bytes += program->size_bytes;
	program->older = newest;
	newest = program;
	unlock(&locked);
}

BEFORE(void, glLinkProgram, (GLuint program), (program), keep(program, true))
BEFORE(void, glProgramBinary,
       (GLuint program, GLenum binaryFormat, const void *binary, GLsizei length),
       (program, binaryFormat, binary, length), keep(program, false))

static const char *name_of_stage(GLint stage)
{
	return stage == GL_VERTEX_SHADER         ? "vert"
	       : stage == GL_FRAGMENT_SHADER     ? "frag"
	       : stage == GL_GEOMETRY_SHADER     ? "geom"
	       : stage == GL_COMPUTE_SHADER      ? "comp"
	       : stage == GL_TESS_CONTROL_SHADER ? "tesc"
						 : "tese";
}

/*
 * If this context did not link the program, the newest program with the same name is used. It is
 * assumed to come from a context that shares its objects with this one.
 */
void shaders_write(struct context *context, GLint program)
{
	struct snapshot *snapshot = context->snapshot;
	if (!program || !parts_is_new(snapshot, 'p', program))
		return;
	lock(&locked);
	const struct program *found = NULL;
	for (const struct program *other = newest; other; other = other->older)
		if (other->name == (GLuint)program && (!found || other->context == context->serial))
			found = other;
	for (size_t i = 0; found && i < found->count; i++) {
		size_t size_bytes = strlen(found->sources[i]);
		text_add(&snapshot->parts, "shader\tprogram=%d\tstage=%s", program,
			 name_of_stage(found->stages[i]));
		parts_end(snapshot,
			  parts_have_room(snapshot, size_bytes) ? found->sources[i] : NULL,
			  size_bytes);
	}
	unlock(&locked);
}
