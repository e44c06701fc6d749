/*
 * painter gl|es FRAMES [HOW]: draws without a display, and prints a checksum of its pixels and GL
 * errors. If HOW is "compute" or "sleep", frame 200 is slow in that way. If HOW is "on", the
 * program sleeps for 10 ms after each frame.
 */
#include "surface.h"

#include <lanetop/markers.h>

static void use_program(void)
{
	static const char *const sources[] = {
		"#version 100\nattribute vec2 corner;\nvarying vec2 at;\n"
		"void main() { at = corner / 2.0 + 0.5; gl_Position = vec4(corner, 0, 1); }\n",
		"#version 100\nprecision mediump float;\nuniform sampler2D picture;\nvarying vec2 "
		"at;\n"
		"void main() { gl_FragColor = texture2D(picture, at); } // <b>\x1b\n"
	};
	GLuint program = glCreateProgram();
	GLuint shaders[2];
	for (int i = 0; i < 2; i++) {
		shaders[i] = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
		glShaderSource(shaders[i], 1, &sources[i], NULL);
		glCompileShader(shaders[i]);
		glAttachShader(program, shaders[i]);
	}
	glLinkProgram(program);
	for (int i = 0; i < 2; i++) {
		glDetachShader(program, shaders[i]);
		glDeleteShader(shaders[i]);
	}
	glUseProgram(program);
}

/* Texture 1 is a gradient, and texture 2 is drawn into. */
static void make_objects(void)
{
	static const float corners[] = { -1, -1, 9, 1, -1, 9, -1, 1, 9, 1, 1, 9 };
	static const GLushort indices[] = { 0, 1, 2, 2, 1, 3 };
	GLubyte pixels[8][16][4];
	GLuint names[2];
	for (int i = 0; i < 8 * 16; i++)
		memcpy(pixels[i / 16][i % 16],
		       (GLubyte[]){ (GLubyte)(i % 16 * 16), (GLubyte)(i / 16 * 32), 7, 255 }, 4);
	glGenTextures(2, names);
	for (int i = 0; i < 2; i++) {
		glBindTexture(GL_TEXTURE_2D, names[i]);
		glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, i ? 32 : 16, i ? 32 : 8, 0, GL_RGBA,
			     GL_UNSIGNED_BYTE, i ? NULL : pixels);
		if (i)
			glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
		else
			glGenerateMipmap(GL_TEXTURE_2D);
	}
	glGenFramebuffers(1, names);
	glBindFramebuffer(GL_FRAMEBUFFER, names[0]);
	glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, 2, 0);
	glGenBuffers(2, names);
	glBindBuffer(GL_ARRAY_BUFFER, names[0]);
	glBufferData(GL_ARRAY_BUFFER, sizeof(corners), corners, GL_STATIC_DRAW);
	glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, names[1]);
	glBufferData(GL_ELEMENT_ARRAY_BUFFER, sizeof(indices), indices, GL_STATIC_DRAW);
	glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 3 * sizeof(float), NULL);
	glEnableVertexAttribArray(0);
	glPixelStorei(GL_PACK_ROW_LENGTH, 2 * SIZE);
}

/* The wrong glEnable is deliberate. lanetop must leave its error for the program to read. */
static uint64_t draw(uint64_t sum)
{
	static GLubyte pixels[SIZE * 2 * SIZE * 4];
	glEnable(0x1234);
	glBindFramebuffer(GL_FRAMEBUFFER, 1);
	glViewport(0, 0, 32, 32);
	glBindTexture(GL_TEXTURE_2D, 1);
	glDrawElements(GL_TRIANGLES, 6, GL_UNSIGNED_SHORT, NULL);
	glBindFramebuffer(GL_FRAMEBUFFER, 0);
	glViewport(0, 0, SIZE, SIZE);
	glClear(GL_COLOR_BUFFER_BIT);
	glBindTexture(GL_TEXTURE_2D, 2);
	glDrawArrays(GL_TRIANGLES, 1, 3);
	glFlush();
	glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
	for (size_t i = 0; i < sizeof(pixels); i += 7)
		sum = sum * 31 + pixels[i];
	sum = sum * 31 + glGetError();
	return sum * 31 + glGetError();
}

static KEEP void rebuild_the_world(void)
{
	burn(0.25);
}

static KEEP void wait_for_the_disk(void)
{
	usleep(250000);
	sink++;
}

int main(int argc, char **argv)
{
	const char *how = argc > 3 ? argv[3] : "";
	uint64_t sum = 0;
	open_surface(argc > 1 && strcmp(argv[1], "es") == 0);
	use_program();
	make_objects();
	for (int frame = 1; frame <= (int)argument(argc, argv, 2, 300); frame++) {
		lanetop_begin("update");
		if (frame == 200 && strcmp(how, "compute") == 0)
			rebuild_the_world();
		if (frame == 200 && strcmp(how, "sleep") == 0)
			wait_for_the_disk();
		lanetop_end();
		lanetop_begin("draw");
		sum = draw(sum);
		lanetop_end();
		usleep(strcmp(how, "on") == 0 ? 10000 : 1000);
		eglSwapBuffers(display, surface);
	}
	printf("sum %jx\n", (uintmax_t)sum);
	return 0;
}
