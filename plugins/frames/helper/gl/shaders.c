/* The sources are copied when a program is linked, because the shaders may be deleted later. */
#include "shaders.h"

#define MOST_KEPT_BYTES ((size_t)64 << 20)

static struct {
	pthread_mutex_t lock;
	struct map sources;  /* by their hashes */
	struct map programs; /* by context and name. Context 0 stands for the last to link that
				name. */
	size_t source_bytes;
	uint64_t links;
} kept;

const char *name_of_stage(GLenum stage)
{
	return stage == GL_VERTEX_SHADER         ? "vert"
	       : stage == GL_FRAGMENT_SHADER     ? "frag"
	       : stage == GL_GEOMETRY_SHADER     ? "geom"
	       : stage == GL_COMPUTE_SHADER      ? "comp"
	       : stage == GL_TESS_CONTROL_SHADER ? "tesc"
						 : "tese";
}

static const char *keep_source(const struct context *context, GLuint shader)
{
	GLint size_bytes = 0;
	context->gl.GetShaderiv(shader, GL_SHADER_SOURCE_LENGTH, &size_bytes);
	char *source = size_bytes > 0 ? calloc((size_t)size_bytes + 1, 1) : NULL;
	if (!source)
		return NULL;
	context->gl.GetShaderSource(shader, size_bytes, NULL, source);
	uint64_t key = hash_text(0, source);
	LOCK_FOR_BLOCK(&kept.lock);
	if (!map_find(&kept.sources, key) && kept.source_bytes < MOST_KEPT_BYTES &&
	    map_set_pointer(&kept.sources, key, source))
		kept.source_bytes += (size_t)size_bytes;
	else
		free(source);
	return map_pointer(&kept.sources, key);
}

static void keep(GLuint name, bool has_source)
{
	const struct context *context = context_ready();
	struct program_shaders program = { 0 };
	GLuint shaders[MOST_SHADERS];
	GLsizei count = 0;
	if (!context || !context->gl.IsProgram(name))
		return;
	if (has_source)
		context->gl.GetAttachedShaders(name, MOST_SHADERS, &count, shaders);
	for (GLsizei i = 0; i < count; i++) {
		GLint stage = 0;
		const char *source = keep_source(context, shaders[i]);
		context->gl.GetShaderiv(shaders[i], GL_SHADER_TYPE, &stage);
		if (source)
			program.all[program.count++] =
				(struct shader){ (GLenum)stage,
						 shader_id_of("gl", name_of_stage((GLenum)stage),
							      source, strlen(source)),
						 source };
	}
	LOCK_FOR_BLOCK(&kept.lock);
	program.link = ++kept.links;
	for (uint32_t i = 0; i < 2; i++) {
		struct program_shaders *slot = map_find_or_allocate(
			&kept.programs, pair_key(i * (uint32_t)context->serial, name),
			sizeof(*slot));
		if (slot)
			*slot = program;
	}
}

BEFORE(void, glLinkProgram, (GLuint program), (program), keep(program, true))
BEFORE(void, glProgramBinary,
       (GLuint program, GLenum binaryFormat, const void *binary, GLsizei length),
       (program, binaryFormat, binary, length), keep(program, false))

/*
 * If this context did not link the program, the newest program with the same name is used. It is
 * assumed to come from a context that shares its objects with this one.
 */
struct program_shaders shaders_of(const struct context *context, GLuint program)
{
	LOCK_FOR_BLOCK(&kept.lock);
	const struct program_shaders *found =
		map_pointer(&kept.programs, pair_key((uint32_t)context->serial, program));
	found = found ? found : map_pointer(&kept.programs, program);
	return found ? *found : (struct program_shaders){ 0 };
}
