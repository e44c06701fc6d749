/* Follows which GL context is current on each thread, and finds out what each context can do. */
#include "context.h"

#include "frames/helper/frames.h"

static _Thread_local struct context *current;
static struct context *all;
static pthread_mutex_t all_lock;

static bool has_extension(const struct context *context, const char *name)
{
	for (GLint i = context_integer(context, GL_NUM_EXTENSIONS); i-- > 0;) {
		const char *other = (const char *)context->gl.GetStringi(GL_EXTENSIONS, (GLuint)i);
		if (other && strcmp(other, name) == 0)
			return true;
	}
	return false;
}

/* The version string looks like "4.5 (Core Profile) Mesa" or "OpenGL ES 3.2 Mesa". */
static void read_version(struct context *context)
{
	PFNGLGETSTRINGPROC get_string = hooks_load(context->is_egl, "glGetString");
	const char *text = get_string ? (const char *)get_string(GL_VERSION) : NULL;
	if (!text)
		return;
	context->is_es = strncmp(text, "OpenGL ES", strlen("OpenGL ES")) == 0;
	text += strcspn(text, "0123456789");
	if (text[0] >= '3' && text[1] == '.')
		context->version = 10 * (text[0] - '0') + text[2] - '0';
}

static void *load(const struct context *context, const char *name, const char *name_in_es)
{
	return hooks_load(context->is_egl, context->is_es ? name_in_es : name);
}

#define LOAD(name, suffix) context->gl.name = load(context, "gl" #name, "gl" #name suffix);

static void load_functions(struct context *context)
{
	context->is_known = true;
	read_version(context);
	if (!context->version)
		return;
	GL_FUNCTIONS(LOAD)
	GLint bits = 0;
	if (context->is_es ? has_extension(context, "GL_EXT_disjoint_timer_query")
			   : context->version >= 33)
		context->gl.GetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &bits);
	const char *renderer = (const char *)context->gl.GetString(GL_RENDERER);
	context->is_software = renderer && strstr(renderer, "llvmpipe");
	context->has_timer = bits > 0;
	context->has_statistics = has_extension(context, "GL_ARB_pipeline_statistics_query");
	context->has_query_buffers = has_extension(context, "GL_ARB_query_buffer_object");
	context->has_counters = has_extension(context, "GL_AMD_performance_monitor");
}

struct context *context_current(void)
{
	return current;
}

struct context *context_ready(void)
{
	struct context *context = current;
	if (!context || context->in_primitive || context->in_list)
		return NULL;
	if (!context->is_known)
		load_functions(context);
	return context->version ? context : NULL;
}

/* Frees the destroyed contexts that are no longer current on any thread. */
static void sweep(void)
{
	for (struct context **link = &all; *link;) {
		struct context *context = *link;
		if (!context->is_destroyed || context->is_current) {
			link = &context->next;
			continue;
		}
		*link = context->next;
		frames_abandon_snapshot(context->snapshot);
		buffer_free(&context->line);
		map_free_pointers(&context->variants);
		free(context);
	}
}

void context_leave(void)
{
	LOCK_FOR_BLOCK(&all_lock);
	if (current)
		current->is_current = false;
	current = NULL;
	sweep();
}

void context_enter(handle display, handle surface, handle name, bool is_egl)
{
	static uint64_t serial;
	if (current && current->name == name) {
		current->surface = surface;
		return;
	}
	context_leave();
	LOCK_FOR_BLOCK(&all_lock);
	struct context *context = all;
	while (context && (context->name != name || context->is_destroyed))
		context = context->next;
	if (name && !context && (context = calloc(1, sizeof(*context)))) {
		context->next = all;
		context->display = display;
		context->name = name;
		context->serial = ++serial;
		context->is_egl = is_egl;
		all = context;
	}
	if (context) {
		context->is_current = true;
		context->surface = surface;
	}
	current = context;
}

void context_destroy(handle display, handle name)
{
	LOCK_FOR_BLOCK(&all_lock);
	for (struct context *context = all; context; context = context->next)
		context->is_destroyed |= name ? context->name == name : context->display == display;
	sweep();
}

GLint context_integer(const struct context *context, GLenum name)
{
	GLint values[4] = { 0 };
	context->gl.GetIntegerv(name, values);
	return values[0];
}

void context_keep_error(struct context *context)
{
	GLenum error = context->gl.GetError();
	context->error = context->error ? context->error : error;
}

bool context_drop_error(struct context *context)
{
	return context->gl.GetError() != GL_NO_ERROR;
}

bool context_may_read_queries(const struct context *context)
{
	return !context->has_query_buffers || !context_integer(context, GL_QUERY_BUFFER_BINDING);
}

/* GL reports only the first error since the last call, so an error that we saved comes first. */
GLenum glGetError(void)
{
	GLenum error = REAL(glGetError)();
	if (!current || !current->error || current->in_primitive)
		return error;
	error = current->error;
	current->error = GL_NO_ERROR;
	return error;
}
