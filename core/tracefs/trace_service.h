/*
 * Does what changes the machine's tracing state, or needs Android's shell user. A lanetop that runs
 * as an app has the one that started it do so, through a socket. [one thread]
 */
#ifndef TRACEFS_TRACE_SERVICE_H
#define TRACEFS_TRACE_SERVICE_H

#include "base/buffer.h"
#include "base/home.h"

/* Holds the number of that socket. */
#define KEEPER_VARIABLE OWN_VARIABLE "KEEPER"
#define EVENT_OF_MARKERS "ftrace:print"

enum keeper_request {
	KEEPER_ENABLE,     /* a tracepoint, as "system:name"; the answer is its format */
	KEEPER_DISABLE,    /* after the last one, all is as it was found */
	KEEPER_CATEGORIES, /* has Android's framework, and this app or "*", write markers */
	KEEPER_READ,       /* the answer is pages of the trace buffer, each after a keeper_page */
	KEEPER_SURFACE,    /* SurfaceFlinger's times for a layer, or with "" its layers; -EAGAIN */
};

struct keeper_page {
	uint32_t cpu, size_bytes;
};

struct keeper;

/* NULL if memory ran out. */
struct keeper *keeper_new(void);
void keeper_free(struct keeper *keeper);
/* Replaces the answer. After a failure it is the reason and the remedy, if there are any. */
int keeper_ask(struct keeper *keeper, enum keeper_request request, const char *argument,
	       struct buffer *answer);
/* Answers one request from a socket. False once that is closed. */
bool keeper_serve(struct keeper *keeper, int fd);

#endif
