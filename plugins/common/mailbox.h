/* The socket to which a launched command sends files, with lanetop_hand_over. */
#ifndef COMMON_MAILBOX_H
#define COMMON_MAILBOX_H

#define LANETOP_NO_MARKERS
#include <lanetop/markers.h>
#include <lanetop/plugin.h>
#include <stdbool.h>

struct mailbox {
	int fd; /* -1 if there is none, as when lanetop has attached */
	char key[LANETOP_KEY_BYTES + 1];
};

/* It owns `fd`. */
typedef void mailbox_taker(void *user, int32_t pid, int fd);

/* Gives the command the key in `variable`, and has the host call `ready` when something comes. */
void mailbox_open(struct mailbox *mailbox, const struct lanetop_host *host, const char *variable,
		  void (*ready)(void *user, int32_t fd), void *user);
void mailbox_close(struct mailbox *mailbox, const struct lanetop_host *host);
/* Takes one message; false if there is none. */
bool mailbox_receive(const struct mailbox *mailbox, mailbox_taker *take, void *user);

#endif
