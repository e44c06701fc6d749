/* Looks names up on a thread of its own, since reading symbols can outlast a ring. [collector] */
#ifndef SYMBOLS_NAMER_H
#define SYMBOLS_NAMER_H

#include "binary/finder.h"
#include "unwind/unwind.h"

struct namer;

/* A ticket can be answered again, when a JIT's map has grown. Ticket 0 brings a note. */
typedef void name_receiver(void *user, uint32_t ticket, const char *text);

/* The paths must outlive it. */
int namer_new(const struct symbol_paths *paths, struct namer **out);
void namer_free(struct namer *namer);

/* Queues a frame. Nothing happens until the next exchange. */
int namer_ask(struct namer *namer, uint32_t ticket, struct frame frame);
/* Hands over the queue and takes the finished names; with `wait`, all of them. */
void namer_exchange(struct namer *namer, bool wait, name_receiver *receive, void *user);

/* NULL while it has work. Otherwise its tables are the caller's until the next exchange. */
struct names *namer_idle_names(struct namer *namer);

#endif
