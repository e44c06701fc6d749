/* Serves the socket through which our library in a program sends files and gets its orders. */
#pragma once

#include "common/channel.h"
#include "common/handover.h"
#include "edits.h"

struct listener {
	const struct lanetop_host *host;
	struct channel *channel;
	struct handover socket;
	bool checks_user;
	VEC(int) callers; /* connections that have not sent their key yet */
	struct orders orders;
	struct edits edits;
};

/* Returns false if no program can reach us. Call listener_close in either case. */
bool listener_open(struct listener *listener, const struct lanetop_host *host,
		   struct channel *channel, bool is_android);
void listener_close(struct listener *listener);
/* Makes the plugin's options the new orders. After an error, the orders are as they were. */
int listener_read_options(struct listener *listener);
void listener_ask_snapshot(struct listener *listener);
/* Answers everyone who is waiting. */
void listener_serve(struct listener *listener);
