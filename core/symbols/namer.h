/*
 * Looks up the names of stack frames on a thread of its own. Reading a large symbol table takes so
 * long that the collector's rings would overflow meanwhile. [collector]
 */
#pragma once

#include "symbols/names.h"

struct namer;

/*
 * Receives the name for a ticket. The same ticket may be answered again later, once a JIT has named
 * its code. Ticket 0 brings a note for the user instead of a name.
 */
typedef void name_receiver(void *user, uint32_t ticket, const char *text);

/* The paths must outlive the namer. */
int namer_new(const struct symbol_paths *paths, struct namer **out);
void namer_free(struct namer *namer);

/* Queues a stack frame. The thread does not see it until the next exchange. */
int namer_ask(struct namer *namer, uint32_t ticket, struct stack_frame frame);
/*
 * Delivers the finished names, and hands the queue to the thread. With `wait`, delivers all names.
 */
void namer_exchange(struct namer *namer, bool wait, name_receiver *receive, void *user);

/*
 * Returns NULL while there is work. Otherwise the caller may use the names until the next exchange.
 */
struct names *namer_idle_names(struct namer *namer);
