/*
 * Does what changes the machine's tracing state, or needs Android's shell user. A lanetop that runs
 * as an app has the one that started it do so, through a socket. [one thread]
 */
#ifndef TRACEFS_TRACE_SERVICE_H
#define TRACEFS_TRACE_SERVICE_H

#include "base/buffer.h"
#include "base/home.h"

/* Holds the number of that socket. */
#define TRACE_SERVICE_VARIABLE OWN_VARIABLE "TRACE_SERVICE"
#define EVENT_OF_MARKERS "ftrace:print"

enum trace_request {
	TRACE_REQUEST_ENABLE,     /* a tracepoint, as "system:name"; the answer is its format */
	TRACE_REQUEST_DISABLE,    /* after the last one, all is as it was found */
	TRACE_REQUEST_CATEGORIES, /* has Android's framework, and this app or "*", write markers */
	TRACE_REQUEST_READ, /* the answer is pages of the trace buffer, each after a trace_page */
	TRACE_REQUEST_SURFACE, /* SurfaceFlinger's times for a layer, or with "" its layers; -EAGAIN
				*/
};

struct trace_page {
	uint32_t cpu, size_bytes;
};

struct trace_service;

/* NULL if memory ran out. */
struct trace_service *trace_service_new(void);
void trace_service_free(struct trace_service *service);
/* Replaces the answer. After a failure it is the reason and the remedy, if there are any. */
int trace_service_ask(struct trace_service *service, enum trace_request request,
		      const char *argument, struct buffer *answer);
/* Answers one request from a socket. False once that is closed. */
bool trace_service_serve(struct trace_service *service, int fd);

#endif
