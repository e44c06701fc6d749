/* The socket to which a launched command sends files, with lanetop_hand_over. */
#ifndef COMMON_HANDOVER_H
#define COMMON_HANDOVER_H

#define LANETOP_NO_MARKERS
#include <lanetop/markers.h>
#include <lanetop/plugin.h>
#include <stdbool.h>

struct handover {
	int fd; /* -1 if there is none, as when lanetop has attached */
	char key[LANETOP_KEY_BYTES + 1];
};

/* It owns `fd`. */
typedef void handover_callback(void *user, int32_t pid, int fd);

/* Gives the command the key in `variable`, and has the host call `ready` when something comes. */
void handover_open(struct handover *handover, const struct lanetop_host *host, const char *variable,
		   void (*ready)(void *user, int32_t fd), void *user);
void handover_close(struct handover *handover, const struct lanetop_host *host);
/* Takes one message; false if there is none. */
bool handover_receive(const struct handover *handover, handover_callback *take, void *user);

#endif
