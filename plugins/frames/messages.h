/*
 * The messages that our library in a graphics program sends to the frames plugin. They travel
 * through the same kind of ring as the markers of lanetop/markers.h.
 */
#pragma once

#define FRAMES_NAME "LANETOP_FRAMES" /* names the ring, and the variable with the socket's key */
#define SNAPSHOT_VARIABLE "LANETOP_SNAPSHOT"
#define LARGEST_SNAPSHOT_BYTES ((size_t)96 << 20)
#define LARGEST_PART_BYTES ((size_t)200 << 10)

/* Each message's name starts with "SURFACE FRAME ", where both are hexadecimal numbers. */
enum {
	MESSAGE_FRAME = 1,      /* a frame; the time is the end of its swap */
	MESSAGE_SNAPSHOT_FRAME, /* a frame that was slowed down by a snapshot */
	MESSAGE_PASS,           /* the name ends with the label, and the value is the GPU time */
	MESSAGE_PASSES_DROPPED,
	MESSAGE_NOT_OPENGL /* a snapshot was requested from a program that uses Vulkan */
};
