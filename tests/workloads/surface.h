/* Gives a workload a GL or GLES context, which draws without a display. */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>
#include <stdint.h>
#include <string.h>

#include "work.h"

void *eglGetPlatformDisplay(unsigned platform, void *display, const void *attributes);
unsigned eglInitialize(void *display, int *major, int *minor);
unsigned eglBindAPI(unsigned api);
unsigned eglChooseConfig(void *display, const int *attributes, void **configs, int room,
			 int *count);
void *eglCreateContext(void *display, void *config, void *shared, const int *attributes);
void *eglCreatePbufferSurface(void *display, void *config, const int *attributes);
unsigned eglMakeCurrent(void *display, void *draw, void *read, void *context);
unsigned eglSwapBuffers(void *display, void *surface);

#define SIZE 64
#define END 0x3038

static void *display, *surface;

static void open_surface(int is_es)
{
	const int wanted[] = {
		0x3033, 1 /* a pbuffer */, 0x3040, is_es ? 0x40 : 8, 0x3024, 8, 0x3021, 8, END
	};
	void *config;
	display = eglGetPlatformDisplay(0x31dd /* no display at all */, NULL, NULL);
	if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(is_es ? 0x30a0 : 0x30a2) ||
	    !eglChooseConfig(display, wanted, &config, 1, &(int){ 0 }))
		exit(3);
	surface = eglCreatePbufferSurface(display, config,
					  (const int[]){ 0x3057, SIZE, 0x3056, SIZE, END });
	eglMakeCurrent(display, surface, surface,
		       eglCreateContext(display, config, NULL, (const int[]){ 0x3098, 3, END }));
}
