/* The socket to which a launched command sends descriptors with lanetop_hand_over. */
#pragma once

#define LANETOP_NO_MARKERS
#include <lanetop/markers.h>
#include <lanetop/plugin.h>
#include <stdbool.h>

struct handover {
	int fd; /* -1 if there is no socket, as when lanetop has attached to a program */
	char key[LANETOP_KEY_BYTES + 1];
};

/* The callback must close `fd`. */
typedef void handover_callback(void *user, int32_t pid, int fd);

/*
 * Opens the socket, and passes its key to the command in an environment variable. The host calls
 * `ready` whenever a message is waiting.
 */
void handover_open(struct handover *handover, const struct lanetop_host *host, const char *variable,
		   void (*ready)(void *user, int32_t fd), void *user);
void handover_close(struct handover *handover, const struct lanetop_host *host);
/* Receives one message, and calls `take` for its descriptors. Returns false if none is waiting. */
bool handover_receive(const struct handover *handover, handover_callback *take, void *user);
