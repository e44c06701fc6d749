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

bool handover_make_key(char key[LANETOP_KEY_BYTES + 1]);
/* Returns a socket of this type that is named after the key, or -1. */
int handover_bind(const char *key, int type);

/*
 * Opens the socket, and passes its key to the command in an environment variable. The host calls
 * `ready` whenever a message is waiting.
 */
void handover_open(struct handover *handover, const struct lanetop_host *host, const char *variable,
		   void (*ready)(void *user, int32_t fd), void *user);
void handover_close(struct handover *handover, const struct lanetop_host *host);

enum handover_result {
	HANDOVER_NOTHING, /* No message is waiting. */
	HANDOVER_DONE,
	HANDOVER_KEY_ALONE /* The message had the right key, and no descriptor. */
};

/* Receives one message, and calls `take` for its descriptors. */
enum handover_result handover_receive(const struct handover *handover, handover_callback *take,
				      void *user);
