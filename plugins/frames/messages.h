/* What the library in a graphics program tells the frames plugin, through a ring of markers.h. */
#ifndef FRAMES_MESSAGES_H
#define FRAMES_MESSAGES_H

#define FRAMES_NAME "LANETOP_FRAMES" /* of the ring, and of the variable with the key */
#define SNAPSHOT_VARIABLE "LANETOP_SNAPSHOT"
#define LARGEST_SNAPSHOT_BYTES ((size_t)96 << 20)
#define LARGEST_PART_BYTES ((size_t)200 << 10)

/* Each name starts with "SURFACE FRAME ", both in hexadecimal. */
enum {
	MESSAGE_FRAME = 1,      /* at the end of its swap */
	MESSAGE_SNAPSHOT_FRAME, /* the same, for one that a snapshot has slowed down */
	MESSAGE_PASS,           /* the label follows in the name, and the value is its GPU time */
	MESSAGE_PASSES_DROPPED,
	MESSAGE_NOT_OPENGL /* a snapshot was asked of a Vulkan frame */
};

#endif
