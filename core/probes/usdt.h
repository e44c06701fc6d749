/* Reads the USDT probes that a program file lists in its section .note.stapsdt. [collector] */
#pragma once

#include "binary/image.h"

struct usdt {
	char name[256];              /* "provider:name" */
	uint64_t address, semaphore; /* link-time addresses; the semaphore may be 0 */
};

/* One probe may be visited several times, with different addresses. */
void usdt_visit(const struct image *image,
		void (*visit)(void *user, const struct image *image, const struct usdt *probe),
		void *user);
