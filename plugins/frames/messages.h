/*
 * What the frames plugin and our library in a graphics program say to each other.
 *
 * The library connects to the plugin's socket, sends the key, and closes the connection after one
 * exchange. If a descriptor comes with the key, it is the library's ring or a file of snapshot
 * parts. Otherwise the plugin answers with its orders. The ring is of the same kind as that of
 * lanetop/markers.h. When the plugin changes the ring's `request`, the library asks for orders
 * again.
 */
#pragma once

#include "base/buffer.h"

#define FRAMES_NAME "LANETOP_FRAMES" /* names the ring, and the variable with the socket's key */
/* An app gets no variable from us. So the key is fixed, and each side checks the other's user. */
#define ANDROID_KEY "lanetop-frames-1is-public-for-us"
#define LARGEST_SNAPSHOT_BYTES ((size_t)96 << 20)
#define LARGEST_PART_BYTES ((size_t)200 << 10)
#define LARGEST_SHADER_BYTES ((size_t)4 << 20)
#define MOST_REPLACEMENTS 32
#define LONGEST_ERROR 700 /* how much of a compiler's message is kept */

/* Each message's name starts with "SURFACE FRAME ", where both are hexadecimal numbers. */
enum {
	MESSAGE_FRAME = 1,      /* a frame; the time is the end of its swap */
	MESSAGE_SNAPSHOT_FRAME, /* a frame that was slowed down by a snapshot */
	MESSAGE_PASS,           /* the name ends with the label, and the value is the GPU time */
	MESSAGE_PASSES_DROPPED,
	MESSAGE_OLD_OPENGL /* a snapshot was requested from a context that is too old for one */
};

/* These are in the order of the choices of the option "api". */
enum api {
	API_ANY,
	API_OPENGL,
	API_VULKAN
};

/* A shader's id, such as "gl-frag-0a1b2c3d", has its API, its stage and a hash of its code. */
struct shader_id {
	char text[24];
};

struct orders {
	uint64_t run; /* a number that is new each time that the plugin is opened */
	uint64_t snapshot_frame;
	uint32_t snapshot_requests; /* how often the user has asked for a snapshot of the next frame
				     */
	uint32_t api;
	uint32_t baseline_frames;
	uint32_t replacement_count; /* That many replacement orders follow. */
};

struct replacement_order {
	struct shader_id shader;
	uint32_t edit;       /* Edits are numbered from 1, in one sequence for all shaders. */
	uint32_t size_bytes; /* The code follows. */
};

/* Begins a part that reports the state of an edit. If there is an error, the edit has failed. */
static inline void replacement_part(struct buffer *part, uint32_t edit,
				    const struct shader_id *shader, const char *state,
				    const char *error)
{
	buffer_printf(part, "replacement\tedit=%u\tshader=%s\tstate=%s", edit, shader->text,
		      error ? "failed\terror=" : state);
	for (size_t i = 0; error && error[i] && i < LONGEST_ERROR; i++)
		buffer_add(part, error[i] == '\t' ? " " : error + i, 1);
}
