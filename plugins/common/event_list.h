/* A list of events as users write it: "a,cpu/event=1,umask=2/,{b,c}:u". */
#ifndef COMMON_EVENT_LIST_H
#define COMMON_EVENT_LIST_H

#include <stdbool.h>

#define EVENT_NAME_BYTES 128

/* Set `rest`, and zero the others. */
struct event_list {
	const char *rest;
	int depth;
	bool is_malformed; /* a brace has no partner, or a name is too long */
	/* The latest, followed by whatever follows its groups. */
	char name[EVENT_NAME_BYTES];
	bool in_group; /* with the one before */
};

/* False at the end, and once it is malformed. */
bool event_list_next(struct event_list *list);

#define EVENT_LIST_MALFORMED                                                                      \
	"the list of events has a brace without a partner, or a name that is too long; write it " \
	"as a,b,{c,d}:u"

#endif
