/*
 * scene gl|es FRAMES [HOW]: draws three bands into a framebuffer with four samples, of which the
 * middle one has an expensive shader. It prints a checksum of its pixels and GL errors, and the
 * colour of the middle pixel. If HOW is "huge", it samples a texture of 100M. If HOW is "many", it
 * also clears 50,000 times in each frame. If HOW is "jank", only frame 40 has the expensive shader.
 */
#include "surface.h"

#include <stdbool.h>

#define HEADER "#version 300 es\nprecision highp float;\n"

static GLuint make_program(const char *fragment)
{
	const char *sources[] = { HEADER
				  "in vec2 position;\nout vec2 at;\n"
				  "layout(std140) uniform Band { float height; layout(row_major) "
				  "mat2 turn; };\nuniform float shift;\n"
				  "void main() { at = position; gl_Position = vec4(turn * "
				  "vec2(position.x, position.y * height + shift), 0, 1); }\n",
				  fragment };
	GLuint program = glCreateProgram();
	for (int i = 0; i < 2; i++) {
		GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
		glShaderSource(shader, 1, &sources[i], NULL);
		glCompileShader(shader);
		glAttachShader(program, shader);
	}
	glBindAttribLocation(program, 3, "position");
	glLinkProgram(program);
	glUniformBlockBinding(program, 0, 2);
	return program;
}

static void make_objects(int texture_size)
{
	static const float corners[] = { -1, -1, 1, -1, -1, 1, 1, 1 };
	static const float band[] = { 0.25F, 0, 0, 0, 1, 0.125F, 0, 0, 0, 1, 0, 0 };
	GLuint names[2];
	glGenBuffers(2, names);
	glBindBuffer(GL_ARRAY_BUFFER, names[0]);
	glBufferData(GL_ARRAY_BUFFER, sizeof(corners), corners, GL_STATIC_DRAW);
	glVertexAttribPointer(3, 2, GL_FLOAT, GL_FALSE, 0, NULL);
	glEnableVertexAttribArray(3);
	glBindBufferBase(GL_UNIFORM_BUFFER, 2, names[1]);
	glBufferData(GL_UNIFORM_BUFFER, sizeof(band), band, GL_STATIC_DRAW);
	glGenRenderbuffers(1, names);
	glBindRenderbuffer(GL_RENDERBUFFER, names[0]);
	glRenderbufferStorageMultisample(GL_RENDERBUFFER, 4, GL_RGBA8, SIZE, SIZE);
	glGenFramebuffers(1, names + 1);
	glBindFramebuffer(GL_FRAMEBUFFER, names[1]);
	glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, names[0]);
	glGenTextures(1, names);
	glBindTexture(GL_TEXTURE_2D, names[0]);
	glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, texture_size, texture_size);
	glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE,
			(GLubyte[]){ 0, 0, 64, 0 });
}

static void draw(const GLuint *programs, int clears)
{
	glBindFramebuffer(GL_FRAMEBUFFER, 1);
	while (clears--)
		glClear(GL_COLOR_BUFFER_BIT);
	for (int band = 0; band < 3; band++) {
		GLuint program = programs[band == 1];
		glUseProgram(program);
		glUniform1f(glGetUniformLocation(program, "shift"), 0.625F * (float)(band - 1));
		glUniform4f(glGetUniformLocation(program, "tint"), band == 0, band == 1, 0, 1);
		glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
	}
	glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
	glBlitFramebuffer(0, 0, SIZE, SIZE, 0, 0, SIZE, SIZE, GL_COLOR_BUFFER_BIT, GL_NEAREST);
	glBindFramebuffer(GL_FRAMEBUFFER, 0);
}

int main(int argc, char **argv)
{
	static GLubyte pixels[SIZE][SIZE][4];
	const char *how = argc > 3 ? argv[3] : "";
	uint64_t sum = 0;
	open_surface(argc > 1 && strcmp(argv[1], "es") == 0);
	const GLuint programs[] = {
		make_program(HEADER
			     "uniform vec4 tint;\nuniform sampler2D picture;\nout vec4 colour;\n"
			     "void main() { colour = tint + texelFetch(picture, ivec2(0), 0); }\n"),
		make_program(HEADER "uniform vec4 tint;\nin vec2 at;\nout vec4 colour;\n"
				    "void main() {\n\tfloat x = at.x;\n\tfor (int i = 0; i < 3000; "
				    "i++)\n\t\tx = sin(x + at.y) * 3.0;\n"
				    "\tcolour = tint + step(4.0, x);\n}\n")
	};
	make_objects(strcmp(how, "huge") == 0 ? 5000 : 1);
	for (int frame = 1; frame <= (int)argument(argc, argv, 2, 30); frame++) {
		bool is_cheap = strcmp(how, "jank") == 0 && frame != 40;
		draw((const GLuint[]){ programs[0], programs[!is_cheap] },
		     strcmp(how, "many") == 0 ? 50001 : 1);
		glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
		for (size_t i = 0; i < sizeof(pixels); i++)
			sum = sum * 31 + ((const GLubyte *)pixels)[i];
		sum = sum * 31 + glGetError();
		eglSwapBuffers(display, surface);
	}
	const GLubyte *middle = pixels[SIZE / 2][SIZE / 2];
	printf("sum %jx, middle %d %d %d\n", (uintmax_t)sum, middle[0], middle[1], middle[2]);
	return 0;
}
