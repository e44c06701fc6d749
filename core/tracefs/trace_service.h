/*
 * Does everything that changes the machine's tracing state, or that needs Android's shell user. A
 * lanetop that runs as an app may do neither, so it sends its requests through a socket to the
 * lanetop that started it. [one thread]
 */
#pragma once

#include "base/process/home.h"
#include "tracefs/trace_buffer.h"

/* This environment variable holds the descriptor of that socket. */
#define TRACE_SERVICE_VARIABLE OWN_VARIABLE "TRACE_SERVICE"

enum trace_request {
	/* These four call the functions of trace_buffer.h. */
	TRACE_REQUEST_ENABLE,
	TRACE_REQUEST_DISABLE,
	TRACE_REQUEST_CATEGORIES,
	TRACE_REQUEST_READ,
	/*
	 * Asks for SurfaceFlinger's frame times for a layer, or with "" for its list of layers. The
	 * result is -EAGAIN until the answer is ready.
	 */
	TRACE_REQUEST_SURFACE,
};

struct trace_service;

/* Returns NULL if memory ran out. */
struct trace_service *trace_service_new(void);
void trace_service_free(struct trace_service *service);
/* Replaces the content of `answer`. After a failure it may hold the reason and the remedy. */
int trace_service_ask(struct trace_service *service, enum trace_request request,
		      const char *argument, struct buffer *answer);
/* Answers one request from a socket. Returns false once the socket is closed. */
bool trace_service_serve(struct trace_service *service, int fd);
