/* Gives our hooks to a program, whether it links to GL, calls dlsym, or calls GetProcAddress. */
#include "frames/helper/gl/hooks.h"

#include <dlfcn.h>

#include "loader.h"

const bool is_android_layer = false;

static const struct named_hook hooks[HOOK_COUNT] = { HOOKS(NAMED_HOOK) LOOKUP_HOOKS(NAMED_HOOK) };

static void *reals[HOOK_COUNT];

/* All of these libraries call the same driver, through libglvnd. */
static const char *const libraries[] = { "libEGL.so.1",    "libGLX.so.0",    "libGL.so.1",
					 "libGLESv2.so.2", "libOpenGL.so.0", "libGLdispatch.so.0" };

static enum hook hook_named(const char *name)
{
	bool may_be =
		name && ((name[0] == 'g' && name[1] == 'l') || (name[0] == 'e' && name[1] == 'g'));
	enum hook hook = may_be ? 0 : HOOK_COUNT;
	while (hook < HOOK_COUNT && !is_same_text(hooks[hook].name, name))
		hook++;
	return hook;
}

/*
 * After a failed search, the error is cleared, so that the program's own dlerror does not see it.
 */
static void *find_in(void *library, enum hook hook)
{
	void *found = loader_dlsym()(library, hooks[hook].name);
	if (!found)
		dlerror();
	return found == hooks[hook].ours ? NULL : found;
}

/* Stores a real function, and takes a reference to its library so that the library stays loaded. */
static void *remember(enum hook hook, void *real)
{
	Dl_info place;
	if (real && dladdr(real, &place) && !dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
		dlerror();
	__atomic_store_n(&reals[hook], real, __ATOMIC_RELEASE);
	return real;
}

static void *find_loaded(enum hook hook)
{
	void *found = __atomic_load_n(&reals[hook], __ATOMIC_ACQUIRE);
	if (found)
		return found;
	/*
	 * This search can find Mesa's driver, which exports a few GL names but must not be called
	 * directly.
	 */
	Dl_info place;
	found = find_in(RTLD_NEXT, hook);
	if (found && dladdr(found, &place) && strstr(place.dli_fname, "/libGLX_"))
		found = NULL;
	for (size_t i = 0; !found && i < COUNT_OF(libraries); i++) {
		void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
		found = library ? find_in(library, hook) : NULL;
		if (library)
			dlclose(library);
		else
			dlerror();
	}
	return remember(hook, found);
}

static long do_nothing(void)
{
	return 0;
}

static void *ask_gl(enum hook asker, const char *name)
{
	void *(*ask)(const char *name) = (void *(*)(const char *))find_loaded(asker);
	return ask ? ask(name) : NULL;
}

void *hooks_real(enum hook hook)
{
	void *real = find_loaded(hook);
	bool is_egl = hooks[hook].name[0] == 'e';
	if (!real && !is_egl)
		real = remember(hook, ask_gl(HOOK_glXGetProcAddressARB, hooks[hook].name));
	if (!real)
		real = remember(hook, ask_gl(HOOK_eglGetProcAddress, hooks[hook].name));
	return real && real != hooks[hook].ours ? real : (void *)do_nothing;
}

void *hooks_load(bool by_egl, const char *name)
{
	return ask_gl(by_egl ? HOOK_eglGetProcAddress : HOOK_glXGetProcAddressARB, name);
}

/*
 * If the function is in one of `libraries`, returns the length of that library's folder name.
 * Otherwise returns 0.
 */
static size_t folder_of(void *function, Dl_info *place)
{
	const char *name = dladdr(function, place) ? strrchr(place->dli_fname, '/') : NULL;
	for (size_t i = 0; name && i < COUNT_OF(libraries); i++)
		if (strncmp(name + 1, libraries[i], strlen(libraries[i]) - strlen(".0")) == 0)
			return (size_t)(name + 1 - place->dli_fname);
	return 0;
}

/*
 * Returns our hook in place of the function that the program found. A program can have a second GL
 * implementation of its own, such as ANGLE. A hook can call only one implementation, so the
 * functions of a second one are returned unchanged and are not traced.
 */
static void *substitute(enum hook hook, void *theirs)
{
	if (hook == HOOK_COUNT || !theirs || theirs == hooks[hook].ours)
		return theirs;
	void *real = find_loaded(hook);
	real = real ? real : remember(hook, theirs);
	Dl_info a;
	Dl_info b;
	size_t length = real == theirs ? 0 : folder_of(real, &a);
	bool in_same_folder = length && folder_of(theirs, &b) == length &&
			      strncmp(a.dli_fname, b.dli_fname, length) == 0;
	return real == theirs || in_same_folder ? hooks[hook].ours : theirs;
}

void *eglGetProcAddress(const char *name)
{
	return substitute(hook_named(name), ask_gl(HOOK_eglGetProcAddress, name));
}

void *glXGetProcAddress(const char *name)
{
	return substitute(hook_named(name), ask_gl(HOOK_glXGetProcAddress, name));
}

void *glXGetProcAddressARB(const char *name)
{
	return substitute(hook_named(name), ask_gl(HOOK_glXGetProcAddressARB, name));
}

/*
 * If the search finds only our own export, it goes on. Otherwise the program would believe that GL
 * is available when it is not.
 */
__attribute__((noinline)) static void *find_hooked(void *library, enum hook hook)
{
	void *theirs = loader_dlsym()(library, hooks[hook].name);
	if (theirs == hooks[hook].ours)
		theirs = loader_dlsym()(RTLD_NEXT, hooks[hook].name);
	return substitute(hook, theirs);
}

/*
 * The result of the real dlsym depends on its caller's address, so it must be reached by a tail
 * call.
 */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED void *dlsym(void *library, const char *name)
{
	enum hook hook = library == RTLD_NEXT ? HOOK_COUNT : hook_named(name);
	if (hook != HOOK_COUNT)
		return find_hooked(library, hook);
	return loader_dlsym()(library, name);
}
