/* Iterates over a list of events as users write it: "a,cpu/event=1,umask=2/,{b,c}:u". */
#pragma once

#include <lanetop/plugin.h>

#include "base/buffer.h"

#define EVENT_NAME_BYTES 128

/* Set `rest` to the list, and zero the other members. */
struct event_list {
	const char *rest;
	int depth;
	bool is_malformed; /* a brace has no partner, or a name is too long */
	/* The current event, with the modifiers of its groups appended: "b:u" in the example. */
	char name[EVENT_NAME_BYTES];
	bool in_group; /* the current event is in one group with the previous event */
};

/* Moves to the next event. Returns false at the end of the list, or if the list is malformed. */
bool event_list_next(struct event_list *list);

/*
 * Appends a list, with each glob such as "sched:*" replaced by the events that it matches. After an
 * error, the host has the reason.
 */
int event_list_expand(const struct lanetop_host *host, const char *list, struct buffer *out);

#define EVENT_LIST_MALFORMED                                                                      \
	"the list of events has a brace without a partner, or a name that is too long; write it " \
	"as a,b,{c,d}:u"
