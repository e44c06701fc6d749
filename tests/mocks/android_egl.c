/*
 * A mock of the part of Android's libEGL that loads the GLES layer in $GLES_LAYER. It sends the
 * calls that scene.c needs through that layer. It also has Android's name for errno, and
 * pretends that Android's getprop exists, so that lanetop takes this machine for a phone.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void *eglGetProcAddress(const char *name);

int *__errno(void)
{
	return &errno;
}

int access(const char *name, int type)
{
	return strcmp(name, "/system/bin/getprop") == 0 ? 0 : faccessat(AT_FDCWD, name, type, 0);
}

static void *find_next(void *layer, const char *name)
{
	return layer == (void *)find_next ? eglGetProcAddress(name) : NULL;
}

static void *through_layer(const char *name)
{
	static void *layer;
	if (!layer) {
		if (!(layer = dlopen(getenv("GLES_LAYER"), RTLD_NOW | RTLD_LOCAL))) {
			puts(dlerror());
			exit(6);
		}
		((void *(*)(void *, void *))dlsym(layer, "AndroidGLESLayer_Initialize"))(find_next,
											 find_next);
	}
	return ((void *(*)(const char *, void *))dlsym(layer, "AndroidGLESLayer_GetProcAddress"))(
		name, dlsym(RTLD_NEXT, name));
}

/* All of these take only integers and pointers. */
#define TEN(type) type a, type b, type c, type d, type e, type f, type g, type h, type i, type j
#define LAYERED(name)                                                      \
	long name(TEN(long))                                               \
	{                                                                  \
		return ((long (*)(TEN(long)))through_layer(#name))(TEN()); \
	}

LAYERED(eglMakeCurrent)
LAYERED(eglSwapBuffers)
LAYERED(glLinkProgram)
LAYERED(glBindFramebuffer)
LAYERED(glClear)
LAYERED(glDrawArrays)
LAYERED(glBlitFramebuffer)
LAYERED(glGetError)
